"""The work of `evaluate`."""

from collections.abc import Iterator
from dataclasses import replace

from bayestwostep.data.dataset import Dataset
from bayestwostep.data.sampling import enough_of
from bayestwostep.errors import DataError, UsageError, option, some
from bayestwostep.evaluation.learning_curve import OnSomeSamples, on_subsets, with_learning_curve
from bayestwostep.evaluation.methods import OWN_METHOD, SIGNATURE, FixedPanel, methods_of
from bayestwostep.evaluation.preselection import holds_bin_numbers, seems_preselected
from bayestwostep.evaluation.results import AnyEvaluation
from bayestwostep.evaluation.splits import all_folds, splitter_for
from bayestwostep.evaluation.validation import Comparison, validate
from bayestwostep.evaluation.verdict import Verdict, verdict_of
from bayestwostep.io.results import write_results
from bayestwostep.io.signatures import read_signatures
from bayestwostep.io.stored.documents import write_document
from bayestwostep.options.panel_requests import EvaluateRequest
from bayestwostep.options.rules import (
    files_among,
)
from bayestwostep.panels.study import Study
from bayestwostep.reports.canvas import require_plotting
from bayestwostep.reports.sharing import Sharing
from bayestwostep.reports.summary import summary_document
from bayestwostep.tasks.runner import Runner
from bayestwostep.workflows.frontend import Frontend, guard_files
from bayestwostep.workflows.steps import Job, open_study


def run(request: EvaluateRequest, frontend: Frontend) -> tuple[AnyEvaluation, Verdict]:
    if request.draws:
        require_plotting()
    job = None
    if request.model is None:
        job = open_study(request, frontend)
        cohort, result = _of_procedure(job, request)
    else:
        from bayestwostep.io.stored.models import load_panel
        from bayestwostep.panels.fingerprints import overlap_note
        from bayestwostep.workflows.second_cohort import evaluate_saved

        guard_files(frontend, request)
        panel, given, seed = load_panel(request.model), request.given, request.running.seed or 0
        panel = panel.rescaling() if request.steps.rescale else panel
        positive = request.plan.positive or panel.options.positive or given.read.one_vs_rest
        plan = replace(request.plan, positive=positive)
        cohort, result = evaluate_saved(panel, given, request.steps, plan, seed)
        frontend.notes(overlap_note(panel.fingerprints, cohort))
    if job and cohort is None:
        study = job.study
        is_doubtful = not request.chosen_elsewhere and seems_preselected(enough_of(study.prepared))
        verdict = verdict_of(result, study.data, is_doubtful, study.named_features)
    else:
        read = request.given.read
        named = job.study.named_features if job else (*read.numeric, *read.categorical)
        verdict = verdict_of(result, result.data, vouched_for=named)
    metrics = result.metric_table(verdict.adjusted)
    cohort = None if cohort is None else result.data  # which knows its patients
    tables = [table for table in (job.study.data if job else None, cohort) if table is not None]
    as_read = [job.original.data] if job else []
    names = *verdict.adjusted_for, *verdict.qualified_by, *result.signature_names
    read = job.original.read if job else request.given.read.like_training(panel.reading)
    sharing = Sharing(
        tables, as_read, (*names, *read.event_is, *read.follow_up_columns), read.where
    )
    if request.summary:
        done = (*job.study.data.warnings, *job.study.data.notes, *job.study.notes) if job else ()
        document = summary_document(
            result, verdict, done, lambda message: frontend.spelt(sharing.text(message))
        )
        write_document(document, request.summary)
    if request.predictions:
        write_results(result.prediction_table(), request.predictions)
    write_results(result.stability_table(), request.stability)
    if result.learning:
        write_results(result.learning.table, request.learning_curve)
    try:
        if request.draws:
            from bayestwostep.reports.report import Provenance, Subject, write_report

            subject = (
                Subject.of_study(job.study, cohort, job.runner) if job else Subject(panel, cohort)
            )
            recipe = job.original.recipe if job else None
            provenance = Provenance(
                frontend.invocation, recipe, frontend.spelt, read, request.chosen_elsewhere
            )
            write_report(
                subject, result, verdict, provenance, sharing, request.report, request.figures
            )
    finally:  # last, since a closed pipe ends the command
        write_results(metrics, request.out.output, request.out.to)
    messages = job.messages if job else frontend
    messages.notes(result.notes)
    messages.warn(*result.warnings, *verdict.advice)
    return result, verdict


