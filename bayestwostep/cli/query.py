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
    help="Evidence. A binned node also takes a raw value.",
)
@click.option("--do", metavar="NODE=STATE", multiple=True, help="Set it, as an experiment would.")
@click.option("--joint", is_flag=True, help="One row for each joint state of the targets.")
@click.option("--most-probable", is_flag=True, help="Only their likeliest joint state.")
@click.option("--blanket", is_flag=True, help="List the target's Markov blanket instead.")
@shared.results
@shared.quiet
def command(**_: object) -> None:
    """Exact probabilities from a saved network.

    \b
    Example:
      bayestwostep query --model sachs.json --target Akt --given PKA=HIGH
    """
    from bayestwostep.workflows.query import Request, run

    run(*parsed(Request))
