"""The options and the work of `evaluate`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from bayestwostep.data.dataset import Dataset
from bayestwostep.errors import DataError, UsageError, option
from bayestwostep.evaluation.confounders import with_confounders
from bayestwostep.evaluation.methods import OWN_METHOD, methods_of
from bayestwostep.evaluation.preselection import holds_bin_numbers, seems_preselected
from bayestwostep.evaluation.results import Evaluation
from bayestwostep.evaluation.validation import Comparison, validate
from bayestwostep.evaluation.verdict import verdict_of
from bayestwostep.guards.depth import depth_remedy
from bayestwostep.io.results import write_results
from bayestwostep.options.evaluation import Plan
from bayestwostep.options.rules import Output, Switch, TableFile, TableInput
from bayestwostep.options.running import ClusterOptions
from bayestwostep.options.steps import SelectOptions
from bayestwostep.panels.study import Study
from bayestwostep.reports.canvas import FIGURE_FILES, require_plotting
from bayestwostep.workflows.door import Door
from bayestwostep.workflows.steps import StudyRequest, open_study


@dataclass(frozen=True, kw_only=True)
class Request(StudyRequest):
    steps: SelectOptions
    running: ClusterOptions
    plan: Plan
    test: TableInput = None
    test_samples: TableInput = None
    chosen_elsewhere: Switch = False
    predictions: TableFile = None
    stability: TableFile = None
    report: Annotated[str | None, Output((".html", ".htm"))] = None
    figures: Annotated[str | None, Output(files=FIGURE_FILES)] = None

    def check_together(self) -> None:
        if self.test is not None:
            self.plan.refuse_splits("test", ("folds", "fold_by", "holdout", "repeats"))
        elif self.test_samples is not None:
            raise UsageError(f"{option('test_samples')} is the sheet of {option('test')}.")

    @property
    def draws(self) -> bool:
        return bool(self.report or self.figures)

    @property
    def describing_columns(self) -> Sequence[str | None]:
        return self.steps.group, self.steps.batch, self.plan.permute_within, *self.plan.fold_by


def run(request: Request, door: Door) -> tuple[Study, Evaluation]:
    if request.draws:
        require_plotting()
    opened = open_study(request, door)
    study, plan = opened.study, request.plan
    comparison = Comparison(
        methods_of(study.procedure, plan.baseline),
        study.unfitted,
        replace(plan, positive=plan.positive or opened.original.read.one_vs_rest),
        opened.seed or 0,
        with_sizes=request.draws,
    )
    if request.test is not None:
        from bayestwostep.workflows.second_cohort import evaluate_on_cohort

        result = evaluate_on_cohort(opened, comparison, request.test, request.test_samples)
    else:
        if not request.chosen_elsewhere:
            _refuse_chosen_features(study)
        result = validate(comparison, opened.runner)
        as_read = replace(Dataset.of(study.table), design=study.unfitted.design)
        result = with_confounders(
            result,
            as_read,
            plan.fold_by,
            is_thinned=depth_remedy(as_read).cap is not None,
        )
        if not request.chosen_elsewhere and seems_preselected(study.data):
            result = replace(result, seems_preselected=True)
    result = replace(result, notes=(*result.notes, *_size_notes(study, result)))

    if request.predictions:
        write_results(result.prediction_table(), request.predictions)
    write_results(result.stability_table(), request.stability)
    write_results(result.metric_table(), request.out.output, request.out.to)
    door.notes(result.notes)
    door.warn(*result.warnings, *verdict_of(result).doubts)
    if request.draws:
        from bayestwostep.reports.report import Provenance, write_report

        provenance = Provenance(door.invocation, opened.recipe, door.spelt)
        write_report(study, result, provenance, request.report, request.figures, opened.runner)
    return study, result


def _refuse_chosen_features(study: Study) -> None:
    remedy = f"or add {option('chosen_elsewhere', True)} if other data chose the features."
    if study.procedure.features:
        raise UsageError(
            f"a fixed {option('features')} list may have been picked from these very samples, "
            f"which would leak. Score it on {option('test')}, {remedy}"
        )
    if holds_bin_numbers(study.table):
        raise DataError(
            f"{study.table.name} holds bin numbers, as discretize and rank write them, but has "
            "lost the recipe in its first line. Features that were ranked on these samples look "
            f"perfect even on noise. Evaluate the original, {remedy}"
        )


def _size_notes(study: Study, result: Evaluation) -> list[str]:
    procedure, top = study.procedure, study.procedure.ranker.top
    if procedure.size or top is None or top >= len(study.data.features):
        return []
    at_limit = [len(tested.markers) == top for tested in result.tested[OWN_METHOD]]
    if sum(at_limit) <= len(at_limit) / 2:
        return []
    return [
        f"Most panels took all {top} candidates, so accuracy may still be climbing. "
        f"Try a larger {option('top')}."
    ]