def _of_procedure(job: Job, request: EvaluateRequest) -> tuple[Dataset | None, AnyEvaluation]:
    """Also the cohort, if a locked model was tested on one."""
    study, plan, cohort = job.study, request.plan, None
    positive = plan.positive or study.asked.positive or job.original.read.one_vs_rest
    data, procedure = study.data, study.procedure
    if request.cohort is None:
        data, of_each_fold = procedure.preparation.before_folds(data)
        procedure = replace(procedure, preparation=of_each_fold)
    methods, seed = methods_of(procedure, data, plan.baseline), job.seed or 0
    signatures = read_signatures(files_among(plan.baseline), data.features)
    methods |= {SIGNATURE + own.name: FixedPanel(procedure, own.features) for own in signatures}
    subsets: dict[str, OnSomeSamples] = {}
    if request.learning_curve:
        folds = [] if request.cohort else all_folds(splitter_for(plan, data, seed), data)
        trainings = [data.with_samples(~fold.test) for fold in folds] or [data]
        subsets = on_subsets(procedure, trainings, seed)
    plan = replace(plan, positive=positive)
    comparison = Comparison({**methods, **subsets}, data, plan, seed, for_figures=request.draws)
    if request.cohort is not None:
        from bayestwostep.workflows.second_cohort import evaluate_on_cohort

        cohort, result = evaluate_on_cohort(job, comparison, request.cohort)
    else:
        result = _cross_validated(study, comparison, request.chosen_elsewhere, job.runner)
    notes = [own.note for own in signatures if not own.absent]
    warnings = [own.note for own in signatures if own.absent]
    if cohort is not None:
        users = {f"the signature {own.name!r}": [SIGNATURE + own.name] for own in signatures}
        warnings += _absent_from(cohort, result, users | {"the learning curve": list(subsets)})
    if subsets:
        result = with_learning_curve(result, subsets, trainings)
    notes = [*result.notes, *notes, *_size_notes(study, result)]
    names = tuple(name for own in signatures for name in (own.name, *own.absent))
    return cohort, replace(
        result, notes=tuple(notes), warnings=(*result.warnings, *warnings), signature_names=names
    )


def _absent_from(
    cohort: Dataset, result: AnyEvaluation, users: dict[str, list[str]]
) -> Iterator[str]:
    """`users` has the methods behind each comparison. Only the panel's own markers are required."""
    for user, methods in users.items():
        used = {name for method in methods for name in result.tested[method][0].markers}
        if absent := sorted(used.difference(cohort.features.names)):
            yield (
                f"{cohort.name} lacks features that {user} uses, which count as missing and may "
                f"make it look worse: {some(absent, len(absent))}."
            )


def _cross_validated(
    study: Study, comparison: Comparison, chosen_elsewhere: bool, runner: Runner
) -> AnyEvaluation:
    if not chosen_elsewhere:
        _refuse_chosen_features(study, comparison)
    result = validate(comparison, runner)
    if not (point := study.procedure.selector.operating_point):
        return result
    counted = point.counted_units(study.data.classes.labels, study.data.units)
    return replace(result, warnings=tuple(point.warnings(counted)))


def _refuse_chosen_features(study: Study, comparison: Comparison) -> None:
    remedy = f"or add {option('chosen_elsewhere', True)} if the features were chosen on other data."
    if fixed := [name for name in ("features", "include") if getattr(study.asked, name)]:
        # Too few samples for the folds is the first thing to mend, and the remedy would not help.
        all_folds(splitter_for(comparison.plan, study.data, comparison.seed), study.data)
        raise UsageError(
            f"a fixed {option(fixed[0])} list may have been picked from these very samples, "
            f"which would leak. Score it on {option('test')}, {remedy}"
        )
    if holds_bin_numbers(study.data):
        raise DataError(
            f"{study.data.name} holds bin numbers, as discretize and rank write them, but has "
            "lost the first line, which records how it was made. Features that were ranked on "
            f"these samples look perfect even on noise. Evaluate the original, {remedy}"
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
        f"Most panels took all {top} candidates, so accuracy may still be rising. "
        f"Try a larger {option('top')}."
    ]
