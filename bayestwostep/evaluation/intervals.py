"""95% intervals that allow for training variance, and do not collapse at a perfect score.

Samples, or whole groups, are reweighted at random (the Bayesian bootstrap). A metric's variance
over the weightings gives an effective sample size, and that gives a Wilson interval.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bayestwostep.arrays import Floats, Ints, spans_of
from bayestwostep.counting.concordance import Statistic
from bayestwostep.data.outcomes.classes import Classes
from bayestwostep.evaluation.metrics import Key

Z = 1.959964  # the normal quantile of 97.5%
# Folds share training samples, so their errors are correlated; and even one test set does not show
# how the training set varies. Set by simulation.
CROSS_VALIDATION_INFLATION, ONE_TEST_SET_INFLATION = 1.8, 1.1
# The final panel learns from more samples than a fold's, so an estimate errs on the poor side,
# and the two AUCs, pooled over unlike models, most of all. Also set by simulation.
_GOOD_SIDE_INFLATION, _GOOD_SIDE_AUC_INFLATION = 1.5, 4
_MOST_WEIGHTINGS, _FEWEST_WEIGHTINGS = 300, 40  # a standard error to within 4%, or 11%
_BATCH_WEIGHTS, _MOST_BATCHES = 1 << 21, 4  # large studies make do with fewer weightings
_STREAM = 1 << 20  # keeps these random numbers apart from those of the folds


@dataclass(frozen=True, eq=False)
class Estimate:
    value: float
    low: float | None = None
    high: float | None = None

    @staticmethod
    def of_statistics(
        statistics: Sequence[Statistic], units: Sequence[Ints], inflation: float
    ) -> "Estimate":
        """A normal interval, from each split's statistic and the units of its samples."""
        value = float(np.mean([statistic.value for statistic in statistics]))
        by_unit = (
            np.bincount(own, statistic.influence) for statistic, own in zip(statistics, units)
        )
        half = Z * math.sqrt(inflation * np.mean([errors @ errors for errors in by_unit]))
        return Estimate(value, value - half, value + half)

    def __str__(self) -> str:
        largest = abs(self.high or self.value)
        form = "z.0f" if largest >= 100 else ".3g" if largest > 2 else "z.3f"
        if self.low is None or self.high is None:
            return f"{self.value:{form}}"
        return f"{self.value:{form}} ({self.low:{form}} to {self.high:{form}})"


def weightings(units: Ints, seed: int) -> Iterator[Floats]:
    """Batches of sample weights, (weightings, samples). The very first is all ones."""
    rng = np.random.default_rng([seed, _STREAM])
    batch_size = max(1, _BATCH_WEIGHTS // len(units))
    total = min(max(_MOST_BATCHES * batch_size, _FEWEST_WEIGHTINGS), _MOST_WEIGHTINGS)
    for batch in spans_of(total, batch_size):
        weights = rng.exponential(size=(batch.stop - batch.start, units.max() + 1))
        if batch.start == 0:
            weights[0] = 1
        yield weights[:, units]


def wilson(share: float, size: float) -> tuple[float, float]:
    centre = (share + Z**2 / (2 * size)) / (1 + Z**2 / size)
    half = Z * math.sqrt(share * (1 - share) / size + Z**2 / (4 * size**2)) / (1 + Z**2 / size)
    return min(max(centre - half, 0), share), max(min(centre + half, 1), share)


@dataclass(frozen=True, eq=False)
class Intervals:
    """For one set of tested samples. A metric's `values` are (splits, weightings)."""

    units: float  # independent samples or groups
    class_units: Floats  # (classes,) how many of them have each class
    positive: int | None
    inflation: float

    @staticmethod
    def of(
        tested: Classes,
        units: Ints,
        positive: int | None,
        folds: int,
        weights: Floats | None = None,
    ) -> "Intervals":
        """Unequal `weights` of the samples make them count for fewer, by Kish's formula."""
        unit_classes = np.unique_counts(units * tested.count + tested.labels).values % tested.count
        efficiency = 1.0 if weights is None else weights.mean() ** 2 / (weights**2).mean()
        return Intervals(
            efficiency * np.count_nonzero(np.bincount(units)),
            efficiency * np.bincount(unit_classes, minlength=tested.count),
            positive,
            CROSS_VALIDATION_INFLATION if folds > 1 else ONE_TEST_SET_INFLATION,
        )

    def around(self, key: Key, values: Floats) -> Estimate:
        value, variance = _mean_and_variance(values)
        least, width = self._scale(key.metric)
        share = min(max((value - least) / width, 0), 1)
        size = self._plain_size(key)
        # One imagined sample keeps the ratio at `size` when nothing varies.
        effective = (share * (1 - share) + 1 / size) / (variance / width**2 + 1 / size**2)
        is_loss = key.metric.startswith("brier")
        if not is_loss:  # reweighting cannot see how other training samples would move the calls
            effective = min(effective, size)
        poor_side = effective / self.inflation
        is_area = key.metric in ("auc", "pr_auc")
        good_side = poor_side / (_GOOD_SIDE_AUC_INFLATION if is_area else _GOOD_SIDE_INFLATION)
        low, _ = wilson(share, good_side if is_loss else poor_side)
        _, high = wilson(share, poor_side if is_loss else good_side)
        return Estimate(least + share * width, least + low * width, least + high * width)

    def around_difference(self, key: Key, paired_differences: Floats) -> Estimate:
        value, variance = _mean_and_variance(paired_differences)
        of_two_imagined_disagreements = 2 / self._plain_size(key) ** 2
        half = Z * math.sqrt(self.inflation * (variance + of_two_imagined_disagreements))
        return Estimate(value, max(value - half, -1), min(value + half, 1))

    def _scale(self, metric: str) -> tuple[float, float]:
        """The least value of a metric, and the width of its range."""
        if metric == "mcc":
            return -1, 2
        if metric.startswith("brier") and len(self.class_units) > 2:
            return 0, 2
        return 0, 1

    def _plain_size(self, key: Key) -> float:
        """The sample size behind a metric if it were a simple proportion."""
        if key.metric in ("accuracy", "brier", "brier_uncalibrated"):
            return self.units
        label = self.positive if key.label is None else key.label
        averaged = self.class_units[self.class_units > 0].tolist()
        if label is not None:
            inside = float(self.class_units[label])
            outside = float(self.class_units.sum()) - inside
            averaged = {
                "sensitivity": [inside],
                "pr_auc": [inside],
                "specificity": [outside],
                "auc": [inside, outside],
            }.get(key.metric, averaged)
        # A mean of k proportions is as precise as one from k^2 / sum(1 / n) samples.
        return float(min(len(averaged) ** 2 / sum(1 / max(n, 1) for n in averaged), self.units))


def _mean_and_variance(values: Floats) -> tuple[float, float]:
    """The estimate, and the variance of one split: more repeats bring no new samples."""
    return float(values[:, 0].mean()), float(values[:, 1:].var(axis=1, ddof=1).mean())
