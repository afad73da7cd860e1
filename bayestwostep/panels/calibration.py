"""Turn scores into probabilities that hold for new samples."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.counting.strata import balancing_weights, chance_accuracy
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.outcome import Classes
from bayestwostep.panels.prediction import calls_of

SLOPE_RANGE = 1e-3, 4.0  # from no information to the gap that ranks can hide
_BISECTIONS = 9  # narrow that range to under 2%
_ENOUGH_FOR_A_SLOPE = 2000  # samples, which give one to within a few per cent
_SLOPES_TRIED = np.append(SLOPE_RANGE[0], 2 ** (np.arange(-20, 7) / 3))
_PART_OF_AN_ERROR = 0.3  # as in Platt's method; a whole one flattens small classes too much
CLEAR_DIFFERENCE, _SLIGHT_DIFFERENCE = 2, 1 / 2  # standard errors
# Calibrated scores are doubled, which makes the true class's probability a smooth count of right
# calls: 0.94 where the class had 0.8.
_SHARPENING = 2


def softmax(scores: Floats) -> Floats:
    """Probabilities over the classes, which are the second axis from the end."""
    powers = np.exp(scores - scores.max(axis=-2, keepdims=True))
    probabilities: Floats = powers / powers.sum(axis=-2, keepdims=True)
    return probabilities


class Judge(ABC):
    """The samples that inner folds have scored. Scores are (..., classes, samples)."""

    units: Ints  # (samples,) those with the same number are not independent

    @property
    @abstractmethod
    def weights(self) -> Floats:
        """They sum to one."""

    @abstractmethod
    def credits(self, scores: Floats) -> Floats:
        """How well each sample was predicted, on the scale of an accuracy: (..., samples)."""

    @abstractmethod
    def figures(self, scores: Floats) -> dict[str, Floats]:
        """Those that are shown for each size. The last weighs as the fit does."""

    @abstractmethod
    def errors_above_chance(self, scores: Floats) -> float:
        """In standard errors of a useless model."""

    def mean(self, values: Floats | Bools) -> Floats:
        """Over the samples, which are the last axis."""
        mean: Floats = values @ self.weights
        return mean

    def standard_error(self, values: Floats, weights: Floats | None = None) -> float:
        """Of that mean, for values (samples,)."""
        weights = self.weights if weights is None else weights
        by_unit = np.bincount(self.units, weights * (values - values @ weights))
        return float(np.linalg.norm(by_unit))


@dataclass(frozen=True, eq=False)
class HeldOut(Judge):
    """Of classes."""

    labels: Ints
    class_sizes: Ints  # in the whole training set
    units: Ints
    batches: Ints | None = None

    @staticmethod
    def of(data: Dataset, tested: Ints) -> "HeldOut":
        outcome = data.outcome
        assert isinstance(outcome, Classes)
        return HeldOut(
            outcome.labels[tested], outcome.full_sizes, data.units[tested], data.strata_of(tested)
        )

    @cached_property
    def weights(self) -> Floats:
        """They sum to one, and give each class the same share, overall and within each batch."""
        sizes, balance = np.bincount(self.labels), balancing_weights(self.labels, self.batches)
        weights: Floats = balance / (sizes[self.labels] * np.count_nonzero(sizes))
        return weights

    @cached_property
    def targets(self) -> Floats:
        """The truth, with each class credited with part of an error: (classes, samples).

        That keeps probabilities short of certainty when every sample is right.
        """
        classes = len(self.class_sizes)
        error = _PART_OF_AN_ERROR / (self.class_sizes[self.labels] + 2)
        is_true = self.labels == np.arange(classes)[:, None]
        return np.where(is_true, 1 - error, error / (classes - 1)).astype(np.float32)

    def are_right(self, scores: Floats) -> Bools:
        right: Bools = calls_of(scores) == self.labels
        return right

    def figures(self, scores: Floats) -> dict[str, Floats]:
        right, weights = self.are_right(scores), balancing_weights(self.labels, self.batches)
        return {"accuracy": (right * weights).mean(axis=1), "balanced_accuracy": self.mean(right)}

    def errors_above_chance(self, scores: Floats) -> float:
        chance = chance_accuracy(self.labels, self.batches)
        unit_weights = np.bincount(self.units * len(scores) + self.labels, self.weights)
        error = math.sqrt(chance * (1 - chance)) * float(np.linalg.norm(unit_weights))
        return float(self.mean(self.are_right(scores)) - chance) / error if error else 0

    def credits(self, scores: Floats) -> Floats:
        slopes = self.likeliest_slopes(scores)[..., None, None]
        probabilities = softmax(_SHARPENING * slopes * scores)
        return probabilities[..., self.labels, np.arange(len(self.labels))]

    def likeliest_slopes(self, scores: Floats) -> Floats:
        """The b that minimises the log loss of softmax(b scores), for each leading index.

        The loss is convex, so bisection finds where its derivative is zero.
        """
        if len(self.labels) > _ENOUGH_FOR_A_SLOPE:
            some = slice(None, None, math.ceil(len(self.labels) / _ENOUGH_FOR_A_SLOPE))
            batches = None if self.batches is None else self.batches[some]
            fewer = HeldOut(self.labels[some], self.class_sizes, self.units[some], batches)
            return fewer.likeliest_slopes(scores[..., some])
        low, high = (np.full(scores.shape[:-2], np.log(end), scores.dtype) for end in SLOPE_RANGE)
        below_best = scores - scores.max(axis=-2, keepdims=True)
        wanted = self.mean((self.targets * below_best).sum(axis=-2))
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            powers = np.exp(np.exp(middle)[..., None, None] * below_best)
            expected = (powers * below_best).sum(axis=-2) / powers.sum(axis=-2)
            too_steep = self.mean(expected) > wanted
            low, high = np.where(too_steep, low, middle), np.where(too_steep, middle, high)
        slopes: Floats = np.exp((low + high) / 2)
        return slopes

    def calibrated_slope(self, scores: Floats) -> float:
        """The b with the least Brier score of softmax(b scores + log prevalence).

        Unlike the log loss, that is not ruled by a few mislabelled samples. A few errors would
        undo a slope above 1, so one is taken only if it is clearly better. One below 1 is moved
        towards it as far as costs little, since the least of a flat curve is mostly noise.
        """
        log_prevalence = np.log(self.class_sizes, dtype=np.float32)[:, None]
        weights = self.weights * self.class_sizes[self.labels]
        weights /= weights.sum()
        slopes = _SLOPES_TRIED.astype(np.float32)[:, None, None]
        errors = ((softmax(slopes * scores + log_prevalence) - self.targets) ** 2).sum(axis=1)
        best, unchanged = int((errors @ weights).argmin()), int(np.searchsorted(_SLOPES_TRIED, 1))

        def is_worse(place: int, standard_errors: float) -> bool:
            losses = errors[place] - errors[best]
            return bool(losses @ weights > standard_errors * self.standard_error(losses, weights))

        if best > unchanged:
            return float(
                _SLOPES_TRIED[best if is_worse(unchanged, CLEAR_DIFFERENCE) else unchanged]
            )
        towards_best = range(unchanged, best, -1)
        close = (place for place in towards_best if not is_worse(place, _SLIGHT_DIFFERENCE))
        return float(_SLOPES_TRIED[next(close, best)])
