"""The options and the work of `hnb-select`."""

from dataclasses import dataclass, replace
from typing import Annotated

from bayestwostep.io.results import write_results
from bayestwostep.io.stored.documents import write_document
from bayestwostep.io.stored.panels import panel_document
from bayestwostep.options.rules import Output, TableFile
from bayestwostep.options.steps import SelectOptions
from bayestwostep.panels.marker_table import marker_table
from bayestwostep.panels.pairs import describe_pairs
from bayestwostep.panels.selection import Selection
from bayestwostep.panels.substitutes import substitute_table
from bayestwostep.workflows.frontend import Frontend
from bayestwostep.workflows.steps import StepRequest, hand_on, open_study


@dataclass(frozen=True, kw_only=True)
class Request(StepRequest):
    steps: SelectOptions
    model: Annotated[str | None, Output((".json", ".json.gz"))] = None
    markers: TableFile = None
    curve: TableFile = None
    substitutes: TableFile = None


def run(request: Request, frontend: Frontend) -> Selection:
    opened = open_study(request, frontend, "hnb-select")
    study = opened.study
    selection = study.select(opened.runner)
    selection = replace(selection, panel=study.to_save(selection.panel))
    if request.model:
        write_document(panel_document(selection.panel), request.model)
    if request.markers:
        write_results(marker_table(study.data, selection, opened.runner), request.markers)
    write_results(selection.curve_table(), request.curve)
    if request.substitutes:
        substitutes = substitute_table(study.data, study.procedure.binning, selection.markers)
        write_results(substitutes, request.substitutes)
    if study.procedure.ranker.pairs:
        frontend.notes(describe_pairs(selection.choice.candidates.pairs, study.data.features))
    frontend.warn(*selection.warnings)
    # A table needs a feature, even if the covariates need none.
    kept = selection.choice.candidates.order[: max(selection.choice.size, 1)]
    hand_on(opened, "hnb-select", study.binned(kept), request.out, frontend)
    return selection
