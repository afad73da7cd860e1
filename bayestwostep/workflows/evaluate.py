"""The options and the work of `evaluate`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from bayestwostep.data.dataset import Dataset
from bayestwostep.data.sampling import enough_of
from bayestwostep.errors import DataError, UsageError, option
from bayestwostep.evaluation.confounders import with_confounders
from bayestwostep.evaluation.methods import OWN_METHOD, methods_of
from bayestwostep.evaluation.preselection import holds_bin_numbers, seems_preselected
from bayestwostep.evaluation.results import AnyEvaluation
from bayestwostep.evaluation.validation import Comparison, validate
from bayestwostep.evaluation.verdict import verdict_of
from bayestwostep.io.results import write_results
from bayestwostep.options.commands import ClusterOptions, Plan
from bayestwostep.options.rules import (
    Blocks,
    ModelSource,
    Output,
    Switch,
    TableFile,
    TableInput,
    model_source,
)
from bayestwostep.options.steps import SelectOptions
from bayestwostep.options.tables import InputOptions, ReadOptions
from bayestwostep.panels.study import Study
from bayestwostep.reports.canvas import FIGURE_FILES, require_plotting
from bayestwostep.tasks.runner import Runner
from bayestwostep.workflows.frontend import Frontend, guard_files
from bayestwostep.workflows.steps import Job, StudyRequest, open_study

_FOR_A_SAVED_MODEL = {"group", "batch", "rescale", "positive"}


@dataclass(frozen=True, kw_only=True)
class Request(StudyRequest):
    steps: SelectOptions
    running: ClusterOptions
    plan: Plan
    model: Annotated[ModelSource | None, model_source] = None
    test: TableInput = None
    test_block: Blocks = ()
    test_samples: TableInput = None
    chosen_elsewhere: Switch = False
    predictions: TableFile = None
    stability: TableFile = None
    report: Annotated[str | None, Output((".html", ".htm"))] = None
    figures: Annotated[str | None, Output(files=FIGURE_FILES)] = None

    def check_together(self) -> None:
        if self.model is not None:
            reason = f"is for fitting, and {option('model')} is fitted already"
            self.refuse(("test", "test_block", "test_samples"), reason)
            self.refuse(("chosen_elsewhere", "stability"), reason)
            self.plan.refuse(("folds", "fold_by", "holdout", "repeats", "baseline"), reason)
            self.steps.refuse(sorted(set(self.steps.keywords()) - _FOR_A_SAVED_MODEL), reason)
        elif self.cohort is not None:
            way = "test_block" if self.test is None else "test"
            self.plan.refuse_splits(way, ("folds", "fold_by", "holdout", "repeats"))
        elif self.test_samples is not None:
            raise UsageError(f"{option('test_samples')} is the sheet of {option('test')}.")

    @property
    def cohort(self) -> InputOptions | None:
        """The one to test on, if any."""
        if self.test is None and not self.test_block:
            return None
        read = ReadOptions(block=self.test_block, samples=self.test_samples)
        return InputOptions(input=self.test, read=read)

    @property
    def draws(self) -> bool:
        return bool(self.report or self.figures)

    @property
    def describing_columns(self) -> Sequence[str | None]:
        return *super().describing_columns, self.plan.permute_within, *self.plan.fold_by


def run(request: Request, frontend: Frontend) -> AnyEvaluation:
    if request.draws:
        require_plotting()
    job = None
    if request.model is None:
        job = open_study(request, frontend)
        cohort, result = _of_procedure(job, request)
    else:
        from bayestwostep.io.stored.models import load_panel
        from bayestwostep.workflows.second_cohort import evaluate_saved

        guard_files(frontend, request)
        panel, given, seed = load_panel(request.model), request.given, request.running.seed or 0
        panel = panel.rescaling() if request.steps.rescale else panel
        positive = request.plan.positive or panel.options.positive or given.read.one_vs_rest
        plan = replace(request.plan, positive=positive)
        cohort, result = evaluate_saved(panel, given, request.steps, plan, seed)
    metrics = result.metric_table()
    if request.predictions:
        write_results(result.prediction_table(), request.predictions)
    write_results(result.stability_table(), request.stability)
    write_results(metrics, request.out.output, request.out.to)
    frontend.notes(result.notes)
    frontend.warn(*result.warnings, *verdict_of(result).doubts)
    if request.draws:
        from bayestwostep.reports.report import Provenance, Subject, write_report

        subject = Subject.of_study(job.study, cohort, job.runner) if job else Subject(panel, cohort)
        recipe = job.original.recipe if job else None
        provenance = Provenance(frontend.invocation, recipe, frontend.spelt)
        write_report(subject, result, provenance, request.report, request.figures)
    return result


def _of_procedure(job: Job, request: Request) -> tuple[Dataset | None, AnyEvaluation]:
    """Also the cohort, if a locked model was tested on one."""
    study, plan, cohort = job.study, request.plan, None
    positive = plan.positive or study.asked.positive or job.original.read.one_vs_rest
    data, procedure = study.data, study.procedure
    if request.cohort is None:
        data, of_each_fold = procedure.preparation.before_folds(data)
        procedure = replace(procedure, preparation=of_each_fold)
    comparison = Comparison(
        methods_of(procedure, data, plan.baseline),
        data,
        replace(plan, positive=positive),
        job.seed or 0,
        with_sizes=request.draws,
    )
    if request.cohort is not None:
        from bayestwostep.workflows.second_cohort import evaluate_on_cohort

        cohort, result = evaluate_on_cohort(job, comparison, request.cohort)
    else:
        result = _cross_validated(study, comparison, request.chosen_elsewhere, job.runner)
    notes = *result.notes, *_size_notes(study, result)
    return cohort, replace(result, notes=notes)


def _cross_validated(
    study: Study, comparison: Comparison, chosen_elsewhere: bool, runner: Runner
) -> AnyEvaluation:
    if not chosen_elsewhere:
        _refuse_chosen_features(study)
    result, data = validate(comparison, runner), study.prepared
    is_downsampled = study.preparation.is_downsampled
    result = with_confounders(result, study.data, comparison.plan.fold_by, is_downsampled)
    point = study.procedure.selector.operating_point
    return replace(
        result,
        seems_preselected=not chosen_elsewhere and seems_preselected(enough_of(data)),
        warnings=tuple(point.warnings(point.counted_units(data.classes.labels, data.units)))
        if point
        else (),
    )


def _refuse_chosen_features(study: Study) -> None:
    remedy = f"or add {option('chosen_elsewhere', True)} if other data chose the features."
    if study.procedure.selector.ranker.features:
        raise UsageError(
            f"a fixed {option('features')} list may have been picked from these very samples, "
            f"which would leak. Score it on {option('test')}, {remedy}"
        )
    if holds_bin_numbers(study.data):
        raise DataError(
            f"{study.data.name} holds bin numbers, as discretize and rank write them, but has "
            "lost the recipe in its first line. Features that were ranked on these samples look "
            f"perfect even on noise. Evaluate the original, {remedy}"
        )


def _size_notes(study: Study, result: AnyEvaluation) -> list[str]:
    selector = study.procedure.selector
    top = selector.ranker.top
    if selector.size or top is None or top >= len(study.data.features):
        return []
    at_limit = [len(tested.markers) == top for tested in result.tested[OWN_METHOD]]
    if sum(at_limit) <= len(at_limit) / 2:
        return []
    return [
        f"Most panels took all {top} candidates, so accuracy may still be climbing. "
        f"Try a larger {option('top')}."
    ]
