"""Fix the call at a wanted specificity or sensitivity, from scores that inner folds held out."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.errors import option

Rate = Literal["specificity", "sensitivity"]

_FEWEST_BEYOND = 5  # samples expected past the threshold: their share is then known within half


@dataclass(frozen=True)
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
        margins = scores[self.positive].astype(float) - scores[1 - self.positive]
        sign = -1 if self.rate == "sensitivity" else 1
        margin = sign * _bound(sign * margins[self._counted(labels)], self.wanted)
        return Threshold(margin, self, self.counted_units(labels, units))

    def warnings(self, counted_units: int) -> list[str]:
        needed = math.ceil(round(_FEWEST_BEYOND / min(self.wanted, 1 - self.wanted), 6))
        if counted_units >= needed:
            return []
        kind = "cases" if self.rate == "sensitivity" else "controls"
        return [
            f"{counted_units} {kind} are too few to promise {option(self.rate, self.wanted)}, "
            f"which takes {needed:,}. The {self.rate} on new samples may be well off."
        ]


@dataclass(frozen=True)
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
