"""Columns that describe the samples, as features that are always in a model."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from bayestwostep.arrays import EVERY, Floats, Index, Numbers
from bayestwostep.data.features import Features
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.samples import numbered
from bayestwostep.data.spelling import is_number, one_spelling, with_decimal_points
from bayestwostep.data.table import Measurements
from bayestwostep.errors import DataError, option, some
from bayestwostep.options.steps import MOST_LEVELS

AnyMeasurements = TypeVar("AnyMeasurements", bound=Measurements)


def covariates_of(
    name: str,
    columns: Mapping[str, Sequence[str]],
    categorical: Collection[str] = (),
    numeric: Collection[str] = (),
) -> Measurements | None:
    """A column is numbers if most of its values are, and otherwise categories."""
    rows, levels = [], {}
    for position, (column, cells) in enumerate(columns.items()):
        if column not in categorical:
            cells = with_decimal_points(cells)
        counts = Counter(filter(None, cells))
        words = sorted(cell for cell in counts if not is_number(cell))
        has_numbers = sum(is_number(cell.replace(",", "")) for cell in counts) > len(counts) / 2
        if column in numeric or (has_numbers and column not in categorical):
            if words:
                raise DataError(
                    f"{name}: the covariate {column!r} is numbers, but has {some(words)}. "
                    f"Mend that, or add {option('missing', words[0])} or "
                    f"{option('categorical', column)}."
                )
            rows.append([float(cell or "nan") for cell in cells])
            continue
        spelling = one_spelling(counts)
        (_, *states), (_, *codes) = numbered(["", *(spelling.get(cell, "") for cell in cells)])
        if len(states) > MOST_LEVELS:
            raise DataError(
                f"{name}: {column!r} has {len(states):,} values, of at most {MOST_LEVELS}."
            )
        levels[position] = tuple(states) or ("",)
        rows.append([code - 1 if code else np.nan for code in codes])
    if not rows:
        return None
    features = Features(list(columns), levels)
    return Measurements(name=name, matrix=Matrix.of(np.array(rows, float)), features=features)


def with_covariates_joined(samples: AnyMeasurements) -> AnyMeasurements:
    """They become the last features."""
    if (covariates := samples.covariates) is None:
        return samples
    own, added = samples.features, covariates.features
    if both := [name for name in added.names if name in own.positions]:
        raise DataError(f"{samples.name}: {some(both)} is both a feature and a covariate.")
    features = replace(
        own,
        names=[*own.names, *added.names],
        levels={**own.levels, **{len(own) + at: states for at, states in added.levels.items()}},
        annotations={name: [*cells, *[""] * len(added)] for name, cells in own.annotations.items()},
        covariate_count=len(added),
    )
    upper, lower = samples.matrix, covariates.matrix.take()
    places = np.arange(len(features)), np.arange(upper.shape[1])
    matrix = _Stacked(upper.stored, *places, upper, lower)
    return replace(samples, matrix=matrix, features=features, covariates=None)


@dataclass(frozen=True, eq=False)
class _Stacked(Matrix):
    """A few rows below a matrix that is too large to copy."""

    upper: Matrix
    lower: Floats

    def take_stored(self, features: Index = EVERY) -> Numbers:
        rows, upper = self.rows[features], self.upper.subset(samples=self.columns)
        is_upper = rows < upper.shape[0]
        if is_upper.all():
            return upper.take_stored(rows)
        values = np.empty((len(rows), len(self.columns)))
        values[is_upper] = upper.take(rows[is_upper])
        values[~is_upper] = self.lower[rows[~is_upper] - upper.shape[0]][:, self.columns]
        return values

    def compacted(self) -> Matrix:
        return self
