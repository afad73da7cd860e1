import click

from bayestwostep.cli import options as shared
from bayestwostep.cli import summaries
from bayestwostep.cli.invoking import parsed
from bayestwostep.options.networks import Search


@click.command()
@click.option(
    "--search",
    type=shared.choice(Search),
    help="mi-mdl: the published heuristic. exact: up to 20 variables.  [default: order]",
)
@click.option(
    "--effort",
    type=int,
    metavar="N",
    help="Search about N times as long; 0 is one descent.  [default: 1]",
)
@click.option("--max-parents", type=int, metavar="N", help="[default: no limit]")
@shared.file("--require", help="Arcs that must be there: columns from, to.")
@shared.file("--forbid", help="Arcs that must not be: columns from, to.")
@shared.file("--tiers", help="No arc to an earlier tier: columns variable, tier.")
@click.option(
    "--bootstrap",
    type=int,
    metavar="N",
    help="Return the consensus of N replicates, with each arc's strength.",
)
@click.option(
    "--threshold",
    type=float,
    metavar="S",
    help="The least strength in the consensus.  [default: 0.5]",
)
@click.option(
    "--bins",
    type=int,
    metavar="N",
    help="Bins per continuous column.  [default: 2 to 5, by the number of rows]",
)
@shared.file("--plot", help="Draw the network: .svg, .png, .pdf or .dot.")
@shared.file("--graphml", help="Write the graph for Cytoscape.")
@shared.file("--model", help="Fit probabilities and save them: .json or .bif.")
@click.option(
    "--prior-rows",
    type=float,
    metavar="A",
    help="Imaginary rows that smooth each of the model's tables.  [default: 1]",
)
@click.option("--steps", type=click.Path(), metavar="DIR", help="Write the intermediate tables.")
@shared.file("--ties", help="Write every network that survives mi-mdl.")
@shared.file("--strengths", help="Write every edge that any replicate had.")
@shared.file("--reference", help="Arcs to compare with: columns from, to.")
@shared.file("--comparison", help="Write that comparison's SHD, precision, recall.")
@shared.study
@shared.results
@shared.running
@shared.scheduler
def command(**_: object) -> None:
    """Learn a Bayesian network, and write its arcs.

    Only an arc marked `compelled` has a direction that the data or your prior knowledge fix.

    \b
    Example:
      bayestwostep learn-structure sachs.tsv --plot sachs.svg --model sachs.json
    """
    from bayestwostep.workflows.learn_structure import Request, run

    request, display = parsed(Request)
    summaries.of_network(run(request, display), request, display)
