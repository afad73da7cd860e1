"""Turn the scores of classes into calls, and into probabilities that hold for new samples."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayestwostep.arrays import Bools, Floats, Index, Ints, Numbers
from bayestwostep.counting.significance import bisect_logarithm
from bayestwostep.counting.strata import balancing_weights, chance_accuracy
from bayestwostep.data.columns import Columns
from bayestwostep.data.outcomes.predictions import (
    Calibration,
    HeldOutScores,
    OperatingPoint,
    Prediction,
    Scores,
    Threshold,
)
from bayestwostep.records import record, value_record

SLOPE_RANGE = 1e-3, 4.0  # from no information to the gap that ranks can hide
_BISECTIONS = 9  # narrow that range to under 2%
_ENOUGH_FOR_A_SLOPE = 2000  # samples, which give one to within a few per cent
_SLOPES_TRIED = np.append(SLOPE_RANGE[0], 2 ** (np.arange(-20, 7) / 3))
_PART_OF_AN_ERROR = 0.3  # as in Platt's method; a whole one flattens small classes too much
CLEAR_DIFFERENCE, _SLIGHT_DIFFERENCE = 2, 1 / 2  # standard errors
# Calibrated scores are doubled, which makes the true class's probability a smooth count of right
# calls: 0.94 where the class had 0.8.
_SHARPENING = 2
_SMALL_FOLD = 4  # samples: one of fewer sways its fold's calibration by being left out
_RANKING_DECIMALS = 14  # so that rounding in taking out a prevalence breaks no tie
_TIE_DECIMALS = 9  # scores that differ by less tie, whatever the order of their sums


def calls_of(scores: Floats) -> Ints:
    """The best class, which is the second axis from the end. A tie goes to the first."""
    calls: Ints = scores.round(_TIE_DECIMALS).argmax(axis=-2)
    return calls


def softmax(scores: Floats) -> Floats:
    """Probabilities over the classes, which are the second axis from the end."""
    powers = np.exp(scores - scores.max(axis=-2, keepdims=True))
    probabilities: Floats = powers / powers.sum(axis=-2, keepdims=True)
    return probabilities


@record
class ClassPrediction(Prediction):
    """Samples are the last axis."""

    calls: Ints  # (samples,)
    probabilities: Floats  # (classes, samples)
    priors: Floats  # the same shape: how common each class was in training
    names: Sequence[str]
    uncalibrated: Floats | None = None
    pools_small_folds: bool = False

    def _with_arrays(self, array_of: Callable[[str], Numbers]) -> Self:
        held = ("calls", "probabilities", "priors", "uncalibrated")
        arrays: dict[str, Any] = {
            name: array_of(name) for name in held if getattr(self, name) is not None
        }
        return replace(self, **arrays)

    def subset(self, chosen: Index) -> Self:
        return self._with_arrays(lambda name: getattr(self, name)[..., chosen])

    def followed_by(self, others: Sequence[Self]) -> Self:
        parts = self, *others
        whole = self._with_arrays(lambda name: np.hstack([getattr(part, name) for part in parts]))
        are_small = bool(others) and len(whole.calls) < _SMALL_FOLD * len(parts)
        return replace(whole, pools_small_folds=are_small)

    def table(self, horizon: float | None = None) -> Columns:
        chances = {f"p_{name}": row.tolist() for name, row in zip(self.names, self.probabilities)}
        return {"predicted": [self.names[call] for call in self.calls.tolist()], **chances}

    @property
    def ranking_scores(self) -> Floats:
        """The probabilities, had the classes been equally common in training.

        A fold that holds out many cases trains on few, so its prevalence speaks against them. So
        does the calibration of leave-one-out, which is surest without the samples that it misses.
        """
        uncalibrated = self.uncalibrated if self.pools_small_folds else None
        odds = (self.probabilities if uncalibrated is None else uncalibrated) / self.priors
        return np.asarray((odds / odds.sum(axis=0)).round(_RANKING_DECIMALS))

    def at_prevalence(self, prevalence: float, positive: int) -> Self:
        """By Bayes's rule."""
        is_positive = np.arange(len(self.priors))[:, None] == positive
        of_others = (1 - prevalence) / (1 - self.priors[positive])
        odds = self.probabilities * np.where(is_positive, prevalence / self.priors, of_others)
        return replace(self, probabilities=odds / odds.sum(axis=0))

    @property
    def calls_the_likeliest(self) -> bool:
        return bool((self.calls == self.probabilities.argmax(axis=0)).all())


@value_record
class ClassCalibration(Calibration):
    names: Sequence[str]
    slope: float = 1.0  # the factor on the log scores
    threshold: Threshold | None = None

    def without_threshold(self) -> Self:
        return replace(self, threshold=None)

    def predict(self, scores: Scores) -> Prediction:
        values, prevalence = scores.values, scores.log_prevalence[:, None]
        shares = scores.class_sizes / scores.class_sizes.sum()
        return ClassPrediction(
            calls_of(self.threshold.shifted(values) if self.threshold else values),
            softmax(self.slope * values + prevalence),
            np.broadcast_to(shares[:, None], values.shape),
            self.names,
            softmax(values + prevalence) if scores.are_log_odds else None,
        )


@record
class HeldOutClasses(HeldOutScores):
    labels: Ints
    class_sizes: Ints  # in the whole training set
    names: Sequence[str] = ()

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

    def metrics(self, scores: Floats) -> dict[str, Floats]:
        right, weights = self.are_right(scores), balancing_weights(self.labels, self.batches)
        return {"accuracy": (right * weights).mean(axis=1), "balanced_accuracy": self.mean(right)}

    def errors_above_chance(self, scores: Floats) -> float:
        chance = chance_accuracy(self.labels, self.batches)
        unit_weights = np.bincount(self.units * len(scores) + self.labels, self.weights)
        error = math.sqrt(chance * (1 - chance)) * float(np.linalg.norm(unit_weights))
        return float(self.mean(self.are_right(scores)) - chance) / error if error else 0

    def sample_accuracies(self, scores: Floats) -> Floats:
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
            fewer = replace(self, units=self.units[some], batches=batches, labels=self.labels[some])
            return fewer.likeliest_slopes(scores[..., some])
        below_best = scores - scores.max(axis=-2, keepdims=True)
        wanted = self.mean((self.targets * below_best).sum(axis=-2))

        def too_steep(slopes: Floats) -> Bools:
            powers = slopes[..., None, None] * below_best
            np.exp(powers, out=powers)
            totals = np.einsum("...cs,...cs->...s", powers, below_best)
            return self.mean(totals / powers.sum(axis=-2)) > wanted

        low, high = (np.full(scores.shape[:-2], np.log(end), scores.dtype) for end in SLOPE_RANGE)
        return bisect_logarithm(too_steep, low, high, _BISECTIONS)

    def calibrate(
        self, scores: Floats, point: OperatingPoint | None = None
    ) -> tuple[float, Calibration]:
        threshold = point.threshold(scores, self.labels, self.units) if point else None
        return 1, ClassCalibration(self.names, self.calibrated_slope(scores), threshold)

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
