import click

from bayestwostep.cli import options as shared
from bayestwostep.cli.invoking import parsed


@click.command()
@shared.group
@shared.batch
@shared.input_argument
@shared.reading
@shared.kinds
@shared.classes
@shared.outcome
@shared.results
@shared.quiet
def command(**_: object) -> None:
    """Show how a file is read: one line for each role, and for whatever is left out.

    \b
    Example:
      bayestwostep inspect counts.txt --samples sheet.csv --label status
    """
    from bayestwostep.workflows.inspect import Request, run

    run(*parsed(Request))
