"""The options and the work of `rank`."""

from dataclasses import dataclass

from bayestwostep.data.table import Table
from bayestwostep.io.results import write_results
from bayestwostep.options.rules import TableFile
from bayestwostep.options.steps import RankOptions
from bayestwostep.panels.pairs import describe_pairs
from bayestwostep.panels.score_table import score_table
from bayestwostep.panels.study import Study
from bayestwostep.workflows.frontend import Frontend
from bayestwostep.workflows.steps import StepRequest, hand_on, open_study


@dataclass(frozen=True, kw_only=True)
class Request(StepRequest):
    steps: RankOptions
    scores: TableFile = None


def run(request: Request, frontend: Frontend) -> tuple[Study, Table]:
    opened = open_study(request, frontend, "rank")
    data, procedure = opened.study.data, opened.study.procedure
    ranking = procedure.rank(data, opened.runner)
    procedure.ranker.refuse_unmet_cutoff(data, procedure.binning, ranking.order)
    if request.scores:
        write_results(score_table(data, procedure, ranking), request.scores)
    if procedure.ranker.pairs:
        frontend.notes(describe_pairs(ranking.candidates.pairs, data.features))
    binned = opened.study.binned(ranking.order)
    hand_on(opened, "rank", binned, request.out, frontend)
    return opened.study, binned
