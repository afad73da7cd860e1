"""Find the batches of a study, and refuse one whose classes they hide."""

from collections.abc import Collection

from bayestwostep.arrays import Ints
from bayestwostep.data import vocabulary
from bayestwostep.data.association import p_value_of_levels
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.design import Batches
from bayestwostep.data.samples import numbered
from bayestwostep.data.spelling import folded
from bayestwostep.errors import DataError, option, some
from bayestwostep.preparation.columns import distinct_values, whole_numbered

_LEAST_MEAN_SIZE = 3  # a `run` with a value for each sample or pair is an accession


def find_batches(data: Dataset, given: str | None, kept: Collection[str] = ()) -> Batches | None:
    """The user's column; or of those named like batches, the one that follows the class most."""
    if given is not None:
        column = data.column_named(given)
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
        for name in data.samples.column_names
        if vocabulary.names_batches(name) and name not in data.outcome.columns
    }
    coded = whole_numbered(data, kept)
    for feature, name in zip(coded.tolist(), data.features.bare_names(coded)):
        if vocabulary.names_batches(name):
            columns[data.features.names[feature]] = data.spelt_out(feature)
    return {
        name: cells
        for name, cells in columns.items()
        if 1 < distinct_values(cells) <= len(data) / _LEAST_MEAN_SIZE
    }


def _batch_codes(cells: list[str]) -> Ints:
    """The samples with an empty cell are one more batch."""
    return numbered([folded(cell) for cell in cells])[1]


def refuse_confounded(data: Dataset, batches: Batches) -> None:
    outcome, column = data.outcome, batches.column
    apart, remedy = outcome.classes_apart(batches.codes), "Give"
    if not apart and outcome.varies_within(batches.codes):
        return
    cause = f"the {outcome.noun} never varies within {column!r}"
    if len(apart) >= outcome.freedom:
        remedy = "Measure both classes in one batch, or give"
    elif apart:
        cause = f"{some(apart)} shares no value of {column!r} with the other classes"
        remedy = f"Leave it out with {option('classes')}, or give"
    raise DataError(
        f"{data.name}: {cause}, so nothing can separate a marker from a batch effect. "
        f"{remedy} {option('batch', 'none')} if this column is no batch."
    )
