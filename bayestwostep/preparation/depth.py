"""Remove sequencing depth from counts.

Scaling is not enough if the outcome follows depth, which also decides how noisy the counts are, and
which are zero. Samples are then compared at like depths, or downsampled to one.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints, spans_of
from bayestwostep.counting.downsampling import READS, kept_reads, seed_of, seeds_of
from bayestwostep.counting.scales import NORMAL_MAD, rank_scores
from bayestwostep.counting.significance import chi_square_quantile
from bayestwostep.counting.strata import level_tops
from bayestwostep.data.association import association
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Kind
from bayestwostep.data.matrix import BLOCK_CELLS, Matrix
from bayestwostep.data.sparse import RUN_CELLS, ScaledMatrix, SparseMatrix
from bayestwostep.data.storage import is_sparse
from bayestwostep.errors import DataError, option
from bayestwostep.options.steps import PerSample
from bayestwostep.preparation.counts import are_invalid, as_amounts, find_counts, typical_samples
from bayestwostep.preparation.normalisation import (
    Transform,
    numeric_blocks,
    sample_by_sample,
    with_amounts,
    with_normalised,
)
from bayestwostep.records import record, value_record

MILLION = 1e6
# A reference gene is detected in nearly every sample, with enough reads for a steady ratio.
_DETECTED_SHARE, LEAST_READS = 0.95, 10
ENOUGH_REFERENCES = 50  # for a median to within 10%; a small table needs half of its features
_USUAL_VARIANCE = 1  # of log ratios, the most that is usual in RNA-seq; more takes more references
_DIGITS = 4  # of a usual share, which is known to two or three
_MOST_INVALID = 0.01  # of a sample's cells: a stray negative value leaves it counts
_DIFFERS = 0.05  # the p-value below which the outcome is taken to follow depth
# Comparing within levels of depth costs the share of depth's variance that lies between classes.
# Past this share, an AUC of about 0.8, too few samples have their like in another class.
_MOST_SHARE_BETWEEN = 1 / 4
_SAMPLES_PER_LEVEL, _MOST_LEVELS = 10, 10  # ten levels leave a twentieth of depth's effect
_DRAWN_CELLS = 1 << 18  # at a time
# Among so many samples, the folds' caps differ by a per cent or two. Rounded down, by 4% on
# average, they are nearly always one, and the reads are drawn once.
_MANY_SAMPLES, _CAPS_PER_DOUBLING = 2000, 8
_SHALLOW_SHARE = 0.1  # of a class that may stay below the cap, so that no failed sample sets it


@record
class CountsPerMillion(Transform):
    """A sample's depth is its total; or if there are references, Anders and Huber's median, over
    those, of its count divided by the usual share."""

    usual: Floats | None = None  # (over,) each one's share of the reads in training
    references: Ints | None = None  # places in `over`
    cap: int | None = None  # deeper samples are downsampled to this many reads
    asked_as: PerSample = "auto"

    @staticmethod
    def of(
        block: str,
        rows: Ints,
        training: Dataset,
        by_ratios: bool = True,
        enough: int = ENOUGH_REFERENCES,
    ) -> "CountsPerMillion":
        """`rows` are sorted by name."""
        counts = typical_samples(training, block).matrix.subset(rows).gathered()
        totals = np.maximum(_totals(counts)[0], 1)
        usual, is_reference = np.empty(len(rows)), np.zeros(len(rows), bool)
        for span, values in counts.blocks():
            amounts = as_amounts(values)
            usual[span] = amounts @ (1 / totals) / len(totals)
            is_dense = (amounts > 0).sum(axis=1) >= _DETECTED_SHARE * (~np.isnan(values)).sum(
                axis=1
            )
            is_reference[span] = is_dense & (usual[span] * np.median(totals) >= LEAST_READS)
        references = np.flatnonzero(is_reference)
        over = training.features.names_of(rows)
        if not by_ratios or len(references) < min(enough, len(rows) / 2):
            return CountsPerMillion(block, over, _rounded(usual))
        found = len(references)
        references = np.flatnonzero(
            np.isin(rows, training.features.drawn_by_name(rows[references]))
        )
        shares = as_amounts(counts.take(references)) / totals
        logs = np.log(np.where(shares > 0, shares, 1))
        means = logs.sum(axis=1) / (shares > 0).sum(axis=1)
        # Taxa vary so much that the median of a few dozen measures the community, and not depth.
        variance = _scatter(logs - means[:, None], shares > 0) ** 2
        if found < min(enough * variance / _USUAL_VARIANCE, len(rows) / 2):
            return CountsPerMillion(block, over, _rounded(usual))
        usual[references] = np.exp(means)
        return CountsPerMillion(block, over, _rounded(usual), references)

    @property
    def description(self) -> str:
        scaling = "each sample is normalised to counts per million (CPM)"
        if self.references is not None:
            scaling += f" by the median of ratios over {len(self.references):,} reference features"
        if self.cap is None:
            return scaling
        return (
            f"{scaling}, after downsampling to {self.cap:,} reads because sequencing depth is "
            "associated with the outcome"
        )

    def _found(self, samples: Dataset) -> tuple[Ints, Bools] | None:
        if self.usual is None:  # nothing then says what an absent feature would have added
            return self.found_in(samples, least=1)
        if self.references is None:
            return self.found_in(samples, self.usual)
        return self.found_in(samples, np.bincount(self.references, minlength=len(self.over)) * 1.0)

    def depths(self, samples: Dataset) -> Floats:
        """NaN for a sample with no counts."""
        found = self._found(samples)
        assert found is not None
        rows, is_present = found
        totals, invalid = _totals(samples.matrix.subset(np.sort(rows)))
        if invalid.max() > (_MOST_INVALID * len(rows) if self.asked_as == "auto" else 0):
            raise DataError(
                f"{samples.name}: normalising for sequencing depth needs counts, but some "
                f"values are negative or infinite. Give counts, or train with "
                f"{option('per_sample')} set to rank."
            )
        if self.usual is not None and not is_present.all():
            totals *= self.usual.sum() / self.usual[is_present].sum()
        if self.usual is not None and self.references is not None:
            places = self.references[is_present[self.references]]
            counts = samples.matrix.subset(rows[is_present.cumsum()[places] - 1])
            medians = _median_ratios(counts, self.usual[places])
            totals = np.where(medians > 0, medians, totals)  # for a sample that is mostly zeros
        return _unless_zero(totals)

    def apply(self, samples: Dataset) -> Dataset:
        if (found := self._found(samples)) is None:
            return samples
        rows, depths, cap = found[0], self.depths(samples), self.cap
        if cap is not None:
            return _downsampled(samples, rows, depths, cap)
        rows = np.sort(rows)
        if is_sparse(counts := samples.matrix.subset(rows)):
            scaled = ScaledMatrix.of_whole(counts, MILLION, depths)
            return with_normalised(samples, rows, scaled, Kind.COUNTS)
        return with_amounts(
            samples, rows, lambda block: block.astype(float) * MILLION / depths, Kind.COUNTS
        )


def _downsampled(samples: Dataset, rows: Ints, depths: Floats, cap: int) -> Dataset:
    if not is_sparse(counts := samples.matrix.subset(rows)):
        each_depth = iter(depths.tolist())

        def of_block(block: Floats) -> Floats:
            return downsampled_per_million(block, np.fromiter(each_depth, float, len(block)), cap)

        return sample_by_sample(samples, rows, of_block, Kind.COUNTS)
    if np.array_equal(depths, _own_depths(counts), equal_nan=True):
        of_all, places = counts.of_every_sample(_DownsampledByTotals(cap))
        values = of_all.subset(samples=places)
    else:
        values = _sparse_downsampled(counts, depths, cap)
    return with_normalised(samples, rows, values, Kind.COUNTS)


@value_record
class _DownsampledByTotals:
    """Nothing fitted but the cap then sets a sample's draw, so folds with one cap can share it."""

    cap: int

    def __call__(self, counts: SparseMatrix) -> Matrix:
        return _sparse_downsampled(counts, _own_depths(counts), self.cap)


