"""Lock every method on the training data, and then read and score a second cohort."""

from dataclasses import replace

from bayestwostep.data.dataset import Dataset
from bayestwostep.data.labels import with_classes_of
from bayestwostep.data.spelling import find
from bayestwostep.data.table import Table
from bayestwostep.errors import DataError, option
from bayestwostep.evaluation.methods import OWN_METHOD, Fitted
from bayestwostep.evaluation.results import Evaluation
from bayestwostep.evaluation.second_cohort import (
    fingerprint_features,
    lock_models,
    refuse_shared_samples,
    score_cohort,
)
from bayestwostep.evaluation.validation import Comparison
from bayestwostep.io.cells import Roles
from bayestwostep.io.reading import read_features
from bayestwostep.io.sheet import SheetMismatchError
from bayestwostep.options.rules import TableSource
from bayestwostep.options.steps import means_none
from bayestwostep.options.tables import ReadOptions
from bayestwostep.panels.cohort import predict_cohort
from bayestwostep.panels.panel import Panel
from bayestwostep.workflows.steps import Opened


def evaluate_on_cohort(
    opened: Opened, comparison: Comparison, source: TableSource, sheet: TableSource | None
) -> Evaluation:
    locked = lock_models(comparison, opened.runner)
    panel = locked[OWN_METHOD].model
    assert isinstance(panel, Panel)
    table = _read_cohort(opened, locked, source, sheet)
    groups = opened.study.data.design.groups
    refuse_shared_samples(opened.study.table, table, groups.column if groups else None)
    _, warnings = predict_cohort(panel, table)

    group = opened.group
    if group and not means_none(group) and find(group, table.samples.annotations) is None:
        group = None  # the cohort may call its patients something else
    cohort = panel.inputs.transformed(Dataset.of(table, group))
    result = score_cohort(comparison, locked, cohort)
    notes = (*(f"{table.name}: {note}" for note in table.notes), *result.notes)
    return replace(result, notes=notes, warnings=tuple(warnings))


def _read_cohort(
    opened: Opened, locked: dict[str, Fitted], source: TableSource, sheet: TableSource | None
) -> Table:
    study, read = opened.study, opened.original.read
    if sheet is None and not study.table.label_in_table:
        sheet = opened.original.sheet  # one sheet may describe both cohorts
    options = ReadOptions(samples=sheet, label=study.table.label, missing=read.missing)
    roles = Roles(
        annotations=opened.original.annotations,
        wanted=tuple(fingerprint_features(study.data.features)),
    )
    models = [model for fitted in locked.values() for model in fitted.models]
    needed = [feature for model in models for feature in model.inputs.features]
    try:
        table = read_features(source, options, roles, [*needed, *models[0].inputs.needed])
    except SheetMismatchError as error:
        remedy = f"The cohort's own sheet goes in {option('test_samples')}."
        raise DataError(f"{error.message} {remedy}") from None
    if table.recipe is not None:
        raise DataError(f"{table.name} is binned. Give {option('test')} the raw values.")
    return with_classes_of(study.data.outcome, table, read)
