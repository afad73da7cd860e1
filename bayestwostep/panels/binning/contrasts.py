"""Bins as numbers, so that neighbouring bins share their evidence.

A contrast gives a score to each bin of one feature. An ordered feature has its normal scores, and a
second contrast if the classes differ more clearly in that: the distance from the middle or, for a
feature that is mostly at its floor, the normal scores of the rest. A feature with three or more
categories has a contrast for each, against the others. A feature with a step (see `steps.py`)
also has one for the side of it. A missing cell scores 0.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate
from statistics import NormalDist

import numpy as np

from bayestwostep.arrays import Bools, Floats, Index, Ints
from bayestwostep.counting.bins import bin_counts, cell_keys
from bayestwostep.counting.cuts import rough_scores
from bayestwostep.counting.significance import chi_square_quantile
from bayestwostep.data.association import association, association_of_samples
from bayestwostep.data.dataset import Dataset
from bayestwostep.panels.binning.bins import Binned
from bayestwostep.records import record

# For ranking, scores are whole multiples of this. Their sums are then exact in single
# precision, so that no order depends on where a feature lies in the table.
_GRAIN = 1 / 16
_SHARE_STEPS = 1024  # finer than the grain, out to the rarest bin that matters
_COLLINEAR = 0.02  # a direction that is this much weaker than the strongest is only the grain
_CATEGORY_GAP = 1.5  # about that between the normal scores of two bins
_SHARE_ACROSS_PATIENTS = 1 / 2  # of the evidence for a second contrast, the least that is of use
_SECOND_ERROR_RATE = 0.01  # that any feature of a table gets its second contrast by chance


@record
class Contrasts:
    owners: Ints  # (contrasts,) the feature's place in its `Binned`; never falling
    scores: Floats  # (contrasts, bins + 1), where the last is for a missing cell
    cells: Floats  # (contrasts, samples)

    def __getitem__(self, chosen: Index) -> "Contrasts":
        return Contrasts(self.owners[chosen], self.scores[chosen], self.cells[chosen])

    def best_of_each(self, values: Floats) -> Floats:
        """Each feature's greatest value, from values (any, contrasts)."""
        if self.owners[-1] + 1 == len(self.owners):
            return values
        starts = np.flatnonzero(np.diff(self.owners, prepend=-1))
        return np.maximum.reduceat(values, starts, axis=-1)


def contrasts_of(binned: Binned, data: Dataset) -> Contrasts:
    """At least one for each feature. They are fitted to the samples that set the bins."""
    keys, counts = _keys_and_counts(binned)
    return _with_further_contrasts(_ordered(keys, counts), keys, counts, binned, data)


def balanced_contrasts(binned: Binned, data: Dataset, weights: Floats) -> Contrasts:
    """The same, but with ranks among weighted samples: (samples,), or a row for each feature.

    If each class weighs the same, a marker that sets a rare class apart changes its sign where the
    classes meet.
    """
    keys, counts = _keys_and_counts(binned)
    scores = _normal_scores(_counts(keys, binned, weights * len(data)))
    ordered = Contrasts(np.arange(len(keys)), scores, scores.take(keys))
    return _with_further_contrasts(ordered, keys, counts, binned, data)


def _with_further_contrasts(
    ordered: Contrasts, keys: Ints, counts: Floats, binned: Binned, data: Dataset
) -> Contrasts:
    distances = _distances(ordered.scores, counts)
    second = Contrasts(ordered.owners, distances, distances.take(keys))

    has_three = binned.bins.counts > 2
    has_categories = data.features.nominal[binned.features] & has_three
    has_second = _tell_more(second.cells, ordered.cells, data, binned.fitted_on)
    has_second &= has_three & ~has_categories
    if not has_second.any() and not has_categories.any() and binned.steps is None:
        return ordered
    indicators = _of_indicators(binned, counts, has_categories)
    return _joined(ordered, ~has_categories, [second[has_second], indicators])


