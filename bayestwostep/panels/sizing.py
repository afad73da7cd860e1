"""The default's third step. Each inner fold ranks afresh, so that its predictions can choose the
size and the share of the hidden parents, and calibrate."""

import math
from typing import TYPE_CHECKING

import numpy as np

from bayestwostep.arrays import EVERY, Bools, Floats, Ints
from bayestwostep.counting.strata import chance_accuracy
from bayestwostep.data.dataset import Dataset
from bayestwostep.panels.calibration import CLEAR_DIFFERENCE, HeldOut, softmax
from bayestwostep.panels.choice import Choice, Curve, InnerFold, inner_scores
from bayestwostep.panels.folds import inner_trainings
from bayestwostep.panels.ranking import Candidates
from bayestwostep.tasks.runner import Runner

if TYPE_CHECKING:
    from bayestwostep.panels.procedure import Procedure

INNER_FOLDS = 5
ENOUGH_HELD_OUT = 10_000  # samples, which give an accuracy to within half a point
# The accuracy that a marker must add, over the root of the number of samples: 20 more markers must
# add one standard error, which is at most 0.5 / sqrt(N).
MARKER_PRICE = 0.025
FALSE_DISCOVERY_RATE = 0.2  # as lenient as for a screen: a false marker costs less than a lost one
# Calibrated scores are doubled, which makes the true class's probability a smooth count of right
# calls: 0.94 where the class had 0.8.
_SHARPENING = 2
# Standard errors above chance. The best of a dozen sizes needs three; a panel whose first marker
# is significant by itself needs only the usual one-sided 5%.
_ABOVE_CHANCE, _ABOVE_CHANCE_WITH_A_MARKER = 3, 1.645
_SIGNIFICANT = 0.05


def candidate_sizes(most: int) -> Ints:
    """1, 2 ... 10, 13, 16, 20, 25, 32, 40...: finer steps would be lost in the noise."""
    three_per_doubling = 10 * 2 ** (np.arange(-10, 18) / 3)
    sizes = np.rint(three_per_doubling).astype(int)
    return np.unique(np.append(sizes[sizes < most], most))


def cross_validate(procedure: "Procedure", data: Dataset, runner: Runner) -> Choice:
    folds_needed = math.ceil(ENOUGH_HELD_OUT * INNER_FOLDS / len(data))
    trainings = inner_trainings(data, INNER_FOLDS)[:folds_needed]
    candidates, *inner = _candidates(procedure, data, trainings, runner)
    largest = min(procedure.size or len(candidates.order), len(candidates.order))
    if not len(trainings):
        return Choice(candidates, largest, procedure.learner)
    is_fixed = procedure.size is not None or bool(procedure.features)
    sizes = np.array([largest]) if is_fixed else candidate_sizes(largest)
    folds = _folds(procedure, data, trainings, [fold.order[:largest] for fold in inner])
    by_variant, held_out = inner_scores(procedure.learner, data, folds, sizes)

    slopes = held_out.likeliest_slopes(by_variant)[..., None, None]
    credits = held_out.of_true_class(softmax(_SHARPENING * slopes * by_variant))
    variants = [_best_variant(of_size, held_out) for of_size in credits.swapaxes(0, 1)]
    each_size = variants, np.arange(len(sizes))
    scores, credits = by_variant[each_size], credits[each_size]
    supported = _supported_markers(candidates)
    best = _best_size(credits, sizes, supported, held_out)
    is_at_limit = sizes[best] == procedure.ranker.top and largest < len(data.features)
    return Choice(
        candidates,
        int(sizes[best]),
        procedure.learner.variants[variants[best]],
        Curve.of(scores, held_out, sizes),
        held_out.calibrated_slope(scores[best]),
        _beats_chance(scores[best], held_out, candidates),
        still_climbing=is_at_limit and _is_climbing(credits, sizes, held_out),
    )


def _is_climbing(credits: Floats, sizes: Ints, held_out: HeldOut) -> bool:
    """Whether the largest size is clearly better than half of it."""
    halves = np.flatnonzero(sizes <= sizes[-1] / 2)
    return len(halves) > 0 and _is_clearly_better(credits[-1], credits[halves[-1]], held_out)


def _is_clearly_better(credits: Floats, other: Floats, held_out: HeldOut) -> bool:
    gains = credits - other
    return bool(held_out.mean(gains) > CLEAR_DIFFERENCE * held_out.standard_error(gains))


def _best_variant(credits: Floats, held_out: HeldOut) -> int:
    """The first, which is the simplest, unless the best is clearly better."""
    best = int(held_out.mean(credits).argmax())
    return best if _is_clearly_better(credits[best], credits[0], held_out) else 0


def _supported_markers(candidates: Candidates) -> int:
    """How many candidates lead the order that are each significant by themselves."""
    if candidates.q_values is None:
        return 0
    return int(np.logical_and.accumulate(candidates.q_values < FALSE_DISCOVERY_RATE).sum())


def _best_size(credits: Floats, sizes: Ints, supported: int, held_out: HeldOut) -> int:
    """Its place in `sizes`. Supported markers are given up only for a clear gain."""
    net = credits - MARKER_PRICE / math.sqrt(len(held_out.labels)) * sizes[:, None]
    best = int(held_out.mean(net).round(9).argmax())
    if supported <= sizes[best]:
        return best
    of_supported = int(np.searchsorted(sizes, supported, side="right")) - 1
    return best if _is_clearly_better(net[best], net[of_supported], held_out) else of_supported


def _beats_chance(scores: Floats, held_out: HeldOut, candidates: Candidates) -> bool:
    chance = chance_accuracy(held_out.labels, held_out.batches)
    unit_weights = np.bincount(held_out.units * len(scores) + held_out.labels, held_out.weights)
    by_chance = math.sqrt(chance * (1 - chance)) * float(np.linalg.norm(unit_weights))
    has_marker = candidates.q_values is not None and candidates.q_values[0] < _SIGNIFICANT
    needed = _ABOVE_CHANCE_WITH_A_MARKER if has_marker else _ABOVE_CHANCE
    return bool(held_out.mean(held_out.are_right(scores)) - chance > needed * by_chance)


def _candidates(
    procedure: "Procedure", data: Dataset, trainings: Bools, runner: Runner
) -> list[Candidates]:
    """From all the samples, and then from each inner fold."""
    sets = np.vstack([np.ones(len(data), bool), trainings])
    if not procedure.binning.uses_labels:  # then the folds can share their cuts
        return procedure.candidates(data, sets, EVERY, runner)
    return [procedure.candidates(data, one[None], one, runner)[0] for one in sets]


def _folds(
    procedure: "Procedure", data: Dataset, trainings: Bools, orders: list[Ints]
) -> list[InnerFold]:
    binning = procedure.binning
    if binning.uses_labels:
        binned = [binning.apply(data, *fold).without_gaps() for fold in zip(orders, trainings)]
    else:
        features = np.unique(np.concatenate(orders))
        shared = binning.apply(data, features).without_gaps()
        binned = [shared[np.searchsorted(features, order)] for order in orders]
    return [
        InnerFold(candidates, training, _tested(data, training))
        for candidates, training in zip(binned, trainings)
    ]


def _tested(data: Dataset, training: Bools) -> Ints:
    """The held-out samples; of a very large class, enough of them, evenly spread."""
    tested = []
    for members in data.outcome.indicators:
        held_out = np.flatnonzero(members & ~training)
        tested.append(held_out[:: max(1, len(held_out) * data.outcome.count // ENOUGH_HELD_OUT)])
    return np.concatenate(tested)
