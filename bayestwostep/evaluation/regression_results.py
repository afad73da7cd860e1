"""The evaluation of a procedure that predicts a number, or survival.

A metric of order is taken within each fold and then averaged, as two folds' models have unlike
scales. Errors are of all a split's samples together.
"""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY
from functools import cached_property
from typing import TypeAlias, TypeVar

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.counting.auc import area_under_curve
from bayestwostep.counting.concordance import Statistic
from bayestwostep.counting.strata import members_of
from bayestwostep.data.outcomes.continuous import Continuous
from bayestwostep.data.outcomes.regression import Forecast, Regression
from bayestwostep.data.outcomes.survival import Survival, refuse_late_horizon
from bayestwostep.errors import option
from bayestwostep.evaluation.intervals import Estimate
from bayestwostep.evaluation.methods import COVARIATES, OWN_METHOD
from bayestwostep.evaluation.metrics import Key
from bayestwostep.evaluation.prognosis import Prognosis, findings_of
from bayestwostep.evaluation.results import Evaluation, Split
from bayestwostep.options.commands import Plan
from bayestwostep.records import record

_HORIZON_DIGITS = 3


AnyRegression = TypeVar("AnyRegression", bound=Regression)
_Split: TypeAlias = Split[Forecast]
# Of some samples, their scores and their strata.
_OfOrder: TypeAlias = Callable[[Ints, Floats, Ints | None], Statistic]


@record
class RegressionEvaluation(Evaluation[AnyRegression, Forecast]):
    _: KW_ONLY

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

    def highest_statistic(self) -> float:
        split = self._with_untested()
        if split.compared_folds is None:
            return 1
        scores = split.prediction.scores
        by_fold = np.ones(len(self.folds))  # perfect, until it is tested
        for fold, inside in enumerate(members_of(split.folds[: len(scores)], len(scores))):
            samples = split.samples[inside]
            batches = self.data.batch_codes_of(samples)
            by_fold[fold] = self._agreement(samples, scores[inside], batches).value
        return float(np.nanmean(by_fold))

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
    def _training_follow_up(self) -> float:
        """The shortest of any of the panel's models."""
        scales = (scale for split in self.splits() for scale in split.prediction.scales)
        return min(scale.follow_up or 0 for scale in scales)

    @cached_property
    def horizon(self) -> float:
        """By default the median time, unless a model or the samples were not followed so long."""
        if self.plan.horizon is None:
            median = float(f"{np.median(self.outcome.times):.{_HORIZON_DIGITS}g}")
            return min(median, float(self.outcome.times.max()), self._training_follow_up)
        if self.is_locked:
            whose = "the training samples'"
            refuse_late_horizon(self.plan.horizon, self._training_follow_up, whose)
        return self.plan.horizon

    @property
    def cautions(self) -> tuple[str, ...]:
        if self.horizon <= self._training_follow_up:
            return ()
        return (
            f"The follow-up of a training fold ends at {self._training_follow_up:g}, before "
            f"{option('horizon', self.horizon)}, so its model overstates survival there.",
        )

    @property
    def findings(self) -> list[str]:
        found = {key.metric: own for key, own in self.estimates[OWN_METHOD].items()}
        return list(findings_of(found, self._is_adjusted))

    @property
    def _is_adjusted(self) -> bool:
        """With no marker, the risk is the covariates' own."""
        return bool(self.covariates and self.folds_with_markers())

    @cached_property
    def prognosis(self) -> Prognosis:
        return Prognosis(self.data, self.outcome, self.splits(), self.horizon, self.variance_factor)

    @cached_property
    def _censoring_weights(self) -> tuple[Floats, Floats]:
        return censoring_weights(self.outcome, self.horizon)

    def _brier(self, split: _Split, survival: Floats | float) -> Statistic:
        cases, controls = (own[split.samples] for own in self._censoring_weights)
        return Statistic.of_mean(cases * survival**2 + controls * (1 - survival) ** 2)

    def _further_metrics(self, split: _Split, predicted: dict[str, Floats]) -> dict[str, Statistic]:
        cases, controls = self._censoring_weights

        def auc(samples: Ints, scores: Floats, strata: Ints | None) -> Statistic:
            return area_under_curve(scores, cases[samples] > 0, (cases + controls)[samples], strata)

        return {
            "auc": self._over_folds(split, split.prediction.scores, auc),
            "brier": self._brier(split, predicted["survival"]),
        }

    def _of_panel_only(self) -> dict[str, Estimate]:
        splits, found = self.prognosis.splits, {}
        of_covariates = self.splits(COVARIATES) if COVARIATES in self.tested else ()
        others = self.prognosis.estimates(self._is_adjusted, of_covariates)
        if observed := others.get("observed_survival"):
            errors = [self._brier(split, observed.value) for split in splits]
            found["brier_null"] = self.estimate("brier_null", errors, splits)
        found["horizon"] = Estimate(self.horizon)
        return {name: own for name, own in found.items() if own} | others


def censoring_weights(outcome: Survival, horizon: float) -> tuple[Floats, Floats]:
    """Of those with an event by the horizon, and of those who outlast it.

    Each is one over the chance of staying uncensored: until just before the event, or past the
    horizon. If most survivors are censored at the horizon itself, follow-up ends there by design,
    and they have outlasted it.
    """
    times, sets = outcome.times, outcome.risk_sets
    are_cases, are_controls = outcome.events & (times <= horizon), times > horizon
    are_at_horizon = ~are_cases & (times == horizon)
    ends_there = are_at_horizon.sum() > are_controls.sum()
    at_horizon = np.searchsorted(sets.times, horizon, "left" if ends_there else "right")
    chances = np.r_[1, sets.uncensored()][np.minimum(sets.places, at_horizon)]
    return are_cases / chances, (are_controls | ends_there & are_at_horizon) / chances
