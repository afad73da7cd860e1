import click

from bayestwostep.cli import options as shared
from bayestwostep.cli import summaries
from bayestwostep.cli.invoking import parsed


@click.command()
@shared.selecting
@shared.file("--model", help="Save the panel as JSON, for predict.")
@shared.file("--curve", help="Write the apparent accuracy of each size.")
@shared.file("--substitutes", help="Write each marker's closest substitutes.")
@shared.ranking
@shared.discretizing
@shared.study
@shared.table_output
@shared.running
def command(**_: object) -> None:
    """Choose a small panel by backward elimination with Hidden Naive Bayes.

    The accuracy seen here chose the panel, so it is optimistic. Quote evaluate's.

    \b
    Example:
      bayestwostep hnb-select colon.tsv --model panel.json | bayestwostep evaluate
    """
    from bayestwostep.workflows.hnb_select import Request, run

    request, display = parsed(Request)
    summaries.of_selection(run(request, display), display)
