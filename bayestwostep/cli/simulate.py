import click

from bayestwostep.cli import options as shared
from bayestwostep.cli.invoking import parsed


@click.command()
@shared.file("--model", required=True, help="A network: .json or .bif.")
@click.option("--rows", type=int, metavar="N", help="[default: 1000]")
@shared.seed
@shared.results
@shared.quiet
def command(**_: object) -> None:
    """Draw rows from a saved network.

    \b
    Example:
      bayestwostep simulate --model sachs.json --rows 5000 -o drawn.tsv
    """
    from bayestwostep.workflows.simulate import Request, run

    run(*parsed(Request))
