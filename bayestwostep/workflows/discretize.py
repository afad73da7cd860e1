"""The options and the work of `discretize`."""

from dataclasses import dataclass

from bayestwostep.data.dataset import Dataset
from bayestwostep.io.results import write_results
from bayestwostep.options.rules import TableFile
from bayestwostep.panels.binning.bins import cut_table
from bayestwostep.panels.study import Study
from bayestwostep.workflows.frontend import Frontend
from bayestwostep.workflows.steps import StepRequest, hand_on, open_study


@dataclass(frozen=True, kw_only=True)
class Request(StepRequest):
    cuts: TableFile = None


def run(request: Request, frontend: Frontend) -> tuple[Study, Dataset]:
    job = open_study(request, frontend, "discretize")
    binned = job.study.binned(with_cuts=request.cuts is not None)
    if request.cuts:
        write_results(cut_table(binned), request.cuts)
    hand_on(job, "discretize", binned, request.out, frontend)
    return job.study, binned
