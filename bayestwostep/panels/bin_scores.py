"""A number for each bin, so that neighbouring bins share their evidence."""

from functools import cache
from statistics import NormalDist

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.counting.bins import cell_keys
from bayestwostep.data.dataset import Dataset
from bayestwostep.panels.binning import Binned

# Scores are whole multiples of 1/UNIT. Their sums are then exact, so that no ranking depends
# on where a feature lies in the table.
UNIT = 16
_GRID = 1024
FOLD_RATIO = 3  # how many times better than the straight scores the bent ones must separate


@cache
def _normal_scores() -> Floats:
    """Whole-number quantiles of the normal distribution, for shares 0 to 1 in _GRID steps."""
    shares = np.clip(np.arange(_GRID + 1), 1, _GRID - 1) / _GRID
    quantiles = np.array(list(map(NormalDist().inv_cdf, shares.tolist())))
    scores: Floats = np.rint(quantiles * UNIT).astype(np.float32)
    return scores


def bin_scores(binned: Binned, data: Dataset) -> tuple[Floats, Floats]:
    """Centred scores of the bins, (features, bins), and of each cell, (features, samples).

    A bin's score is the normal quantile of its middle rank. A missing cell scores 0, which
    adds nothing to any sum. A feature whose classes differ in the extremes against the middle,
    beyond what chance gives among all features, is scored by its distance from the middle.
    """
    count, levels = binned.bins.known.shape
    fitted_on = binned.fitted_on
    keys, labels = cell_keys(binned.codes, levels), data.outcome.labels[fitted_on]
    sizes, cells = np.bincount(labels), count * (levels + 1)
    flat = np.bincount((keys[:, fitted_on] + labels * cells).ravel(), minlength=len(sizes) * cells)
    by_class = flat.reshape(len(sizes), count, levels + 1).astype(np.float32)
    counts = by_class.sum(0)
    counts[:, levels] = 0
    below = counts @ (np.tri(levels + 1, dtype=np.float32) - np.eye(levels + 1, dtype="f4") / 2).T
    present = np.maximum(below[:, -1:], 1)
    table = _normal_scores().take(np.rint(below * (_GRID / present)).astype(np.intp))
    table = _centred(table, counts, present)
    bend = _bend(table, counts, present)
    straight, bent = (_chi_square(scores, by_class, counts, sizes) for scores in (table, bend))
    freedom, surprise = data.outcome.count - 1, np.log(100 * len(data.features))
    by_chance = freedom + 2 * np.sqrt((freedom - 1) * surprise) + 2 * surprise
    folded = bent > np.maximum(by_chance, FOLD_RATIO * straight)
    table[folded] = bend[folded]
    return table[:, :levels], table.take(keys)


def _dot(one: Floats, two: Floats, counts: Floats) -> Floats:
    return np.asarray(np.einsum("fb,fb,fb->f", one, two, counts)[:, None])


def _centred(table: Floats, counts: Floats, present: Floats) -> Floats:
    table = table - np.rint(np.einsum("fb,fb->f", table, counts)[:, None] / present)
    table[:, -1] = 0
    return np.asarray(table)


def _bend(table: Floats, counts: Floats, present: Floats) -> Floats:
    """The distance from the middle, less the part of it that is linear, at the table's scale."""
    distance, squares = _centred(np.abs(table), counts, present), _dot(table, table, counts)
    bend = distance - table * (_dot(distance, table, counts) / np.maximum(squares, 1))
    return np.asarray(np.rint(bend * np.sqrt(squares / (_dot(bend, bend, counts) + present))))


def _chi_square(table: Floats, by_class: Floats, counts: Floats, sizes: Ints) -> Floats:
    """How far the classes' mean scores differ: chi-squared with classes - 1 degrees, by chance."""
    between = np.einsum("fb,cfb->cf", table, by_class) ** 2 / np.maximum(sizes, 1)[:, None]
    return np.asarray(
        between.sum(0) * sizes.sum() / np.maximum(_dot(table, table, counts)[:, 0], 1)
    )


def contrasts(binned: Binned, data: Dataset) -> tuple[Floats, Ints]:
    """Rows of cell scores, (rows, samples), and the feature of each row, as a position in `binned`.

    An ordered feature has one row. A nominal one has a row for each category against the rest.
    """
    cells, owners = bin_scores(binned, data)[1], np.arange(len(binned.codes))
    expanded = data.features.nominal[binned.features] & (binned.bins.known.sum(1) > 2)
    if not expanded.any():
        return cells, owners
    fitted_on = binned.fitted_on
    feature, level = np.nonzero(binned.bins.known & expanded[:, None])
    codes = binned.codes[feature]
    present = codes < binned.bins.known.shape[1]
    chosen = (codes == level[:, None]) * np.float32(1.5 * UNIT)
    mean = chosen[:, fitted_on].sum(1) / np.maximum(present[:, fitted_on].sum(1), 1)
    indicators = (chosen - np.rint(mean[:, None]).astype(np.float32)) * present
    return np.concatenate([cells[~expanded], indicators]), np.r_[owners[~expanded], feature]
