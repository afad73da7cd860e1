"""Find the batches of a study, and refuse one whose classes they hide."""

from collections.abc import Collection

from bayestwostep.arrays import Ints
from bayestwostep.counting.association import p_value_of_levels
from bayestwostep.counting.responses import response_of
from bayestwostep.counting.strata import unlinked_classes
from bayestwostep.data import vocabulary
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.design import Batches
from bayestwostep.data.outcome import Classes
from bayestwostep.data.samples import numbered
from bayestwostep.data.spelling import folded
from bayestwostep.errors import DataError, errors_at, option, some
from bayestwostep.guards.columns import distinct_values, whole_numbered

_LEAST_MEAN_SIZE = 3  # a `run` with a value for each sample or pair is an accession


def find_batches(data: Dataset, given: str | None, kept: Collection[str] = ()) -> Batches | None:
    """The user's column; or of those named like batches, the one that follows the class most."""
    if given is not None:
        with errors_at(data.name):
            column = data.table_samples.column_named(given)
        return Batches(_batch_codes(data.annotation(column)), column)
    found = [
        Batches(_batch_codes(cells), column)
        for column, cells in sorted(named_like_batches(data, kept).items())
    ]
    if len(found) < 2:
        return found[0] if found else None
    return min(found, key=lambda batches: p_value_of_levels(batches.codes, data))


def named_like_batches(data: Dataset, kept: Collection[str] = ()) -> dict[str, list[str]]:
    """Annotations and features with such a name, whose values divide the samples."""
    columns = {
        name: data.annotation(name)
        for name in data.table_samples.annotations
        if vocabulary.names_batches(name) and name not in data.outcome.columns
    }
    for feature in whole_numbered(data, kept).tolist():
        if vocabulary.names_batches(name := data.features.names[feature]):
            columns[name] = data.spelt_out(feature)
    return {
        name: cells
        for name, cells in columns.items()
        if 1 < distinct_values(cells) <= len(data) / _LEAST_MEAN_SIZE
    }


def _batch_codes(cells: list[str]) -> Ints:
    """The samples with an empty cell are one more batch."""
    return numbered([folded(cell) for cell in cells])[1]


def refuse_confounded(data: Dataset, batches: Batches) -> None:
    outcome = data.outcome
    if not isinstance(outcome, Classes):
        if response_of(outcome, batches.codes).any():
            return
        raise DataError(
            f"{data.name}: the outcome never varies within {batches.column!r}, so nothing can "
            f"separate a marker from a batch effect. Give {option('batch', 'none')} if this column "
            "is no batch."
        )
    apart = [outcome.names[label] for label in unlinked_classes(outcome.labels, batches.codes)]
    if not apart:
        return
    cause = f"the class never varies within {batches.column!r}"
    remedy = "Measure both classes in one batch"
    if len(apart) < outcome.count - 1:
        cause = f"{some(apart)} shares no value of {batches.column!r} with the other classes"
        remedy = f"Leave it out with {option('classes')}"
    raise DataError(
        f"{data.name}: {cause}, so nothing can separate a marker from a batch effect. {remedy}, "
        f"or give {option('batch', 'none')} if this column is no batch."
    )
