"""Normalisation within each sample, so that a new one can be normalised alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from zlib import crc32

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.counting.scales import relative_ranks
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Kind
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.storage import RowStore, SparseMatrix, SparseStore, is_sparse
from bayestwostep.errors import DataError, option, some
from bayestwostep.options.steps import PerSample
from bayestwostep.preparation.depth import depth_cap, depths_of

MILLION = 1e6
_BLOCK_CELLS = 1 << 21  # at least a sample or two of the widest tables


def downsampled_per_million(counts: Floats, cap: int) -> Floats:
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


@dataclass(frozen=True, eq=False)
class CountsPerMillion:
    over: Sequence[str]  # the features that are scaled, and whose total is a sample's depth
    cap: int | None = None  # deeper samples are downsampled to this many reads
    asked_as: PerSample = "auto"

    @staticmethod
    def of_counts(training: Dataset) -> "CountsPerMillion | None":
        features = training.features
        counts = features.names_of(features.sorted_by_name(features.of_kind(Kind.COUNTS)))
        return CountsPerMillion(counts, depth_cap(training)) if counts else None

    @staticmethod
    def of_all_features(training: Dataset) -> "CountsPerMillion":
        return CountsPerMillion(_numeric_names(training), asked_as="total")

    @property
    def description(self) -> str:
        shares = "each sample is scaled to a million reads"
        if self.cap is None:
            return shares
        return f"{shares}, after thinning to {self.cap:,} as depth follows the outcome"

    def apply(self, samples: Dataset) -> Dataset:
        """A sample with no counts becomes missing."""
        rows = rows_normalised_over(self.over, samples)
        counts = samples.matrix.subset(np.sort(rows))
        if (depths := depths_of(counts)) is None:
            raise DataError(
                f"{samples.name}: {option('per_sample', self.asked_as)} is for counts, but some "
                f"values are negative or infinite. Give counts, or train with "
                f"{option('per_sample', 'rank')}."
            )
        if (cap := self.cap) is not None:
            downsample = partial(np.apply_along_axis, downsampled_per_million, 1, cap=cap)
            return _sample_by_sample(samples, rows, downsample, is_sparse(counts))
        depths[depths == 0] = np.nan
        return with_amounts(
            samples, np.sort(rows), lambda block: block.astype(float) * MILLION / depths
        )


@dataclass(frozen=True, eq=False)
class SampleRanks:
    description = "each sample's values are replaced by their ranks"

    over: Sequence[str]

    @staticmethod
    def fit(training: Dataset) -> "SampleRanks":
        return SampleRanks(_numeric_names(training))

    def apply(self, samples: Dataset) -> Dataset:
        return _sample_by_sample(samples, rows_normalised_over(self.over, samples), relative_ranks)


def _numeric_names(training: Dataset) -> list[str]:
    if not len(rows := training.features.ordered):
        raise DataError(
            f"{training.name}: {option('per_sample')} needs numeric features, and there are none."
        )
    return training.features.names_of(rows)


def rows_normalised_over(names: Sequence[str], samples: Dataset) -> Ints:
    positions = samples.features.positions
    if absent := [name for name in names if name not in positions]:
        raise DataError(
            f"{samples.name} lacks {len(absent):,} of the {len(names):,} features that "
            f"the model normalises over: {some(absent)}. Train on those that both share, or on a "
            f"few with {option('housekeeping')}."
        )
    return np.array([positions[name] for name in names])


def with_amounts(samples: Dataset, rows: Ints, scaled: Callable[[Floats], Floats]) -> Dataset:
    """With these features passed through `scaled`, in blocks (features, samples)."""
    matrix = samples.matrix.subset(rows)
    store = SparseStore() if is_sparse(matrix) else RowStore(len(samples), len(rows))
    for _, block in matrix.blocks():
        store.append(scaled(block).astype(np.float32))
    return _with_normalised(samples, rows, SparseMatrix.of_any(store.finish()))


def _sample_by_sample(
    samples: Dataset, rows: Ints, scaled: Callable[[Floats], Floats], stays_sparse: bool = False
) -> Dataset:
    """The same in blocks (samples, features), with the features in the order of `rows`."""
    in_order = np.sort(rows)
    places = np.searchsorted(in_order, rows)
    store = SparseStore() if stays_sparse else RowStore(len(rows), len(samples))
    for _, block in samples.matrix.subset(in_order).transposed().blocks(_BLOCK_CELLS):
        result = np.empty(block.shape, np.float32)
        result[:, places] = scaled(block[:, places].astype(float))
        store.append(result)
    return _with_normalised(samples, in_order, SparseMatrix.of_any(store.finish().T).compacted())


def _with_normalised(samples: Dataset, rows: Ints, values: Matrix) -> Dataset:
    """They no longer count an allele, even if they did."""
    samples = samples.with_values(rows, values, Kind.AMOUNTS)
    if not (features := samples.features).alleles:
        return samples
    changed = set(features.names_of(rows))
    alleles = {name: own for name, own in features.alleles.items() if name not in changed}
    return replace(samples, features=replace(features, alleles=alleles))
