"""What the third step settles, and the inner cross-validation that both presets settle it by."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.counting.responses import response_of, standardised
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.outcome import Classes, Continuous, Survival
from bayestwostep.panels.binning import Binned
from bayestwostep.panels.calibration import HeldOut, Judge
from bayestwostep.panels.forecasts import RiskScale, ValueScale
from bayestwostep.panels.ranking import Candidates
from bayestwostep.panels.thresholds import Threshold

if TYPE_CHECKING:
    from bayestwostep.panels.procedure import Learner


@dataclass(frozen=True, eq=False)
class Curve:
    """Inner cross-validation by panel size. It chose the size, so its best point is optimistic."""

    sizes: Ints
    figures: dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Choice:
    candidates: Candidates
    size: int  # in markers
    learner: "Learner"
    curve: Curve | None = None  # None where no inner fold was possible
    beats_chance: bool | None = None  # None if the inner folds cannot tell
    still_climbing: bool = False  # at the largest size that was allowed
    slope: float = 1.0  # of the calibration
    threshold: Threshold | None = None
    scale: ValueScale | RiskScale | None = None  # for a graded outcome


@dataclass(frozen=True, eq=False)
class GradedHeldOut(Judge):
    """Scores are judged by their correlation r with the response, within batches."""

    outcome: Continuous | Survival
    units: Ints
    batches: Ints | None

    @cached_property
    def weights(self) -> Floats:
        return np.full(len(self.units), 1 / len(self.units))

    @cached_property
    def response(self) -> Floats:
        return response_of(self.outcome, self.batches)

    def _products(self, scores: Floats) -> Floats:
        products: Floats = standardised(scores[..., 0, :], self.batches) * self.response
        return products

    def credits(self, scores: Floats) -> Floats:
        """Their mean is 1/2 + r / pi, about the share of pairs that are in the right order."""
        return 1 / 2 + self._products(scores) / math.pi

    def figures(self, scores: Floats) -> dict[str, Floats]:
        return {"correlation": self.mean(self._products(scores))}

    def errors_above_chance(self, scores: Floats) -> float:
        by_unit = np.bincount(self.units, self._products(scores))
        return float(by_unit.sum() / (np.linalg.norm(by_unit) or 1))


def judge_of(data: Dataset, tested: Ints) -> HeldOut | GradedHeldOut:
    if isinstance(data.outcome, Classes):
        return HeldOut.of(data, tested)
    return GradedHeldOut(data.outcome.subset(tested), data.units[tested], data.strata_of(tested))


@dataclass(frozen=True, eq=False)
class InnerFolds:
    """Folds that share their cuts."""

    candidates: Binned  # each fold's in turn: any covariates, and then the best first
    lengths: Ints  # (folds,) how many each has
    trainings: Bools  # (folds, samples)
    tested: list[Ints]

    @property
    def spans(self) -> list[slice]:
        """Of each fold's candidates."""
        return [slice(*ends) for ends in pairwise([0, *self.lengths.cumsum().tolist()])]


def inner_scores(
    learner: "Learner", data: Dataset, folds: list[InnerFolds], sizes: Ints
) -> tuple[Floats, HeldOut | GradedHeldOut]:
    """The scores of the folds' tested samples, (variants, sizes, classes, samples)."""
    lengths = sizes + data.features.covariate_count
    scores = [of_fold for own in folds for of_fold in learner.held_out_scores(own, data, lengths)]
    variants = min(map(len, scores))
    judge = judge_of(data, np.concatenate([tested for own in folds for tested in own.tested]))
    return np.concatenate([of_fold[:variants] for of_fold in scores], axis=3), judge
