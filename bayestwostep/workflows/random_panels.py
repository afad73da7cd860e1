"""The options and the work of `random-panels`."""

from dataclasses import dataclass, replace
from typing import Annotated

from bayestwostep.data.columns import Columns
from bayestwostep.evaluation.random_panels import random_panels
from bayestwostep.io.results import write_results
from bayestwostep.options.commands import ClusterOptions
from bayestwostep.options.rules import OutputFile, Text, WholeNumber
from bayestwostep.options.steps import RankOptions, SelectOptions
from bayestwostep.reports.canvas import check_picture, save_picture
from bayestwostep.workflows.frontend import Frontend
from bayestwostep.workflows.steps import StudyRequest, open_study

_NOT_IN_THE_PAPER = "outcome", "time", "covariates", "include"
_MOST_MARKERS = 200  # the work of a draw grows with their square
_MOST_DRAWS = 100_000_000  # a hundred times the paper's


@dataclass(frozen=True, kw_only=True)
class Request(StudyRequest):
    steps: RankOptions
    running: ClusterOptions
    group: Text = None
    size: Annotated[int, WholeNumber(1, _MOST_MARKERS)] = 20
    draws: Annotated[int, WholeNumber(1, _MOST_DRAWS)] = 10_000
    rest_draws: Annotated[int | None, WholeNumber(0, _MOST_DRAWS)] = None
    plot: OutputFile = None

    @property
    def step_options(self) -> SelectOptions:
        return replace(super().step_options, group=self.group)


def run(request: Request, frontend: Frontend) -> Columns:
    if request.plot:
        check_picture(request.plot)
    job = open_study(request, frontend)
    job.original.read.refuse(_NOT_IN_THE_PAPER, "cannot go with random panels")
    job.study.asked.refuse(_NOT_IN_THE_PAPER, "cannot go with random panels")
    rest_draws = request.draws if request.rest_draws is None else request.rest_draws
    draws = {"top": request.draws, "rest": rest_draws}
    table = random_panels(job.study, request.size, draws, job.seed or 0, job.runner)
    write_results(table, request.out.output, request.out.to)
    frontend.warn("The top pool was picked with all the labels, so its accuracy is optimistic.")
    if request.plot:
        from bayestwostep.reports.figures import random_panel_figure

        save_picture(random_panel_figure(table), request.plot)
    return table
