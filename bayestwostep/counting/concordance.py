"""How well scores order a graded outcome, among the samples of each stratum.

Each figure comes with its influence: what each sample adds to its error, to first order. The sum
of their squares is its variance.
"""

from typing import NamedTuple

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.counting.responses import standardised
from bayestwostep.counting.strata import members_of
from bayestwostep.data.outcome import Continuous, Survival


class Figure(NamedTuple):
    value: float  # NaN if the samples cannot give it
    influence: Floats  # (samples,)


def ratio_of_pairs(right: Floats, compared: Floats) -> Figure:
    """From the weight of the pairs that each sample is in, and of those in the right order."""
    pairs = compared.sum() / 2
    if not pairs:
        return Figure(np.nan, np.zeros(len(right)))
    value = right.sum() / compared.sum()
    return Figure(float(value), (right - value * compared) / pairs)


def agreement(outcome: Continuous | Survival, scores: Floats, strata: Ints | None) -> Figure:
    if isinstance(outcome, Survival):
        return concordance(outcome, scores, strata)
    return spearman(outcome.values, scores, strata)


def spearman(values: Floats, scores: Floats, strata: Ints | None) -> Figure:
    """Ranks are taken within each stratum, as shares of it. Constant scores give 0."""
    ranks = np.empty((2, len(values)))
    for members in members_of(strata, len(values)):
        for row, column in zip(ranks, (values, scores)):
            _, places, sizes = np.unique(column[members], return_inverse=True, return_counts=True)
            row[members] = (sizes.cumsum() - sizes / 2)[places] / len(members)
    first, second = standardised(ranks, None)
    value = float(first @ second / len(values)) if first.any() else np.nan
    influence = first * second - np.nan_to_num(value) * (first**2 + second**2) / 2
    return Figure(value, influence / len(values))


def concordance(outcome: Survival, risks: Floats, strata: Ints | None) -> Figure:
    """Harrell's: of the pairs in which one has its event first, the share where its risk is higher.

    Tied risks count half. Two events at one time are no pair; censoring at that time comes later.
    """
    right, compared = np.zeros((2, len(risks)))
    for members in members_of(strata, len(risks)):
        events, everyone = outcome.events[members], np.ones(len(members), bool)
        places = np.unique(outcome.codes[members], return_inverse=True)[1]
        levels = np.unique(risks[members], return_inverse=True)[1]
        as_first = _later_and_lower(places, levels, everyone) * events
        as_second = _later_and_lower(places.max() - places, levels.max() - levels, events)
        compared[members], right[members] = as_first + as_second
    return ratio_of_pairs(right, compared)


def _later_and_lower(places: Ints, levels: Ints, counted: Bools) -> Floats:
    """For each sample: the counted ones at a later place, and those of them at a lower level.

    Every pair of places first differs in one bit. So one sort for each bit finds them all.
    """
    found, span = np.zeros((2, len(places))), int(levels.max()) + 1
    for bit in range(int(places.max()).bit_length()):
        starts, is_later = (places >> bit + 1) * span, (places >> bit & 1).astype(bool)
        keys = np.sort((starts + levels)[is_later & counted])
        start, own = starts[~is_later], levels[~is_later]
        first, lower, not_higher, last = np.searchsorted(
            keys, [start, start + own, start + own + 1, start + span]
        )
        found[:, ~is_later] += last - first, (lower + not_higher) / 2 - first
    return found


def weighted_auc(scores: Floats, cases: Floats, controls: Floats, strata: Ints | None) -> Figure:
    """`cases` and `controls` are each sample's weight as such."""
    right, compared = np.zeros((2, len(scores)))
    for members in members_of(strata, len(scores)):
        levels = np.unique(scores[members], return_inverse=True)[1]
        own_cases, own_controls = cases[members], controls[members]
        of_cases, of_controls = (np.bincount(levels, own) for own in (own_cases, own_controls))
        controls_below = (of_controls.cumsum() - of_controls / 2)[levels]
        cases_above = of_cases.sum() - (of_cases.cumsum() - of_cases / 2)[levels]
        right[members] = own_cases * controls_below + own_controls * cases_above
        compared[members] = own_cases * of_controls.sum() + own_controls * of_cases.sum()
    return ratio_of_pairs(right, compared)
