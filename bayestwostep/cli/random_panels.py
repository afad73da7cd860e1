import click

from bayestwostep.cli import options as shared
from bayestwostep.cli import summaries
from bayestwostep.cli.invoking import parsed


@click.command()
@click.option("--size", type=int, metavar="K", help="Markers in a draw.  [default: 20]")
@click.option("--draws", type=int, metavar="N", help="From each pool.  [default: 10000]")
@click.option(
    "--rest-draws", type=int, metavar="N", help="From the other features, if not as many."
)
@shared.file("--plot", help="Draw both distributions: .svg, .pdf or .png.")
@shared.group
@shared.ranking
@shared.discretizing
@shared.study
@shared.results
@shared.running
@shared.scheduler
def command(**_: object) -> None:
    """Draw panels from the top features and from the rest, and score each by 10-fold HNB.

    The top pool is picked with all the labels, so its accuracy is optimistic.

    \b
    Example:
      bayestwostep random-panels colon.tsv --preset paper --plot panels.svg
    """
    from bayestwostep.workflows.random_panels import Request, run

    request, display = parsed(Request)
    summaries.of_random_panels(run(request, display), display)
