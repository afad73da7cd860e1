"""The evaluation of a procedure that predicts a number, or survival.

A metric of order is taken within each fold and then averaged, as two folds' models have unlike
scales. Errors are of all a split's samples together.
"""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias, TypeVar

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.counting.auc import area_under_curve
from bayestwostep.counting.concordance import Statistic
from bayestwostep.counting.strata import members_of
from bayestwostep.counting.survival import step_at
from bayestwostep.data.outcomes.continuous import Continuous
from bayestwostep.data.outcomes.regression import Forecast, Regression
from bayestwostep.data.outcomes.survival import Survival, refuse_late_horizon
from bayestwostep.evaluation.metrics import Key
from bayestwostep.evaluation.results import Evaluation, Split
from bayestwostep.options.commands import Plan

_HORIZON_DIGITS = 3


AnyRegression = TypeVar("AnyRegression", bound=Regression)
_Split: TypeAlias = Split[Forecast]
# Of some samples, their scores and their strata.
_OfOrder: TypeAlias = Callable[[Ints, Floats, Ints | None], Statistic]


@dataclass(frozen=True, eq=False, kw_only=True)
class RegressionEvaluation(Evaluation[AnyRegression, Forecast]):
    @classmethod
    def check_plan(cls, plan: Plan, outcome: AnyRegression) -> None:
        plan.refuse(["positive", "prevalence"], "is for classes")

    @abstractmethod
    def _further_metrics(self, split: _Split, predicted: dict[str, Floats]) -> dict[str, Statistic]:
        """Beside the main one, from the columns of the split's predictions."""

    def _agreement(self, samples: Ints, scores: Floats, strata: Ints | None) -> Statistic:
        return self.outcome.subset(samples).agreement(scores, strata)

    def _over_folds(self, split: _Split, scores: Floats, of_order: _OfOrder) -> Statistic:
        by_fold = []
        for inside in members_of(split.compared_folds, len(scores)):
            samples = split.samples[inside]
            own = of_order(samples, scores[inside], self.data.batch_codes_of(samples))
            influence, shares = np.zeros((2, len(scores)))
            influence[inside], shares[inside] = own.influence, own.shares
            by_fold.append(Statistic(own.value, influence, shares))
        return Statistic.averaged(by_fold)

    def ranking(self, split: _Split, scores: Floats) -> Statistic:
        return self._over_folds(split, scores[0], self._agreement)

    def statistic(self) -> float:
        first = self.splits()[0]
        return self.ranking(first, first.prediction.ranking_scores).value

    def _statistics(self, split: _Split, with_calibration: bool = False) -> dict[Key, Statistic]:
        columns = split.prediction.table(self.horizon)
        predicted = {name: np.array(cells) for name, cells in columns.items()}
        main = self.ranking(split, split.prediction.ranking_scores)
        found = {self.main_metric: main} | self._further_metrics(split, predicted)
        return {Key(name): statistic for name, statistic in found.items()}


class ContinuousEvaluation(RegressionEvaluation[Continuous]):
    main_metric = ranking_metric = Continuous.order_metric
    compared = (main_metric,)
    ranking_chance = 0

    @classmethod
    def check_plan(cls, plan: Plan, outcome: Continuous) -> None:
        plan.refuse(["horizon"], "is for survival")
        super().check_plan(plan, outcome)

    def _further_metrics(self, split: _Split, predicted: dict[str, Floats]) -> dict[str, Statistic]:
        truth = self.outcome.values[split.samples]
        errors = truth - predicted["predicted"]
        residual, total = (
            Statistic.of_mean(errors**2),
            Statistic.of_mean((truth - truth.mean()) ** 2),
        )
        variance = total.value or math.nan
        unexplained = residual.value / variance
        return {
            "r_squared": Statistic(
                1 - unexplained,
                (unexplained * total.influence - residual.influence) / variance,
                total.shares,
            ),
            "mean_absolute_error": Statistic.of_mean(np.abs(errors)),
            "interval_coverage": Statistic.of_mean(
                1.0 * ((predicted["low"] <= truth) & (truth <= predicted["high"]))
            ),
        }


class SurvivalEvaluation(RegressionEvaluation[Survival]):
    main_metric = ranking_metric = Survival.order_metric
    compared = (main_metric,)

    @classmethod
    def check_plan(cls, plan: Plan, outcome: Survival) -> None:
        refuse_late_horizon(plan.horizon, outcome.times.max())
        super().check_plan(plan, outcome)

    @cached_property
    def horizon(self) -> float:
        """By default, the median time."""
        return self.plan.horizon or float(f"{np.median(self.outcome.times):.{_HORIZON_DIGITS}g}")

    def _further_metrics(self, split: _Split, predicted: dict[str, Floats]) -> dict[str, Statistic]:
        cases, controls = censoring_weights(self.outcome, self.horizon)

        def auc(samples: Ints, scores: Floats, strata: Ints | None) -> Statistic:
            return area_under_curve(scores, cases[samples] > 0, (cases + controls)[samples], strata)

        survival = predicted["survival"]
        errors = cases[split.samples] * survival**2 + controls[split.samples] * (1 - survival) ** 2
        return {
            "auc": self._over_folds(split, split.prediction.scores, auc),
            "brier": Statistic.of_mean(errors),
        }


def censoring_weights(outcome: Survival, horizon: float) -> tuple[Floats, Floats]:
    """Of those with an event by the horizon, and of those who outlast it.

    Each is one over the chance of having stayed uncensored for so long.
    """
    sets = outcome.risk_sets
    uncensored = sets.uncensored()
    at_horizon = step_at(sets.times, uncensored, horizon, 1)
    chances = np.where(outcome.times > horizon, at_horizon, uncensored[sets.places])
    weights = 1 / np.where(chances > 0, chances, np.inf)
    return weights * (outcome.events & (outcome.times <= horizon)), weights * (
        outcome.times > horizon
    )