def rough_contrasts(values: Floats, cuts: Floats, data: Dataset, samples: Index) -> Contrasts:
    """The better of each numeric feature's two, for a screen. They have only cells."""
    cells = rough_scores(values, cuts)
    distances = np.abs(cells)
    if np.isnan(values.min()):
        is_missing = np.isnan(values)
        present = np.maximum((~is_missing).sum(axis=1, keepdims=True), 1)
        for scores in cells, distances:
            np.copyto(scores, _on_grain(scores.sum(axis=1)[:, None] / present), where=is_missing)
    are_bent = _tell_more(distances, cells, data, samples)
    cells[are_bent] = distances[are_bent]
    return Contrasts(np.arange(len(cells)), np.empty((len(cells), 0)), cells)


def cells_in_turn(parts: Sequence[Contrasts]) -> Contrasts:
    """Those of several runs of features as one. Only their cells are kept."""
    if len(parts) == 1:
        return parts[0]
    firsts = accumulate((part.owners[-1] + 1 for part in parts), initial=0)
    owners = np.concatenate([first + part.owners for first, part in zip(firsts, parts)])
    return Contrasts(owners, np.empty((len(owners), 0)), np.vstack([own.cells for own in parts]))


def level_scores(counts: Floats) -> tuple[Floats, Floats]:
    """The first and second contrasts' scores, from counts (features, levels)."""
    then_missing = np.vstack([counts.T, np.zeros_like(counts[:, 0])]).T
    first = _on_grain(_normal_scores(then_missing))
    return first[:, :-1], _distances(first, then_missing)[:, :-1]


def beyond(contrasts: Contrasts, basis: Floats | None, fitted_on: Index) -> Contrasts:
    """What is left of the cells once some others, (rows, samples), have explained what they can."""
    if basis is None:
        return contrasts
    weights = contrasts.cells[:, fitted_on] @ np.linalg.pinv(basis[:, fitted_on], _COLLINEAR)
    return replace(contrasts, cells=_on_grain(contrasts.cells - weights @ basis))


def normal_scores(binned: Binned) -> Contrasts:
    """Just the first kind, for every feature."""
    return _ordered(*_keys_and_counts(binned))


def _keys_and_counts(binned: Binned) -> tuple[Ints, Floats]:
    keys = cell_keys(binned.codes, binned.bins.width)
    return keys, _counts(keys[:, binned.fitted_on], binned)


def _counts(keys: Ints, binned: Binned, weights: Floats | None = None) -> Floats:
    """Even bins count as equally full, or a tie such as a cohort's zeros would shift the scores."""
    # Numpy is several times as fast along the many features as along the few bins.
    counts = np.asfortranarray(bin_counts(keys, binned.bins.width, weights))
    if binned.even.any():
        counts[binned.even, :-1] = binned.bins.known[binned.even]
    return counts


def _ordered(keys: Ints, counts: Floats) -> Contrasts:
    scores = _on_grain(_normal_scores(counts))
    return Contrasts(np.arange(len(keys)), scores, scores.take(keys))


def _normal_scores(counts: Floats) -> Floats:
    """The mean of a standard normal between the shares of the samples at a bin's two edges.

    It is (phi(lower) - phi(upper)) / share, so the scores of a feature average 0.
    """
    upper = np.rint(shares_up_to(counts, 1).T * _SHARE_STEPS)
    lower = np.zeros_like(upper)
    lower[1:] = np.minimum(upper[:-1], _SHARE_STEPS - 1)
    upper = np.maximum(upper, lower + 1)
    densities = _normal_densities()
    scores: Floats = densities.take(lower.astype(np.intp)) - densities.take(upper.astype(np.intp))
    scores *= _SHARE_STEPS / (upper - lower)
    scores[-1] = 0
    return scores.T


def is_mostly_at_floor(counts: Floats) -> Bools:
    """Like a count that is mostly zero. From (features, bins)."""
    return np.asarray(counts[:, 0] > np.einsum("fb->f", counts) / 2)


