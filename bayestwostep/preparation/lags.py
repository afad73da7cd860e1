"""Give each sample of a time course the values of the last time point, as features `X@-1`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Names
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.names import PAST
from bayestwostep.data.spelling import dates_in, is_number, numbers_in
from bayestwostep.errors import DataError, option, some
from bayestwostep.records import value_record

_LONGEST_STEP = 1.5  # times the usual one: nearer to one step than to two


@value_record
class Lags:
    """The columns that put a table's samples in order."""

    time: str
    group: str | None = None


def times_in(cells: Sequence[str]) -> Floats | None:
    """Numbers or dates, with NaN for an empty cell."""
    times = numbers_in(cells)
    return dates_in(cells) if times is None else times


def series_of(data: Dataset) -> Ints:
    """Each sample's group. Without groups, the table is one series."""
    return data.units if data.design.groups else np.zeros(len(data), int)


def previous_samples(data: Dataset, column: str) -> Ints:
    """Of each sample, that of its group at the last time point; -1 at the start or after a gap."""
    cells, series = data.annotation(column), series_of(data)
    if (times := times_in(cells)) is None or np.isinf(times).any():
        words = sorted({cell for cell in cells if cell and not is_number(cell)}) or ["inf"]
        raise DataError(
            f"{data.file_of(column)}: {option('lag_by', column)} needs numbers or dates, "
            f"and has {some(words)}."
        )
    order = np.lexsort((times, series))
    order = order[~np.isnan(times[order])]
    is_next = np.diff(series[order]) == 0
    earlier, later = order[:-1][is_next], order[1:][is_next]
    if len(repeats := later[times[earlier] == times[later]]):
        groups = data.design.groups
        where = f" within one {some(groups.columns)}" if groups else ""
        raise DataError(
            f"{data.file_of(column)}: "
            f"{column!r} repeats {cells[repeats[0]]!r}{where}. Name the column that "
            f"tells the series apart with {option('group')}, or average the replicates."
        )
    _, places, visits = np.unique(times, return_inverse=True, return_counts=True)
    # Visits at 0, 1, 3 and 12 months have no gap, if most series share those times.
    if series.max() and 2 * np.median(visits) > series.max() + 1:
        times = places.astype(float)
    previous = np.full(len(data), -1)
    if len(steps := times[later] - times[earlier]):
        is_step = steps <= _LONGEST_STEP * np.quantile(steps, 0.5, method="lower")
        previous[later[is_step]] = earlier[is_step]
    return previous


def with_past(data: Dataset, previous: Ints, names: Sequence[str]) -> Dataset:
    """With the last values of these features, which are missing where there was no last sample."""
    features = data.features
    if taken := [name + PAST for name in names if name + PAST in features.positions]:
        raise DataError(f"{data.name} has a column {some(taken)} already. Rename it.")
    if not len(rows := features.rows_of(names)):
        return data
    past = replace(
        features.subset(rows.tolist()),
        names=Names(name + PAST for name in names),
        alleles={n + PAST: features.alleles[n] for n in names if n in features.alleles},
    )
    values = np.where(previous < 0, np.nan, data.matrix.take(rows)[:, previous])
    data = data.with_block(past, Matrix.of(values))
    cuts = {name + PAST: features.cuts[name] for name in names if name in features.cuts}
    return replace(data, features=replace(data.features, cuts={**features.cuts, **cuts}))


def transitions(data: Dataset, previous: Ints, column: str) -> Dataset:
    """The samples that have a last time point, with a note on the others."""
    count, series = int((previous >= 0).sum()), len(np.unique(series_of(data)))
    if count < 2:
        raise DataError(
            f"{data.name}: {count} samples have a previous time point in {column!r}; at least two "
            "are needed."
        )
    data = data.noting(
        f"{count:,} samples have a previous time point in {column!r}, in {series:,} series. "
        f"The earlier value of X is the node X{PAST}."
    )
    if lost := len(data) - count - series:
        data = data.warning(
            f"{lost:,} more samples follow a gap in {column!r}, or have no time, so they have "
            "no earlier values to learn from."
        )
    return data.with_samples(np.flatnonzero(previous >= 0))
