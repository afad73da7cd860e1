"""Normalisation within each sample. It looks at no other sample, so it can precede the folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from bayestwostep.arrays import Floats
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.storage import RowStore
from bayestwostep.data.table import Measurements
from bayestwostep.errors import DataError, option, some
from bayestwostep.options.steps import PerSample

AnyMeasurements = TypeVar("AnyMeasurements", bound=Measurements)

_BLOCK_CELLS = 1 << 21  # at least a sample or two of the widest tables


def per_million(values: Floats) -> Floats:
    """Each row's share of its total, per million. A row with no counts is missing."""
    totals = np.nansum(values, axis=1, keepdims=True, dtype=float)
    shares: Floats = values * 1e6 / np.where(totals > 0, totals, np.nan)
    return shares


def relative_ranks(values: Floats) -> Floats:
    """(rank - 1/2) / count within each row, with ties averaged and missing cells passed over."""
    order = np.argsort(values, axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    places = np.arange(values.shape[1])
    changes = ordered[:, 1:] != ordered[:, :-1]
    starts_tie = np.pad(changes, ((0, 0), (1, 0)), constant_values=True)
    ends_tie = np.pad(changes, ((0, 0), (0, 1)), constant_values=True)
    first_of_tie = np.maximum.accumulate(np.where(starts_tie, places, 0), axis=1)
    from_the_right = np.where(ends_tie, places, places[-1])[:, ::-1]
    last_of_tie = np.minimum.accumulate(from_the_right, axis=1)[:, ::-1]
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, (first_of_tie + last_of_tie + 1) / 2, axis=1)
    missing = np.isnan(values)
    present = (~missing).sum(axis=1, keepdims=True)
    return np.where(missing, np.nan, ranks / np.maximum(present, 1))


@dataclass(frozen=True)
class Normalisation:
    method: PerSample
    over: Sequence[str]  # the features that are normalised, and that set each sample's scale

    @staticmethod
    def fit(method: PerSample, training: Measurements) -> "Normalisation":
        if not training.features.ordered_names:
            raise DataError(
                f"{training.name}: {option('per_sample')} needs numeric features, "
                "and there are none."
            )
        return Normalisation(method, training.features.ordered_names)

    def apply(self, samples: AnyMeasurements) -> AnyMeasurements:
        if samples.normalised:
            return samples
        positions = samples.features.positions
        if absent := [name for name in self.over if name not in positions]:
            raise DataError(
                f"{samples.name} lacks {len(absent):,} of the {len(self.over):,} features that "
                f"the model normalises over: {some(absent)}. Train on those that both share."
            )
        columns = np.array([positions[name] for name in self.over])
        store = RowStore(*samples.matrix.shape)
        for _, block in samples.matrix.transposed().blocks(_BLOCK_CELLS):
            result = block.astype(np.float32)
            result[:, columns] = self._of_rows(block[:, columns].astype(float), samples.name)
            store.append(result)
        amounts = replace(samples.features, genotypes=False, alleles={})
        matrix = Matrix.of(store.finish().T).compacted()
        return replace(samples, matrix=matrix, features=amounts, normalised=True)

    def _of_rows(self, values: Floats, table_name: str) -> Floats:
        if self.method == "rank":
            return relative_ranks(values)
        if ((values < 0) | np.isinf(values)).any():
            raise DataError(
                f"{table_name}: {option('per_sample', 'total')} is for counts, but some values "
                f"are negative or infinite. Use {option('per_sample', 'rank')}."
            )
        return per_million(values)
