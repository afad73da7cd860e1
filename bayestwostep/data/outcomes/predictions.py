"""From a model's scores to predictions, by a calibration that held-out scores have set."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from statistics import NormalDist
from typing import Literal, Self

import numpy as np

from bayestwostep.arrays import Bools, Floats, Index, Ints
from bayestwostep.data.columns import Columns
from bayestwostep.errors import DataError, option
from bayestwostep.records import record, value_record

Rate = Literal["specificity", "sensitivity"]
_FEWEST_BEYOND = 5  # samples expected past the threshold: their share is then known within half


@value_record
class OperatingPoint:
    rate: Rate
    wanted: float
    positive: int

    def _counted(self, labels: Ints) -> Bools:
        """The cases or the controls, whichever the rate is of."""
        return np.asarray((labels == self.positive) == (self.rate == "sensitivity"))

    def counted_units(self, labels: Ints, units: Ints) -> int:
        return len(np.unique(units[self._counted(labels)]))

    def threshold(self, scores: Floats, labels: Ints, units: Ints) -> "Threshold":
        """From scores (classes, samples) of two classes."""
        if not self._counted(labels).any():
            raise self.too_few()
        margins = scores[self.positive].astype(float) - scores[1 - self.positive]
        sign = -1 if self.rate == "sensitivity" else 1
        margin = sign * _bound(sign * margins[self._counted(labels)], self.wanted)
        return Threshold(margin, self, self.counted_units(labels, units))

    def too_few(self) -> DataError:
        return DataError(f"too few samples for the inner folds of {option(self.rate)}.")

    def warnings(self, counted_units: int) -> list[str]:
        needed = math.ceil(round(_FEWEST_BEYOND / min(self.wanted, 1 - self.wanted), 6))
        if counted_units >= needed:
            return []
        kind = "cases" if self.rate == "sensitivity" else "controls"
        return [
            f"{counted_units} {kind} are too few to guarantee {option(self.rate, self.wanted)}, "
            f"which needs {needed:,}. The {self.rate} on new samples may be quite different."
        ]


@value_record
class Threshold:
    margin: float  # that the positive class's score must pass the other's by
    point: OperatingPoint
    units: int  # the controls, or cases, that set it

    def shifted(self, scores: Floats) -> Floats:
        """Scores, (classes, ...), of which the highest is the class to call."""
        shifted = scores.copy()
        shifted[self.point.positive] -= self.margin
        return shifted


def _bound(values: Floats, share: float) -> float:
    """What this share of new values stay below: on average, k / (n + 1) lie below the kth of n.

    Past the greatest value, a normal tail continues from it.
    """
    bound = float(np.quantile(values, share, method="weibull"))
    reached = len(values) / (len(values) + 1)
    if share <= reached:
        return bound
    normal = NormalDist()
    return bound + float(values.std()) * (normal.inv_cdf(share) - normal.inv_cdf(reached))


class Prediction(ABC):
    """Of some samples."""

    @abstractmethod
    def subset(self, chosen: Index) -> Self: ...

    @abstractmethod
    def followed_by(self, others: Sequence[Self]) -> Self:
        """With the predictions of other samples, which other models may have made."""

    @abstractmethod
    def table(self, horizon: float | None = None) -> Columns:
        """`horizon` is the time at which survival is wanted."""

    @property
    @abstractmethod
    def ranking_scores(self) -> Floats:
        """What puts the samples in order, even those of several models: (classes, samples)."""

    def at_prevalence(self, prevalence: float, positive: int) -> Self:
        """For a population in which the positive class, if there is one, has this share."""
        return self

    @property
    def calls_the_likeliest(self) -> bool:
        return True


@record
class Scores:
    """What a model makes of some samples, before calibration."""

    values: Floats  # (classes, samples); a regression has one row
    class_sizes: Ints  # in training
    log_prevalence: Floats  # (classes,) what a probability adds to scores that weigh them equally
    are_log_odds: bool = True  # unlike the margins of a support vector machine


class Calibration(ABC):
    threshold: Threshold | None = None  # of two classes, if a rate was asked for

    @abstractmethod
    def predict(self, scores: Scores) -> Prediction: ...

    def without_threshold(self) -> Self:
        return self

    @property
    def follow_up(self) -> float | None:
        """The last time at which survival can be predicted, if it can."""
        return None


@record
class HeldOutScores(ABC):
    """Measures the scores, (..., classes, samples), of the samples that inner folds held out."""

    units: Ints  # (samples,) those with the same number are not independent
    batches: Ints | None

    @property
    @abstractmethod
    def weights(self) -> Floats:
        """They sum to one."""

    @abstractmethod
    def sample_accuracies(self, scores: Floats) -> Floats:
        """How well each sample was predicted, on the scale of an accuracy: (..., samples)."""

    @abstractmethod
    def metrics(self, scores: Floats) -> dict[str, Floats]:
        """Those that are shown for each size. The last weighs as the fit does."""

    @abstractmethod
    def errors_above_chance(self, scores: Floats) -> float:
        """In standard errors of a useless model."""

    @abstractmethod
    def calibrate(
        self, scores: Floats, point: OperatingPoint | None = None
    ) -> tuple[float, Calibration]:
        """A factor that the model must put on its scores, and the calibration of the product."""

    def mean(self, values: Floats | Bools) -> Floats:
        """Over the samples, which are the last axis."""
        mean: Floats = values @ self.weights
        return mean

    def standard_error(self, values: Floats, weights: Floats | None = None) -> float:
        """Of that mean, for values (samples,)."""
        weights = self.weights if weights is None else weights
        by_unit = np.bincount(self.units, weights * (values - values @ weights))
        return float(np.linalg.norm(by_unit))
