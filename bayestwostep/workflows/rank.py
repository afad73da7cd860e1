"""The options and the work of `rank`."""

from dataclasses import dataclass

from bayestwostep.data.dataset import Dataset
from bayestwostep.io.results import write_results
from bayestwostep.options.rules import TableFile
from bayestwostep.options.steps import RankOptions
from bayestwostep.panels.ranking.pairs import describe_pairs
from bayestwostep.panels.ranking.tables import score_table
from bayestwostep.panels.study import Study
from bayestwostep.workflows.frontend import Frontend
from bayestwostep.workflows.steps import StepRequest, hand_on, open_study


@dataclass(frozen=True, kw_only=True)
class Request(StepRequest):
    steps: RankOptions
    scores: TableFile = None


def run(request: Request, frontend: Frontend) -> tuple[Study, Dataset]:
    job = open_study(request, frontend, "rank")
    study, selector = job.study, job.study.procedure.selector
    ranking = study.rank(job.runner)
    study.refuse_unmet_cutoff(ranking.order)
    if request.scores:
        scores = score_table(study.prepared, selector.counted_binning, ranking)
        write_results(scores, request.scores)
    if selector.ranker.pairs:
        frontend.notes(describe_pairs(ranking.pairs, study.data.features))
    binned = study.binned(ranking.order)
    hand_on(job, "rank", binned, request.out, frontend)
    return study, binned