def _own_depths(counts: SparseMatrix) -> Floats:
    return _unless_zero(_totals(counts)[0])


def _unless_zero(totals: Floats) -> Floats:
    return np.where(totals > 0, totals, np.nan)


def _sparse_downsampled(counts: SparseMatrix, depths: Floats, cap: int) -> Matrix:
    (by_sample, seeds), places = counts.of_every_sample(_with_seeds)
    cells, seeds = by_sample[places], seeds[places]
    for span in spans_of(len(places), _DRAWN_CELLS * len(places) // max(cells.nnz, 1)):
        starts = cells.indptr[span.start : span.stop + 1]
        own = cells.data[starts[0] : starts[-1]]
        own[:] = _per_million(own, starts - starts[0], seeds[span], depths[span], cap)
    cells.eliminate_zeros()
    values = SparseMatrix.of_any(cells.T.tocsr())
    if np.isnan(depths).any() and is_sparse(values):  # their zeros are missing too
        return ScaledMatrix.of_whole(values, 1, depths / depths)
    return values


def _with_seeds(counts: SparseMatrix) -> tuple[Any, Ints]:
    """SciPy's compressed rows, (samples, features), and each sample's seed."""
    cells = counts.compressed().T.tocsr()
    cells.sum_duplicates()
    return cells, seeds_of(
        as_amounts(cells.data).round(), cells.indptr, cells.indices, counts.shape[0]
    )


def downsampled_per_million(counts: Floats, depths: Floats | float, cap: int) -> Floats:
    """Of one sample, or of (samples, features): had each read been kept with chance cap / depth."""
    width = counts.shape[-1]
    seeds = np.array([seed_of(own) for own in _reads(counts).reshape(-1, width)])
    starts = np.arange(len(seeds) + 1) * width
    shares = _per_million(counts.ravel(), starts, seeds, np.atleast_1d(depths), cap)
    return shares.reshape(counts.shape)


def _reads(counts: Floats) -> Ints:
    return as_amounts(counts).round().astype(READS, order="C")


def _per_million(counts: Floats, starts: Ints, seeds: Ints, depths: Floats, cap: int) -> Floats:
    """Of compressed samples. Those that are no deeper than the cap are only scaled."""
    shares = kept_reads(_reads(counts), starts, seeds, cap / depths) * (MILLION / cap)
    shares[np.isnan(counts)] = np.nan
    for sample in np.flatnonzero(~(depths > cap)).tolist():
        own = slice(starts[sample], starts[sample + 1])
        shares[own] = counts[own].astype(float) * MILLION / depths[sample]
    return shares


def _scatter(log_ratios: Floats, is_detected: Bools) -> float:
    """The robust standard deviation of (references, samples) about each sample's median."""
    deviations = np.abs(log_ratios - np.median(np.where(is_detected, log_ratios, 0), axis=0))
    return float(np.median(deviations[is_detected])) / NORMAL_MAD


def _rounded(shares: Floats) -> Floats:
    """To the few digits that a model file keeps."""
    powers = 10.0 ** (_DIGITS - np.ceil(np.log10(np.where(shares > 0, shares, 1))))
    rounded: Floats = np.rint(shares * powers) / powers
    return rounded


def _totals(counts: Matrix) -> tuple[Floats, Floats]:
    """Each sample's sum, and how many of its cells are negative or infinite."""
    if is_sparse(counts):
        (totals, invalid), places = counts.of_every_sample(_sparse_totals)
        return totals[places], invalid[places]
    totals, invalid = np.zeros((2, counts.shape[1]))
    for _, block in counts.blocks():
        if (amounts := as_amounts(block)) is not block:
            invalid += are_invalid(block).sum(axis=0)
        totals += amounts.sum(axis=0, dtype=float)
    return totals, invalid


def _sparse_totals(counts: SparseMatrix) -> tuple[Floats, Floats]:
    cells, (totals, invalid) = counts.compressed(), np.zeros((2, counts.shape[1]))
    for run in spans_of(cells.nnz, max(RUN_CELLS, len(totals))):
        values, samples = cells.data[run], cells.indices[run]
        if (amounts := as_amounts(values)) is not values:
            invalid += np.bincount(samples[are_invalid(values)], minlength=len(totals))
        totals += np.bincount(samples, amounts, len(totals))
    return totals, invalid


def _median_ratios(counts: Matrix, usual: Floats) -> Floats:
    """Over the cells that are present; NaN if none is."""
    medians = np.empty(counts.shape[1])
    for span in spans_of(len(medians), BLOCK_CELLS // len(usual)):
        ratios = np.divide(counts.subset(samples=span).take().T, usual, order="C")
        ratios.sort(axis=1)  # NaN goes last
        present = (~np.isnan(ratios)).sum(axis=1, keepdims=True)
        middles = np.hstack([(present - 1) // 2, present // 2])
        medians[span] = np.take_along_axis(ratios, middles, axis=1).mean(axis=1)
    return medians


@record
class DepthLevels(Transform):
    """Training samples are compared within levels of depth, as if those were batches."""

    description = (
        "samples of similar sequencing depth are compared, as depth is associated with the outcome"
    )

    scaling: CountsPerMillion  # which tells the depths
    tops: Floats  # of each level but the last

    def apply(self, samples: Dataset) -> Dataset:
        if samples.label is None:
            return samples
        # A sample without the block has NaN, and so a level of its own.
        levels = np.searchsorted([*self.tops, np.inf], self.scaling.depths(samples))
        if (of_other_blocks := samples.design.depth_levels) is not None:
            levels += of_other_blocks * (levels.max() + 1)
        return samples.with_design(depth_levels=levels)


def scale_to_totals(training: Dataset) -> list[Transform]:
    """Every numeric feature, as asked. The usual shares serve only where some are absent."""
    return [
        replace(
            CountsPerMillion.of(block, training.features.rows_of(names), training, by_ratios=False),
            asked_as="total",
        )
        for block, names in numeric_blocks(training)
    ]


def remove_depth(
    training: Dataset,
    excluded: Collection[str] = (),
    may_downsample: bool = True,
    enough_references: int = ENOUGH_REFERENCES,
) -> list[Transform]:
    """Any levels of depth, and then the scaling of each block of counts."""
    scalings, overlapping = [], []
    for block, rows in find_counts(training, excluded).items():
        scaling = CountsPerMillion.of(block, rows, training, enough=enough_references)
        depths = scaling.depths(training)
        known = training.with_samples(depths > 0)
        depths = depths[depths > 0]
        if statistic := _depth_statistic(depths, known):
            if may_downsample and statistic >= _MOST_SHARE_BETWEEN * known.units.max():
                scaling = replace(scaling, cap=_depth_cap(depths, known))
            else:
                overlapping.append((scaling, depths))
        scalings.append(scaling)
    levels: list[Transform] = []
    for scaling, depths in overlapping:  # the levels of several blocks are crossed
        count = min(len(depths) // _SAMPLES_PER_LEVEL, _MOST_LEVELS) ** (1 / len(overlapping))
        levels.append(
            DepthLevels(scaling.block, (), scaling, level_tops(depths, max(int(count), 2)))
        )
    return [*levels, *scalings]


def _depth_statistic(depths: Floats, training: Dataset) -> float:
    """Chi-squared, of depth against the outcome; 0 unless it is significant."""
    if np.count_nonzero(training.outcome.strata_sizes) < 2:
        return 0
    statistic = float(association(rank_scores(depths)[None], training)[0])
    return statistic if statistic >= chi_square_quantile(_DIFFERS, training.outcome.freedom) else 0


def _depth_cap(depths: Floats, training: Dataset) -> int:
    by_class = (depths[members] for members in training.outcome.strata_members if members.any())
    cap = max(min(np.quantile(own, _SHALLOW_SHARE) for own in by_class), 1)
    if len(depths) >= _MANY_SAMPLES:
        cap = 2 ** (np.floor(np.log2(cap) * _CAPS_PER_DOUBLING) / _CAPS_PER_DOUBLING)
    return int(cap)
