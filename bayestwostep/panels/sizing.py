"""Step three: how many of the ranked candidates to keep, by inner cross-validation."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bayestwostep.arrays import EVERY, Bools, Floats, Ints
from bayestwostep.data.dataset import Dataset
from bayestwostep.panels.binning import Binned
from bayestwostep.panels.calibration import balanced_mean, fit_slopes
from bayestwostep.panels.folds import inner_trainings
from bayestwostep.panels.prediction import calls_of
from bayestwostep.tasks.runner import Runner

if TYPE_CHECKING:
    from bayestwostep.panels.procedure import Procedure

INNER_FOLDS = 5
PAPER_FOLDS = 10
ENOUGH_HELD_OUT = 10_000  # samples, past which more inner folds tell nothing new
MARKER_PRICE = 0.0007  # the accuracy that one more marker must add
USUAL_SIZE = 20


@dataclass(frozen=True)
class Curve:
    """Inner cross-validation by panel size. It chose the size, so its best point is optimistic."""

    sizes: Ints
    accuracy: Floats
    balanced_accuracy: Floats

    @staticmethod
    def of(scores: Floats, labels: Ints, sizes: Ints) -> "Curve":
        right = calls_of(scores) == labels
        return Curve(sizes, right.mean(axis=1), balanced_mean(right, labels))


@dataclass(frozen=True)
class Choice:
    order: Ints  # the candidates, best first
    size: int
    slope: float = 1.0  # of the calibration
    curve: Curve | None = None  # None where no inner fold was possible


def candidate_sizes(most: int) -> Ints:
    """1, 2 ... 10, 13, 16, 20, 25, 32, 40...: finer steps would be lost in the noise."""
    three_per_doubling = 10 * 2 ** (np.arange(-10, 18) / 3)
    sizes = np.rint(three_per_doubling).astype(int)
    return np.unique(np.append(sizes[sizes < most], most))


def eliminate_backwards(procedure: "Procedure", data: Dataset, runner: Runner) -> Choice:
    """The paper's way: one ranking from all samples, and the smallest size of best accuracy."""
    (order,) = procedure.candidates(data, np.ones((1, len(data)), bool), EVERY, runner)
    largest = min(procedure.size or len(order), len(order))
    trainings = inner_trainings(data, PAPER_FOLDS)
    if not len(trainings):
        return Choice(order, largest)
    sizes = np.array([len(order)]) if procedure.features else np.arange(1, len(order) + 1)
    binned = [procedure.binning.apply(data, order).without_gaps()] * len(trainings)
    curve = Curve.of(*_held_out(procedure, data, binned, trainings, sizes), sizes)
    size = largest if procedure.size else int(sizes[curve.accuracy.argmax()])
    return Choice(order, size, curve=curve)


def cross_validate(procedure: "Procedure", data: Dataset, runner: Runner) -> Choice:
    """Each inner fold ranks afresh, so its predictions can choose the size and calibrate."""
    folds_needed = math.ceil(ENOUGH_HELD_OUT * INNER_FOLDS / len(data))
    trainings = inner_trainings(data, INNER_FOLDS)[:folds_needed]
    order, *inner_orders = _orders(procedure, data, trainings, runner)
    largest = min(procedure.size or len(order), len(order))
    if not len(trainings):
        return Choice(order, largest)
    is_fixed = procedure.size is not None or bool(procedure.features)
    sizes = np.array([largest]) if is_fixed else candidate_sizes(largest)
    binned = _binned(procedure, data, trainings, [inner[:largest] for inner in inner_orders])
    scores, labels = _held_out(procedure, data, binned, trainings, sizes)
    slopes = fit_slopes(scores, labels)
    best = _criterion(slopes[:, None, None] * scores, labels, sizes).round(9).argmax()
    return Choice(order, int(sizes[best]), float(slopes[best]), Curve.of(scores, labels, sizes))


def _orders(procedure: "Procedure", data: Dataset, trainings: Bools, runner: Runner) -> list[Ints]:
    """The candidates from all the samples, and then from each inner fold."""
    sets = np.vstack([np.ones(len(data), bool), trainings])
    if not procedure.binning.uses_labels:  # then the folds can share their cuts
        return procedure.candidates(data, sets, EVERY, runner)
    return [procedure.candidates(data, one[None], one, runner)[0] for one in sets]


def _binned(
    procedure: "Procedure", data: Dataset, trainings: Bools, orders: list[Ints]
) -> list[Binned]:
    """Each inner fold's candidates."""
    binning = procedure.binning
    if binning.uses_labels:
        return [binning.apply(data, *fold).without_gaps() for fold in zip(orders, trainings)]
    features = np.unique(np.concatenate(orders))
    shared = binning.apply(data, features).without_gaps()
    return [shared[np.searchsorted(features, order)] for order in orders]


def _held_out(
    procedure: "Procedure", data: Dataset, binned: list[Binned], trainings: Bools, sizes: Ints
) -> tuple[Floats, Ints]:
    """The scores of the folds' held-out samples, (sizes, classes, samples), and their labels."""
    scores = [
        procedure.learner.held_out_scores(candidates, data, training, sizes)
        for candidates, training in zip(binned, trainings)
    ]
    labels = [data.outcome.labels[~training] for training in trainings]
    return np.concatenate(scores, axis=2), np.concatenate(labels)


def _criterion(calibrated: Floats, labels: Ints, sizes: Ints) -> Floats:
    """Smoothed balanced accuracy, less the price of the markers.

    The peak of a noisy curve is mostly luck, so sizes far from the usual one must win by more
    the larger the curve's standard error.
    """
    is_true = labels == np.arange(calibrated.shape[1])[:, None]
    margin = (calibrated * is_true).sum(1) - np.where(is_true, -np.inf, calibrated).max(1)
    smoothed = balanced_mean((1 + np.tanh(margin)) / 2, labels)
    error = np.sqrt(abs(smoothed.max() * (1 - smoothed.max())) / len(labels))
    criterion: Floats = (
        smoothed - MARKER_PRICE * sizes - error / 2 * np.log(sizes / USUAL_SIZE) ** 2
    )
    return criterion
