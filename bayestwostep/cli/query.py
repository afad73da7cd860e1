import click

from bayestwostep.cli import options as shared
from bayestwostep.cli.invoking import parsed


@click.command()
@shared.file("--model", required=True, help="A network: .json or .bif.")
@click.option("--target", metavar="NODE", multiple=True, help="[default: every node not given]")
@click.option(
    "--given",
    metavar="NODE=STATE",
    multiple=True,
    help="Evidence. A measured or binned node takes a number.",
)
@click.option("--do", metavar="NODE=STATE", multiple=True, help="Set it, as an experiment would.")
@click.option(
    "--versus",
    metavar="NODE=STATE",
    multiple=True,
    help="Give the effect of --do against this setting, with a 95% interval.",
)
@click.option("--joint", is_flag=True, help="One row for each joint state of the targets.")
@click.option("--most-probable", is_flag=True, help="Only their likeliest joint state.")
@click.option("--blanket", is_flag=True, help="List the target's Markov blanket instead.")
@shared.seed
@shared.results
@shared.quiet
def command(**_: object) -> None:
    """Probabilities and effects from a saved network.

    \b
    Examples:
      bayestwostep query --model sachs.json --target Akt --given PKA=HIGH
      bayestwostep query --model sachs.json --do Mek=HIGH --versus Mek=LOW
    """
    from bayestwostep.workflows.query import Request, run

    run(*parsed(Request))
