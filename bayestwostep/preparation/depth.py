"""Recognise sequencing counts, and decide what to do if the outcome follows their depth.

Counts per million are not enough then: depth also decides how noisy they are, and which are zero.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from bayestwostep.arrays import Floats
from bayestwostep.counting.scales import rank_scores
from bayestwostep.counting.significance import chi_square_quantile
from bayestwostep.counting.strata import level_tops
from bayestwostep.data import vocabulary
from bayestwostep.data.association import association
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Kind
from bayestwostep.data.matrix import Matrix

_DIFFERS = 0.05  # the p-value below which anything is done
# Comparing within levels of depth costs the share of depth's variance that lies between classes.
# Past this share, an AUC of about 0.8, too few samples have their like in another class.
_MOST_SHARE_BETWEEN = 1 / 4
_SAMPLES_PER_LEVEL, _MOST_LEVELS = 10, 10  # ten levels leave a twentieth of depth's effect
_SHALLOW_SHARE = 0.1  # of a class that may stay below the cap, so that no failed sample sets it
FEWEST_FEATURES = 50  # the total of fewer follows the markers as much as the depth
_LEAST_WHOLE_SHARE = 1 / 2  # of the cells above 0: Salmon and RSEM share some reads out
_LARGEST_LEAST_COUNT = 100  # rounded intensities never come near 0
_MANY_ZEROS, _LARGE_COUNT, _LONG_TAIL = 1 / 4, 20, 20  # together they show a limit of detection
_CEILING_CELLS, _CEILING_SHARE = 12, 1e-4  # a bounded scale reaches its top more often than both


def depth_cap(training: Dataset) -> int | None:
    """The depth to downsample deeper samples to, if too few have their like in another class."""
    depths = training.design.depths
    if depths is None or not _is_far_apart(_depth_statistic(training), training):
        return None
    by_class = (depths[members & (depths > 0)] for members in training.outcome.strata_members)
    lows = [np.quantile(of_class, _SHALLOW_SHARE) for of_class in by_class if len(of_class)]
    return max(int(min(lows)), 1)


@dataclass(frozen=True, eq=False)
class DepthLevels:
    """Training samples are compared within levels of depth, as if those were batches."""

    description = "as depth follows the outcome, samples are compared at like depths"
    over = ()

    tops: Floats  # of each level but the last

    @staticmethod
    def fit(training: Dataset, may_downsample: bool = True) -> "DepthLevels | None":
        depths, statistic = training.design.depths, _depth_statistic(training)
        if depths is None or not statistic:
            return None
        if may_downsample and _is_far_apart(statistic, training):
            return None
        count = min(max(len(depths) // _SAMPLES_PER_LEVEL, 2), _MOST_LEVELS)
        return DepthLevels(level_tops(depths, count))

    def apply(self, samples: Dataset) -> Dataset:
        if (depths := samples.design.depths) is None:
            return samples
        return samples.with_design(depth_levels=np.searchsorted(self.tops, depths))


def _depth_statistic(training: Dataset) -> float:
    """Chi-squared, of depth against the outcome; 0 unless it is significant."""
    depths, freedom = training.design.depths, training.outcome.freedom
    if depths is None or not freedom:
        return 0
    (statistic,) = association(rank_scores(depths)[None], training).tolist()
    return float(statistic) if statistic >= chi_square_quantile(_DIFFERS, freedom) else 0


def _is_far_apart(statistic: float, training: Dataset) -> bool:
    return bool(statistic and statistic >= _MOST_SHARE_BETWEEN * training.units.max())


def with_counts_found(data: Dataset, kept: Collection[str] = ()) -> Dataset:
    """With any block of counts, and its depths. Those in `kept`, or named like an age, are none."""
    features = data.features
    amounts = features.of_kind(Kind.AMOUNTS)
    if len(amounts) < FEWEST_FEATURES or not _look_like_counts(data):
        return data
    names = features.names_of(amounts)
    rows = amounts[[name not in kept and not vocabulary.names_traits(name) for name in names]]
    if len(rows) < FEWEST_FEATURES or (depths := depths_of(data.matrix.subset(rows))) is None:
        return data
    return replace(data, features=features.with_kind(rows, Kind.COUNTS)).with_design(depths=depths)


def depths_of(counts: Matrix) -> Floats | None:
    """Each sample's total; None if some value is negative or infinite."""
    depths = np.zeros(counts.shape[1])
    for _, block in counts.blocks():
        if ((block < 0) | np.isinf(block)).any():
            return None
        depths += np.nansum(block, axis=0, dtype=float)
    return depths


def _look_like_counts(table: Dataset) -> bool:
    sketch = table.sketch()
    values = table.matrix.take(sketch[~table.features.nominal[sketch]])
    positive = values[values > 0]
    if not positive.size or (values < 0).any():
        return False
    at_top = int((positive == positive.max()).sum())
    has_ceiling = at_top > max(_CEILING_CELLS, _CEILING_SHARE * values.size)
    whole_share = (np.floor(positive) == positive).mean()
    reaches_down = positive.min() <= _LARGEST_LEAST_COUNT
    # Sampling leaves many zeros only if counts are small, or if some features are far above others.
    has_long_tail = positive.max() > _LONG_TAIL * positive.mean()
    if (values == 0).mean() > _MANY_ZEROS and positive.mean() > _LARGE_COUNT and not has_long_tail:
        return False
    return bool(whole_share >= _LEAST_WHOLE_SHARE and reaches_down and not has_ceiling)
