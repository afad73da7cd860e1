"""Rough normal scores, from a few comparisons of each cell and no sort of the whole table."""

from functools import cache

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.counting.bins import MANY_SAMPLES
from bayestwostep.counting.cuts import even_values
from bayestwostep.counting.scales import rank_scores

_GRAIN = 1 / 32  # which lets a score fit in a byte, and makes its sums exact
_SAMPLES_PER_BIN = 6  # that set the cuts; the error in these costs a few per cent of the power


def rough_cuts(values: Floats, bins: int) -> Floats:
    """Quantiles of a few evenly spread samples: (features, bins - 1), from (features, samples)."""
    samples = values.shape[1]
    count = min(samples, _SAMPLES_PER_BIN * bins)
    return even_values(values.take(np.arange(count) * samples // count, axis=1), bins)


def rough_scores(values: Floats, cuts: Floats) -> Floats:
    """sum_k sign(value - cut_k) step_k / 2 for each cell, and 0 for a missing one.

    step_k is the gap between the normal scores of the bins around cut k. So a value that ties with
    cuts gets the middle of the scores on either side.
    """
    if values.shape[1] >= MANY_SAMPLES:
        return _signed_steps(values, cuts.T[:, :, None])
    return _signed_steps(np.ascontiguousarray(values.T), np.ascontiguousarray(cuts.T)).T


def _signed_steps(values: Floats, cut_by_cut: Floats) -> Floats:
    totals = np.zeros(values.shape, np.int8)
    for cut, half_step in zip(cut_by_cut, _half_steps(len(cut_by_cut) + 1)):
        signs = (values > cut).view(np.int8)
        signs -= (values < cut).view(np.int8)
        signs *= half_step
        totals += signs
    scores = totals.astype(np.float32)
    scores *= _GRAIN
    return scores


@cache
def _half_steps(bins: int) -> Ints:
    """In grains."""
    halves = np.rint(rank_scores(np.arange(bins, dtype=float)) / _GRAIN / 2)
    return np.diff(halves).astype(np.int8)
