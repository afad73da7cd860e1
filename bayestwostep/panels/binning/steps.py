"""A marker that sets classes apart almost without error is cut where they part.

Equally full bins miss that place if a class is rarer than a bin, and normal scores put the samples
on its two sides next to each other. So where a bin would hide the class, or the values have a gap,
the marker gets a step: a cut there, and a contrast for the side.
"""

import math
from dataclasses import replace

import numpy as np

from bayestwostep.arrays import MISSING, Bools, Floats
from bayestwostep.counting.bins import class_counts
from bayestwostep.counting.cuts import cleanest_cuts
from bayestwostep.data.dataset import Dataset
from bayestwostep.panels.binning.bins import Binned, Binning

# Of the variance of the side, the share that classes must explain. One stray sample beside five
# cases leaves more, and where classes overlap further, a graded score is the better model.
_CLEAN = 0.8
_ERROR_RATE = 0.05  # that any feature of a table sets so few samples apart by chance


def with_steps(binned: Binned, binning: Binning, data: Dataset, training: Bools) -> Binned:
    """The nearest cut moves to each step. `training` is (features, samples): whose labels count."""
    if binning.method != "quantile" or not data.outcome.class_names:
        return binned
    bins, labels, classes = binned.bins, data.classes.labels, data.classes.count
    counts = class_counts(np.where(training, binned.codes, MISSING), bins.width, labels, classes)
    # A cohort's own quantiles would put the step at the prevalence of the training set.
    is_movable = ~bins.categorical & ~binned.even & (bins.counts > 2)
    rows = np.flatnonzero(is_movable & _may_be_clean(counts))
    if not len(rows):
        return binned
    values = binning.values(data, binned.features[rows])
    trained = np.where(training[rows], values, np.nan)
    places, explained = cleanest_cuts(trained, labels)
    is_step = explained >= _CLEAN
    for row in np.flatnonzero(is_step).tolist():
        own = trained[row]
        few, many = sorted((own[own <= places[row]], own[own > places[row]]), key=len)
        is_step[row] = _is_beyond_chance(len(few), len(many), len(data.features)) and (
            len(few) * binning.bins < len(few) + len(many) or _have_gap(few, many)
        )
    if not is_step.any():
        return binned
    rows, places = rows[is_step], places[is_step]

    cuts, codes, steps = bins.cuts.copy(), binned.codes.copy(), np.zeros(len(binned), int)
    with np.errstate(invalid="ignore", over="ignore"):  # of infinite cuts
        distances = np.nan_to_num(np.abs(cuts[rows] - places[:, None]))
    nearest = distances.argmin(axis=1)
    cuts[rows, nearest], steps[rows] = places, nearest + 1
    bins = replace(bins, cuts=cuts)
    codes[rows] = bins[rows].assign(values[is_step])
    return replace(binned, bins=bins, codes=codes, steps=steps)


def _may_be_clean(counts: Floats) -> Bools:
    """Which spares sorting most markers. From N(bin, class), (features, bins, classes).

    Two bounds hold for a cut anywhere in a bin. It explains no more than the greatest share of a
    class on either side. And it leaves at least sum_c L_c R_c / N_c, for those left and right of
    the bin, of a sum of squares that is at most N / 4, and L R / N with the bin on both sides.
    """
    up_to = counts.cumsum(axis=1)
    sizes, after = np.maximum(up_to[:, -1:], 1), up_to[:, -1:] - up_to
    from_on, total = after + counts, np.maximum(up_to[:, -1:].sum(axis=2), 1)
    has_classes = np.minimum((up_to / sizes).max(axis=2), (from_on / sizes).max(axis=2)) >= _CLEAN
    most = np.minimum(total / 4, up_to.sum(axis=2) * from_on.sum(axis=2) / total)
    left = ((up_to - counts) * after / sizes).sum(axis=2)
    return np.asarray((has_classes & (left <= (1 - _CLEAN) * most)).any(axis=1))


def _is_beyond_chance(few: int, many: int, features: int) -> bool:
    """Noise puts k given samples of N at one end or the other with probability 2 / C(N, k)."""
    log_ways = math.lgamma(few + many + 1) - math.lgamma(few + 1) - math.lgamma(many + 1)
    return log_ways > math.log(2 * features / _ERROR_RATE)


def _have_gap(few: Floats, many: Floats) -> bool:
    """Wider than the standard deviation of the many. Classes that only touch will overlap in new
    samples, where a step would be too sure of itself."""
    with np.errstate(invalid="ignore", over="ignore"):  # infinite values have no deviation
        gap = max(few.min() - many.max(), many.min() - few.max())
        return bool(gap > many.std(dtype=float))
