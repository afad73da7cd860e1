"""The default's third step. Each inner fold ranks afresh, so that its predictions can choose the
size and the share of the hidden parents, and calibrate."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bayestwostep.arrays import EVERY, Bools, Floats, Ints
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.outcome import Classes, Continuous
from bayestwostep.errors import DataError, option
from bayestwostep.panels.calibration import CLEAR_DIFFERENCE, Judge
from bayestwostep.panels.choice import Choice, Curve, GradedHeldOut, InnerFolds, inner_scores
from bayestwostep.panels.folds import inner_trainings
from bayestwostep.panels.forecasts import calibrated_scale
from bayestwostep.panels.ranking import Candidates
from bayestwostep.tasks.runner import Runner

if TYPE_CHECKING:
    from bayestwostep.panels.procedure import Procedure

INNER_FOLDS = 5
ENOUGH_HELD_OUT = 10_000  # samples, which give an accuracy to within half a point
# The accuracy that a marker must add, over the root of the number of samples: 20 more markers must
# add one standard error, which is at most 0.5 / sqrt(N).
MARKER_PRICE = 0.025
# A number says far more of a sample than a class or a censored time, so small gains in it are real.
_CONTINUOUS_PRICE = MARKER_PRICE / 5
FALSE_DISCOVERY_RATE = 0.2  # as lenient as for a screen: a false marker costs less than a lost one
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
        return _untuned(Choice(candidates, largest, procedure.learner), procedure, data)
    sizes = np.array([largest])
    if procedure.size is None and procedure.features is None:
        sizes = candidate_sizes(largest)
        if data.features.covariate_count:  # which may do as well alone
            sizes = np.append(0, sizes)
        sizes = np.unique(np.maximum(sizes, candidates.included))
    orders = [np.concatenate([data.features.covariates, fold.order[:largest]]) for fold in inner]
    folds = _folds(procedure, data, trainings, orders)
    by_variant, held_out = inner_scores(procedure.learner, data, folds, sizes)

    credits = held_out.credits(by_variant)
    variants = [_best_variant(of_size, held_out) for of_size in credits.swapaxes(0, 1)]
    each_size = variants, np.arange(len(sizes))
    scores, credits = by_variant[each_size], credits[each_size]
    price = _CONTINUOUS_PRICE if isinstance(data.outcome, Continuous) else MARKER_PRICE
    net = credits - price / math.sqrt(len(held_out.units)) * sizes[:, None]
    best = _best_size(net, sizes, _supported_markers(candidates), held_out)
    is_at_limit = sizes[best] == procedure.ranker.top and largest < len(data.features)
    choice = Choice(
        candidates,
        int(sizes[best]),
        procedure.learner.variants[variants[best]],
        Curve(sizes, held_out.figures(scores)),
        _beats_chance(scores[best], held_out, candidates),
        still_climbing=is_at_limit and _is_climbing(credits, sizes, held_out),
    )
    if isinstance(held_out, GradedHeldOut):
        slope, scale = calibrated_scale(held_out.outcome, scores[best, 0], held_out.batches)
        return replace(choice, slope=slope, scale=scale)
    point = procedure.operating_point
    threshold = point.threshold(scores[best], held_out) if point else None
    return replace(choice, slope=held_out.calibrated_slope(scores[best]), threshold=threshold)


def _untuned(choice: Choice, procedure: "Procedure", data: Dataset) -> Choice:
    if point := procedure.operating_point:
        raise DataError(
            f"{data.name}: too few samples for the inner folds of {option(point.rate)}."
        )
    if isinstance(data.outcome, Classes):
        return choice
    slope, scale = calibrated_scale(data.outcome, np.zeros(len(data)), None)
    return replace(choice, slope=slope, scale=scale)


def _is_climbing(credits: Floats, sizes: Ints, held_out: Judge) -> bool:
    """Whether the largest size is clearly better than half of it."""
    halves = np.flatnonzero(sizes <= sizes[-1] / 2)
    return len(halves) > 0 and _is_clearly_better(credits[-1], credits[halves[-1]], held_out)


def _is_clearly_better(credits: Floats, other: Floats, held_out: Judge) -> bool:
    gains = credits - other
    return bool(held_out.mean(gains) > CLEAR_DIFFERENCE * held_out.standard_error(gains))


def _best_variant(credits: Floats, held_out: Judge) -> int:
    """The first, which is the simplest, unless the best is clearly better."""
    best = int(held_out.mean(credits).argmax())
    return best if best and _is_clearly_better(credits[best], credits[0], held_out) else 0


def _supported_markers(candidates: Candidates) -> int:
    """How many candidates lead the order that are each significant by themselves."""
    if candidates.q_values is None:
        return 0
    are_significant = candidates.q_values[candidates.included :] < FALSE_DISCOVERY_RATE
    return candidates.included + int(np.logical_and.accumulate(are_significant).sum())


def _best_size(net: Floats, sizes: Ints, supported: int, held_out: Judge) -> int:
    """Its place in `sizes`. Supported markers stay unless they cost a standard error.

    Without any, it takes a clear gain to add markers to covariates.
    """
    best = int(held_out.mean(net).round(9).argmax())
    if not supported and sizes[0] == 0:
        return best if _is_clearly_better(net[best], net[0], held_out) else 0
    largest_supported = int(np.searchsorted(sizes, supported, side="right")) - 1
    for place in range(largest_supported, best, -1):
        losses = net[best] - net[place]
        if held_out.mean(losses) <= held_out.standard_error(losses):
            return place
    return best


def _beats_chance(scores: Floats, held_out: Judge, candidates: Candidates) -> bool:
    rates = candidates.q_values
    has_marker = rates is not None and (rates[candidates.included :][:1] < _SIGNIFICANT).any()
    needed = _ABOVE_CHANCE_WITH_A_MARKER if has_marker else _ABOVE_CHANCE
    return held_out.errors_above_chance(scores) > needed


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
) -> list[InnerFolds]:
    binning, lengths = procedure.binning, np.array(list(map(len, orders)))
    tested = [_tested(data, training) for training in trainings]
    if binning.uses_labels:
        return [
            InnerFolds(
                binning.apply(data, order, trainings[i]).without_gaps(),
                lengths[[i]],
                trainings[[i]],
                [tested[i]],
            )
            for i, order in enumerate(orders)
        ]
    features, places = np.unique(np.concatenate(orders), return_inverse=True)
    return [
        InnerFolds(binning.apply(data, features).without_gaps()[places], lengths, trainings, tested)
    ]


def _tested(data: Dataset, training: Bools) -> Ints:
    """The held-out samples; of a very large class, enough of them, evenly spread."""
    tested = []
    for members in data.outcome.indicators:
        held_out = np.flatnonzero(members & ~training)
        tested.append(held_out[:: max(1, len(held_out) * data.outcome.count // ENOUGH_HELD_OUT)])
    return np.concatenate(tested)
