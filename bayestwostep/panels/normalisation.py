"""Normalisation within each sample, so that a new one can be normalised alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.data.covariates import AnyMeasurements
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Features
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.sparse import SparseMatrix, SparseStore
from bayestwostep.data.storage import RowStore
from bayestwostep.data.table import Measurements
from bayestwostep.errors import DataError, option, some
from bayestwostep.guards.depth import depth_remedy
from bayestwostep.options.steps import PerSample

MILLION = 1e6
_BLOCK_CELLS = 1 << 21  # at least a sample or two of the widest tables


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


def thinned_per_million(counts: Floats, cap: int) -> Floats:
    """One sample's shares, had each read been kept with the probability cap / depth.

    The counts seed the draw, so a sample gets the same result in any file and on any day.
    """
    depth = float(np.nansum(counts))
    if depth <= cap:
        return counts * MILLION / (depth or np.nan)
    reads = np.nan_to_num(counts).round().astype("<i8")
    frozen_stream = np.random.RandomState(crc32(reads.data))  # numpy may change its newer ones
    detected = np.flatnonzero(reads)
    reads[detected] = frozen_stream.binomial(reads[detected], cap / depth)
    return np.where(np.isnan(counts), np.nan, reads * (MILLION / cap))


@dataclass(frozen=True)
class Normalisation:
    method: PerSample
    over: Sequence[str]  # the features that are normalised, and that set each sample's scale
    cap: int | None = None  # deeper samples are thinned to this many reads

    @staticmethod
    def fit(method: PerSample, training: Dataset) -> "Normalisation | None":
        if method == "none":
            return None
        if method == "auto":
            if (reads := training.design.reads) is None:
                return None
            return Normalisation(method, reads.features, depth_remedy(training).cap)
        if not training.features.ordered_names:
            raise DataError(
                f"{training.name}: {option('per_sample')} needs numeric features, "
                "and there are none."
            )
        return Normalisation(method, training.features.ordered_names)

    @property
    def description(self) -> str:
        if self.method == "rank":
            return "each sample's values are replaced by their ranks"
        shares = "each sample is scaled to a million reads"
        if self.cap is None:
            return shares
        return f"{shares}, after thinning to {self.cap:,} as depth follows the outcome"

    def apply(self, samples: AnyMeasurements) -> AnyMeasurements:
        if samples.normalised:
            return samples
        rows = rows_normalised_over(self.over, samples)
        if self.method == "rank":
            matrix = self._sample_by_sample(samples.matrix, rows)
        else:
            totals = self._totals(samples, rows)
            if self.cap is None:
                matrix = _per_million(samples.matrix, rows, totals)
            else:
                matrix = self._sample_by_sample(samples.matrix, rows)
        return replace(
            samples, matrix=matrix, features=as_amounts(samples.features), normalised=self
        )

    def _totals(self, samples: Measurements, rows: Ints) -> Floats:
        totals = np.zeros(samples.matrix.shape[1])
        for _, block in samples.matrix.subset(np.sort(rows)).blocks():
            if ((block < 0) | np.isinf(block)).any():
                raise DataError(
                    f"{samples.name}: {option('per_sample', self.method)} is for counts, but some "
                    f"values are negative or infinite. Give counts, or train with "
                    f"{option('per_sample', 'rank')}."
                )
            totals += np.nansum(block, axis=0, dtype=float)
        return totals

    def _sample_by_sample(self, matrix: Matrix, rows: Ints) -> Matrix:
        store = store_like(matrix, *matrix.shape) if self.cap else RowStore(*matrix.shape)
        for _, block in matrix.transposed().blocks(_BLOCK_CELLS):
            result, values = block.astype(np.float32), block[:, rows].astype(float)
            if self.cap is None:
                result[:, rows] = relative_ranks(values)
            else:
                result[:, rows] = [thinned_per_million(counts, self.cap) for counts in values]
            store.append(result)
        return SparseMatrix.of_any(store.finish().T).compacted()


def rows_normalised_over(names: Sequence[str], samples: Measurements) -> Ints:
    positions = samples.features.positions
    if absent := [name for name in names if name not in positions]:
        raise DataError(
            f"{samples.name} lacks {len(absent):,} of the {len(names):,} features that "
            f"the model normalises over: {some(absent)}. Train on those that both share, or on a "
            f"few with {option('housekeeping')}."
        )
    return np.array([positions[name] for name in names])


def as_amounts(features: Features) -> Features:
    if features.genotypes or features.alleles:
        return replace(features, genotypes=False, alleles={})
    return features


def _per_million(matrix: Matrix, rows: Ints, totals: Floats) -> Matrix:
    """These rows as shares of their sample's total. A sample with no counts is missing."""
    features, samples = matrix.shape
    is_scaled = np.zeros((features, 1), bool)
    is_scaled[rows] = True
    store, totals = store_like(matrix, samples, features), np.where(totals > 0, totals, np.nan)
    for span, block in matrix.blocks():
        shares = np.multiply(block, MILLION, dtype=float) / totals
        store.append(np.where(is_scaled[span], shares, block).astype(np.float32))
    return SparseMatrix.of_any(store.finish())


def store_like(matrix: Matrix, width: int, rows: int) -> RowStore | SparseStore:
    return SparseStore() if isinstance(matrix, SparseMatrix) else RowStore(width, rows)