def _distances(scores: Floats, counts: Floats) -> Floats:
    """From the middle; or above a floor that holds most samples, the rest's own normal scores."""
    distances = _centred(np.abs(scores), counts)
    at_floor = is_mostly_at_floor(counts)
    if at_floor.any():
        above_floor = np.arange(counts.shape[1]) > 0
        distances[at_floor] = (
            _on_grain(_normal_scores(counts[at_floor] * above_floor)) * above_floor
        )
    return distances


def shares_up_to(counts: Floats, part: float) -> Floats:
    """The share of the samples in lower bins and this part of each bin, from (features, bins)."""
    # Summing by a matrix product is several times quicker than cumsum along so short an axis.
    below = np.tri(counts.shape[1], dtype=counts.dtype) @ counts.T
    shares: Floats = (below - (1 - part) * counts.T) / np.maximum(below[-1], 1)
    return shares.T


@cache
def _normal_densities() -> Floats:
    """phi at the quantile of each step from 0 to 1."""
    normal = NormalDist()
    inner = (normal.pdf(normal.inv_cdf(step / _SHARE_STEPS)) for step in range(1, _SHARE_STEPS))
    return np.array([0, *inner, 0], np.float32)


def _on_grain(values: Floats) -> Floats:
    rounded: Floats = np.rint(values / _GRAIN) * _GRAIN
    return rounded


def _centred(scores: Floats, counts: Floats) -> Floats:
    """With a mean near 0, which is then what a missing cell is taken for."""
    totals = np.maximum(np.einsum("fb->f", counts), 1)
    centred: Floats = scores - _on_grain(np.einsum("fb,fb->f", scores, counts) / totals)[:, None]
    centred[:, -1] = 0
    return centred


def second_threshold(data: Dataset) -> float:
    """The chi-squared that a second contrast must pass."""
    return chi_square_quantile(_SECOND_ERROR_RATE / len(data.features), data.outcome.freedom)


def _tell_more(second: Floats, first: Floats, data: Dataset, samples: Index) -> Bools:
    """Whether the classes differ in each, allowing for all the features, and more than in `first`.

    A strong plain shift also moves the distances, which would then add only noise. A difference
    that shows only within patients is of no use in predicting one sample, and is not tested.
    """
    threshold, statistics = (
        second_threshold(data),
        association_of_samples(second[:, samples], data, samples),
    )
    if data.design.groups is not None:
        is_tested = statistics > _SHARE_ACROSS_PATIENTS * threshold
        statistics[~is_tested] = 0
        if is_tested.any():
            statistics[is_tested] = association(second[is_tested][:, samples], data, samples)
    passing = statistics > threshold
    if passing.any():
        of_first = association(first[passing][:, samples], data, samples)
        passing[passing] = statistics[passing] > of_first
    return passing


def _of_indicators(binned: Binned, counts: Floats, has_categories: Bools) -> Contrasts:
    """Of each category, and of the upper side of each step."""
    owners, levels = np.nonzero(binned.bins.known & has_categories[:, None])
    bins = np.arange(counts.shape[1])
    indicators = bins == levels[:, None]
    if binned.steps is not None:
        stepped = np.flatnonzero(binned.steps)
        owners = np.concatenate([owners, stepped])
        indicators = np.vstack([indicators, bins >= binned.steps[stepped, None]])
    scores = _centred(indicators * np.float32(_CATEGORY_GAP), counts[owners])
    return Contrasts(
        owners, scores, scores.take(cell_keys(binned.codes[owners], binned.bins.width))
    )


def _joined(ordered: Contrasts, kept: Bools, further: list[Contrasts]) -> Contrasts:
    """In order of their owners. The many cells of `ordered` are copied only once."""
    owners = np.concatenate([ordered.owners[kept], *(part.owners for part in further)])
    order = np.argsort(owners, kind="stable")
    joined = ordered[owners[order]]
    further_rows = np.argsort(order)[np.count_nonzero(kept) :]
    joined.scores[further_rows] = np.concatenate([part.scores for part in further])
    joined.cells[further_rows] = np.concatenate([part.cells for part in further])
    return joined
