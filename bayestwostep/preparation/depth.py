"""What to do if the outcome follows sequencing depth.

Counts per million are not enough then: depth also decides how noisy they are, and which are zero.
"""

from dataclasses import dataclass

import numpy as np

from bayestwostep.arrays import Floats
from bayestwostep.counting.scales import rank_scores
from bayestwostep.counting.significance import chi_square_quantile
from bayestwostep.counting.strata import level_tops
from bayestwostep.data.association import association
from bayestwostep.data.dataset import Dataset

_DIFFERS = 0.05  # the p-value below which anything is done
# Comparing within levels of depth costs the share of depth's variance that lies between classes.
# Past this share, an AUC of about 0.8, too few samples have their like in another class.
_MOST_SHARE_BETWEEN = 1 / 4
_SAMPLES_PER_LEVEL, _MOST_LEVELS = 10, 10  # ten levels leave a twentieth of depth's effect
_SHALLOW_SHARE = 0.1  # of a class that may stay below the cap, so that no failed sample sets it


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
