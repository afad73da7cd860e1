"""Bins merged into the few levels that a table of two features can afford, and tests of those."""

import math

import numpy as np

from bayestwostep.arrays import Codes, Floats, Ints
from bayestwostep.counting import pairs
from bayestwostep.counting.bins import bin_counts, cell_keys, recoded
from bayestwostep.counting.significance import chi_square_quantile
from bayestwostep.counting.strata import class_spans
from bayestwostep.data.dataset import Dataset
from bayestwostep.panels.binning.bins import Binned
from bayestwostep.panels.binning.contrasts import shares_up_to

_ERROR_RATE = 0.05  # that any pair passes by chance, which costs only time


def levels_of(binned: Binned, ordered: int, categorical: int) -> Ints:
    """The level of each bin, (features, bins), numbered from 0 without gaps.

    Neighbouring bins merge into at most `ordered` levels that are about equally full. Genotypes
    and categories stay apart, but for the rarest if there are more than `categorical`.
    """
    bins = binned.bins
    counts = bin_counts(cell_keys(binned.codes[:, binned.fitted_on], bins.width), bins.width)
    counts = counts[:, : bins.width]
    levels = _equally_full(counts, ordered)
    few = bins.counts <= ordered
    levels[few] = np.arange(bins.width)
    commonest_first = np.argsort(-counts[bins.categorical], axis=1, kind="stable")
    ranks = np.minimum(np.argsort(commonest_first, axis=1), categorical - 1)
    levels[bins.categorical] = ranks
    return np.where(bins.known, levels, 0)


def thirds_of(binned: Binned) -> Codes:
    """Each cell's level in the tests of pairs."""
    return recoded(binned.codes, levels_of(binned, pairs.LEVELS, pairs.LEVELS))


def _equally_full(counts: Floats, most: int) -> Ints:
    parts = np.minimum(shares_up_to(counts, 1 / 2) * most, most - 1).astype(int)
    starts_a_level = np.diff(parts, axis=1, prepend=parts[:, :1]) > 0
    levels: Ints = starts_a_level.cumsum(axis=1)
    return levels


def any_interact(markers: Binned, data: Dataset) -> bool:
    """Whether some two depend on each other differently in different classes."""
    if not data.outcome.class_names or len(markers) < 2:
        return False
    outcome = data.classes
    by_class = np.argsort(outcome.labels, kind="stable")
    labels = outcome.labels[by_class]
    codes = thirds_of(markers)[:, by_class]
    contrasts = pairs.level_contrasts(codes, labels, outcome.count)
    statistics = pairs.screen_pairs(contrasts, contrasts, class_spans(labels, outcome.count))
    error_rate = _ERROR_RATE / math.comb(len(markers), 2)
    threshold = chi_square_quantile(error_rate, pairs.freedom(outcome.count))
    return bool(np.triu(statistics, 1).max() > threshold)
