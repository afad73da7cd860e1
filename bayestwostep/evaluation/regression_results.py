"""The evaluation of a procedure that predicts a number, or survival.

A metric of order is taken within each fold and then averaged, as two folds' models have unlike
scales. Errors are of all a split's samples together.
"""

import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias, TypeVar, cast

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.counting.auc import area_under_curve
from bayestwostep.counting.concordance import Statistic
from bayestwostep.counting.survival import step_at
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.outcomes.continuous import Continuous
from bayestwostep.data.outcomes.regression import Forecast, Regression
from bayestwostep.data.outcomes.survival import Survival, refuse_late_horizon
from bayestwostep.errors import DataError
from bayestwostep.evaluation.intervals import CROSS_VALIDATION_INFLATION, Estimate, Z, wilson
from bayestwostep.evaluation.methods import OWN_METHOD
from bayestwostep.evaluation.metrics import Key
from bayestwostep.evaluation.results import Evaluation, Split
from bayestwostep.options.commands import Plan

_FEWEST_IN_A_FOLD = 8  # samples, on average; smaller folds have few pairs, and are pooled
_HORIZON_DIGITS = 3
_RANGES = {"spearman": (-1, 1), "r_squared": (-math.inf, 1), "mean_absolute_error": (0, math.inf)}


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

    def _over_folds(
        self, split: _Split, of_order: _OfOrder, kept: Bools | None = None
    ) -> Statistic:
        counted = np.ones(len(split.samples), bool) if kept is None else kept[split.samples]
        folds = split.folds
        if counted.sum() < _FEWEST_IN_A_FOLD * len(np.unique(folds[counted])):
            folds = np.zeros_like(folds)
        values, influence = [], np.zeros(len(folds))
        for fold in np.unique(folds[counted]):
            inside = counted & (folds == fold)
            samples = split.samples[inside]
            statistic = of_order(
                samples, split.prediction.scores[inside], self.data.batch_codes_of(samples)
            )
            if not math.isnan(statistic.value):
                values.append(statistic.value)
                influence[inside] = statistic.influence
        return (
            Statistic(sum(values) / len(values), influence / len(values))
            if values
            else Statistic(math.nan, influence)
        )

    def statistic(self) -> float:
        return self._over_folds(self.splits()[0], self._agreement).value

    def size_metrics(self, method: str, size: int) -> dict[str, float]:
        statistics = [
            self._over_folds(split, self._agreement) for split in self.splits(method, size)
        ]
        return {self.main_metric: float(np.mean([statistic.value for statistic in statistics]))}

    def _metrics(self, split: _Split) -> dict[str, Statistic]:
        columns = split.prediction.table(self.horizon)
        predicted = {name: np.array(cells) for name, cells in columns.items()}
        main = self._over_folds(split, self._agreement)
        return {self.main_metric: main} | self._further_metrics(split, predicted)

    def _estimate(
        self, metric: str, statistics: list[Statistic], samples: list[Ints]
    ) -> Estimate | None:
        """On a bounded scale, Wilson's interval at the size that has the statistic's variance."""
        if any(math.isnan(statistic.value) for statistic in statistics):
            return None
        units = [self.units[own] for own in samples]
        inflation = 1 if self.is_locked else CROSS_VALIDATION_INFLATION
        normal = Estimate.of_statistics(statistics, units, inflation)
        assert normal.low is not None and normal.high is not None
        least, most = _RANGES.get(metric, (0, 1))
        if metric.endswith("_difference"):
            return normal
        if math.isinf(width := most - least):
            return Estimate(normal.value, max(normal.low, least), min(normal.high, most))
        share, size = min((normal.value - least) / width, 1), len(np.unique(units[0]))
        variance = ((normal.high - normal.value) / Z / width) ** 2
        # One imagined sample keeps a width when nothing varies.
        low, high = wilson(share, (share * (1 - share) + 1 / size) / (variance + 1 / size**2))
        return Estimate(normal.value, least + low * width, least + high * width)

    def _measured(self) -> dict[str, dict[Key, Estimate]]:
        statistics = {
            method: list(map(self._metrics, self.splits(method))) for method in self.tested
        }
        samples, main, measured = [split.samples for split in self.splits()], self.main_metric, {}
        for method, by_split in statistics.items():
            named = {metric: [own[metric] for own in by_split] for metric in by_split[0]}
            if method != OWN_METHOD:
                named[f"{main}_difference"] = [
                    Statistic(
                        ours[main].value - theirs.value, ours[main].influence - theirs.influence
                    )
                    for ours, theirs in zip(statistics[OWN_METHOD], named[main])
                ]
            found = {Key(m): self._estimate(m, own, samples) for m, own in named.items()}
            measured[method] = {key: own for key, own in found.items() if own is not None}
        if Key(main) not in measured[OWN_METHOD]:
            raise DataError(f"{self.data.name}: no two held-out samples can be compared.")
        if self.horizon is not None:
            measured[OWN_METHOD][Key("horizon")] = Estimate(self.horizon)
        return measured

    def of_cohort(self, members: Bools) -> dict[str, Estimate]:
        splits = self.splits()
        statistics = [self._over_folds(split, self._agreement, members) for split in splits]
        found = self._estimate(self.main_metric, statistics, [split.samples for split in splits])
        return {self.main_metric: found} if found else {}

    def ranking_within(self, strata: Ints) -> Estimate | None:
        """Over a split's folds together, as one fold has too few samples in a stratum."""
        crossed, statistics, samples = self._crossed(strata), [], []
        for split in self.splits():
            if (kept := strata[split.samples] >= 0).any():
                samples.append(split.samples[kept])
                statistics.append(
                    self._agreement(
                        samples[-1], split.prediction.scores[kept], crossed[samples[-1]]
                    )
                )
        return self._estimate(self.main_metric, statistics, samples) if statistics else None

    def ranking_by(self, values: Floats, are_ordered: bool, data: Dataset) -> float:
        outcome, batches = cast(Regression, data.outcome), data.batch_codes
        if not are_ordered:
            codes, response = values.astype(int), outcome.response(batches)
            values = (np.bincount(codes, response) / np.bincount(codes).clip(1))[codes]
        return max(outcome.agreement(sign * values, batches).value for sign in (1, -1))


class ContinuousEvaluation(RegressionEvaluation[Continuous]):
    main_metric = ranking_metric = Continuous.order_metric
    ranking_chance = 0

    @classmethod
    def check_plan(cls, plan: Plan, outcome: Continuous) -> None:
        plan.refuse(["horizon"], "is for survival")
        super().check_plan(plan, outcome)

    def _further_metrics(self, split: _Split, predicted: dict[str, Floats]) -> dict[str, Statistic]:
        truth = self.outcome.values[split.samples]
        errors = truth - predicted["predicted"]
        residual, total = _mean(errors**2), _mean((truth - truth.mean()) ** 2)
        variance = total.value or math.nan
        unexplained = residual.value / variance
        return {
            "r_squared": Statistic(
                1 - unexplained, (unexplained * total.influence - residual.influence) / variance
            ),
            "mean_absolute_error": _mean(np.abs(errors)),
            "interval_coverage": _mean(
                1.0 * ((predicted["low"] <= truth) & (truth <= predicted["high"]))
            ),
        }


class SurvivalEvaluation(RegressionEvaluation[Survival]):
    main_metric = ranking_metric = Survival.order_metric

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
        return {"auc": self._over_folds(split, auc), "brier": _mean(errors)}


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


def _mean(values: Floats) -> Statistic:
    return Statistic(float(values.mean()), (values - values.mean()) / len(values))
