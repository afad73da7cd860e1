"""What to do if the classes differ in sequencing depth.

Shares alone are not enough then: depth also decides how noisy they are, and which are zero.
"""

from dataclasses import dataclass

import numpy as np

from bayestwostep.arrays import Ints
from bayestwostep.counting.association import association
from bayestwostep.counting.scales import rank_scores
from bayestwostep.counting.significance import chi_square_quantile
from bayestwostep.counting.strata import equal_levels
from bayestwostep.data.dataset import Dataset

_DIFFERS = 0.05  # the p-value below which anything is done
# Comparing within levels of depth costs the share of depth's variance that lies between classes.
# Past this share, an AUC of about 0.8, too few samples have their like in another class.
_MOST_SHARE_BETWEEN = 1 / 4
_SAMPLES_PER_LEVEL, _MOST_LEVELS = 10, 10  # ten levels leave a twentieth of depth's effect
_SHALLOW_SHARE = 0.1  # of a class that may stay below the cap, so that no failed sample sets it


@dataclass(frozen=True, eq=False)
class DepthRemedy:
    levels: Ints | None = None  # (samples,) to compare the classes within, as if they were batches
    cap: int | None = None  # to thin deeper samples to


def depth_remedy(training: Dataset, may_thin: bool = True) -> DepthRemedy:
    outcome, reads = training.outcome, training.design.reads
    if reads is None or outcome.count < 2:
        return DepthRemedy()
    depths, training = reads.depths, training.with_design(depth_levels=None)
    (statistic,) = association(rank_scores(depths)[None], training)
    if statistic < chi_square_quantile(_DIFFERS, outcome.count - 1):
        return DepthRemedy()
    if statistic < _MOST_SHARE_BETWEEN * training.units.max() or not may_thin:
        count = min(max(len(depths) // _SAMPLES_PER_LEVEL, 2), _MOST_LEVELS)
        return DepthRemedy(levels=equal_levels(depths, count))
    by_class = (depths[members & (depths > 0)] for members in outcome.indicators)
    lows = [np.quantile(of_class, _SHALLOW_SHARE) for of_class in by_class if len(of_class)]
    return DepthRemedy(cap=max(int(min(lows)), 1))
