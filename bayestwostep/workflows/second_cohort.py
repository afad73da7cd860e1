"""Lock every method on the training data, and then read and score a second cohort."""

from dataclasses import replace

import numpy as np

from bayestwostep.data.features import Feature
from bayestwostep.data.labels import with_classes_of
from bayestwostep.data.spelling import find
from bayestwostep.data.table import Table
from bayestwostep.errors import DataError, UserError, option
from bayestwostep.evaluation.confounders import with_confounders
from bayestwostep.evaluation.methods import OWN_METHOD
from bayestwostep.evaluation.results import Evaluation
from bayestwostep.evaluation.second_cohort import (
    lock_models,
    score_cohort,
)
from bayestwostep.evaluation.validation import Comparison
from bayestwostep.guards.designs import announcements, designed
from bayestwostep.guards.shared_samples import compared_features, refuse_shared_samples
from bayestwostep.io.cells import Roles
from bayestwostep.io.reading import read_features
from bayestwostep.io.sheet import SheetMismatchError
from bayestwostep.options.rules import TableSource
from bayestwostep.options.steps import NO_COLUMN, means_none
from bayestwostep.options.tables import STANDARD_STREAM, ReadOptions
from bayestwostep.panels.cohort import predict_cohort
from bayestwostep.panels.panel import Panel
from bayestwostep.panels.quality import with_references
from bayestwostep.workflows.steps import Opened

_LAYOUT_CONTROLS = ("id", "header_row", "sample_columns", "long", "encoding")


def evaluate_on_cohort(
    opened: Opened, comparison: Comparison, source: TableSource, sheet: TableSource | None
) -> Evaluation:
    locked = lock_models(comparison, opened.runner)
    panel = locked[OWN_METHOD].model
    assert isinstance(panel, Panel)
    study = opened.study
    panel = with_references(panel, study.data)
    models = [panel, *(model for fitted in locked.values() for model in fitted.models)]
    needed = [
        *(feature for model in models for feature in model.inputs.features),
        *panel.inputs.needed,
    ]
    table = _read_cohort(opened, needed, tuple(panel.references), source, sheet)
    training, groups = study.unfitted, study.unfitted.design.groups
    units = training.units[np.argsort(training.rows)]
    refuse_shared_samples(study.table, table, groups.columns if groups else (), units)
    calls = predict_cohort(panel, table)

    group = _if_known(study.asked.group, table)
    batch = _if_known(study.asked.batch, table)
    if batch is None and not study.procedure.seeks_batches:
        batch = NO_COLUMN
    table, as_read = designed(table, group=group, batch=batch, kept={f.name for f in needed})
    result = score_cohort(comparison, locked, panel.inputs.transformed(as_read))
    normalisation = panel.inputs.normalisation
    is_thinned = normalisation is not None and normalisation.cap is not None
    result = with_confounders(result, as_read, opened.original.read.ignore, is_thinned)
    about_cohort = *table.notes, *announcements(as_read, group=group, batch=batch)
    notes = (*(f"{table.name}: {note}" for note in about_cohort), *result.notes)
    losses = (f"{table.name}: {warning}" for warning in table.warnings)
    return replace(result, notes=notes, warnings=(*losses, *calls.warnings))


def _if_known(column: str | None, cohort: Table) -> str | None:
    """The cohort may call its patients or batches something else, and then they are sought."""
    if column is None or means_none(column):
        return column
    return find(column, cohort.samples.annotations)


def _read_cohort(
    opened: Opened,
    needed: list[Feature],
    references: tuple[str, ...],
    source: TableSource,
    sheet: TableSource | None,
) -> Table:
    study, read = opened.study, opened.original.read
    if sheet is None and not study.table.label_in_table:
        sheet = opened.original.sheet  # one sheet may describe both cohorts
    plain = ReadOptions(
        samples=sheet, label=study.table.label, missing=read.missing, not_missing=read.not_missing
    )
    controls = {name: value for name, value in read.specified().items() if name in _LAYOUT_CONTROLS}
    roles = Roles(
        annotations=(*opened.original.annotations, *study.unfitted.design.columns),
        wanted=tuple(compared_features(study.table)),
        optional=references,
    )
    try:
        try:
            table = read_features(source, replace(plain, **controls), roles, needed)
        except UserError:
            if not controls or source == STANDARD_STREAM:
                raise
            table = read_features(source, plain, roles, needed)  # it is another kind of export
    except SheetMismatchError as error:
        remedy = f"The cohort's own sheet goes in {option('test_samples')}."
        raise DataError(f"{error.message} {remedy}") from None
    if table.recipe is not None:
        raise DataError(f"{table.name} is binned. Give {option('test')} the raw values.")
    return with_classes_of(study.data.outcome, table, read)
