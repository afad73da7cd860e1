"""The evaluation of a procedure that predicts a number, or survival.

A figure of order is taken within each fold and then averaged, as two folds' models have unlike
scales. Errors are of all a split's samples together.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.counting.concordance import Figure, agreement, weighted_auc
from bayestwostep.counting.survival import RiskSets, step_at
from bayestwostep.data.columns import Columns
from bayestwostep.data.outcome import Classes, Continuous, Survival
from bayestwostep.errors import DataError
from bayestwostep.evaluation.intervals import CROSS_VALIDATION_INFLATION, Estimate, Z, wilson
from bayestwostep.evaluation.methods import OWN_METHOD
from bayestwostep.evaluation.metrics import Key
from bayestwostep.evaluation.results import Evaluation
from bayestwostep.panels.forecasts import Forecast

_FEWEST_IN_A_FOLD = 8  # samples, on average; smaller folds have few pairs, and are pooled
_HORIZON_DIGITS = 3
_RANGES = {"spearman": (-1, 1), "r_squared": (-math.inf, 1), "mean_absolute_error": (0, math.inf)}


@dataclass(frozen=True, eq=False)
class Split:
    """The folds of one split together."""

    samples: Ints
    folds: Ints  # (samples,)
    forecasts: list[Forecast]  # one for each fold

    @cached_property
    def scores(self) -> Floats:
        return np.concatenate([forecast.scores for forecast in self.forecasts])

    def columns(self, horizon: float | None) -> Columns:
        tables = [forecast.table(horizon) for forecast in self.forecasts]
        return {name: [cell for table in tables for cell in table[name]] for name in tables[0]}


# Of some samples, their scores and their strata.
_OfOrder: TypeAlias = Callable[[Ints, Floats, Ints | None], Figure]


@dataclass(frozen=True, eq=False, kw_only=True)
class GradedEvaluation(Evaluation):
    @property
    def outcome(self) -> Continuous | Survival:
        assert not isinstance(self.data.outcome, Classes)
        return self.data.outcome

    @property
    def main_metric(self) -> str:
        return "concordance" if isinstance(self.outcome, Survival) else "spearman"

    @property
    def ranking_metric(self) -> str:
        return self.main_metric

    @property
    def chance(self) -> float:
        return self.ranking_chance

    @cached_property
    def horizon(self) -> float | None:
        """By default, the median time."""
        if not isinstance(self.outcome, Survival):
            return None
        return self.plan.horizon or float(f"{np.median(self.outcome.times):.{_HORIZON_DIGITS}g}")

    def splits(self, method: str = OWN_METHOD, size: int | None = None) -> list[Split]:
        splits = []
        for folds in self.by_split(method):
            parts = (tested.by_size[size] if size else tested.prediction for _, tested in folds)
            forecasts = [part for part in parts if isinstance(part, Forecast)]
            numbers = np.arange(len(folds)).repeat([len(samples) for samples, _ in folds])
            splits.append(Split(np.concatenate([own for own, _ in folds]), numbers, forecasts))
        return splits

    def _agreement(self, samples: Ints, scores: Floats, strata: Ints | None) -> Figure:
        return agreement(self.outcome.subset(samples), scores, strata)

    def _over_folds(self, split: Split, of_order: _OfOrder, kept: Bools | None = None) -> Figure:
        counted = np.ones(len(split.samples), bool) if kept is None else kept[split.samples]
        folds = split.folds
        if counted.sum() < _FEWEST_IN_A_FOLD * len(np.unique(folds[counted])):
            folds = np.zeros_like(folds)
        values, influence = [], np.zeros(len(folds))
        for fold in np.unique(folds[counted]):
            inside = counted & (folds == fold)
            samples = split.samples[inside]
            figure = of_order(samples, split.scores[inside], self.data.strata_of(samples))
            if not math.isnan(figure.value):
                values.append(figure.value)
                influence[inside] = figure.influence
        return (
            Figure(sum(values) / len(values), influence / len(values))
            if values
            else Figure(math.nan, influence)
        )

    def statistic(self) -> float:
        return self._over_folds(self.splits()[0], self._agreement).value

    def size_figures(self, method: str, size: int) -> dict[str, float]:
        figures = [self._over_folds(split, self._agreement) for split in self.splits(method, size)]
        return {self.main_metric: float(np.mean([figure.value for figure in figures]))}

    def _figures(self, split: Split) -> dict[str, Figure]:
        figures = {self.main_metric: self._over_folds(split, self._agreement)}
        columns = {name: np.array(cells) for name, cells in split.columns(self.horizon).items()}
        if isinstance(self.outcome, Continuous):
            return figures | _errors(self.outcome.values[split.samples], columns)
        assert self.horizon is not None
        cases, controls = censoring_weights(self.outcome, self.horizon)

        def auc(samples: Ints, scores: Floats, strata: Ints | None) -> Figure:
            return weighted_auc(scores, cases[samples], controls[samples], strata)

        survival = columns["survival"]
        errors = cases[split.samples] * survival**2 + controls[split.samples] * (1 - survival) ** 2
        return figures | {"auc": self._over_folds(split, auc), "brier": _mean(errors)}

    def _estimate(self, metric: str, figures: list[Figure], samples: list[Ints]) -> Estimate | None:
        """On a bounded scale, Wilson's interval at the size that has the figure's variance."""
        if any(math.isnan(figure.value) for figure in figures):
            return None
        units = [self.units[own] for own in samples]
        inflation = 1 if self.is_locked else CROSS_VALIDATION_INFLATION
        normal = Estimate.of_figures(figures, units, inflation)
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
        figures = {method: list(map(self._figures, self.splits(method))) for method in self.tested}
        samples, main, measured = [split.samples for split in self.splits()], self.main_metric, {}
        for method, by_split in figures.items():
            named = {metric: [own[metric] for own in by_split] for metric in by_split[0]}
            if method != OWN_METHOD:
                named[f"{main}_difference"] = [
                    Figure(ours[main].value - theirs.value, ours[main].influence - theirs.influence)
                    for ours, theirs in zip(figures[OWN_METHOD], named[main])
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
        figures = [self._over_folds(split, self._agreement, members) for split in splits]
        found = self._estimate(self.main_metric, figures, [split.samples for split in splits])
        return {self.main_metric: found} if found else {}

    def ranking_within(self, strata: Ints) -> Estimate | None:
        """Over a split's folds together, as one fold has too few samples in a stratum."""
        crossed, figures, samples = self._crossed(strata), [], []
        for split in self.splits():
            if (kept := strata[split.samples] >= 0).any():
                samples.append(split.samples[kept])
                figures.append(
                    self._agreement(samples[-1], split.scores[kept], crossed[samples[-1]])
                )
        return self._estimate(self.main_metric, figures, samples) if figures else None

    def _predicted_columns(self, samples: Ints) -> Columns:
        outcome, columns = self.outcome.subset(samples), Columns()
        if isinstance(outcome, Survival):
            columns |= {
                "time": outcome.times.tolist(),
                "event": outcome.events.astype(int).tolist(),
            }
        else:
            columns["outcome"] = outcome.values.tolist()
        for split in self.splits():
            for name, cells in split.columns(self.horizon).items():
                columns.setdefault(name, []).extend(cells)
        return columns


def censoring_weights(outcome: Survival, horizon: float) -> tuple[Floats, Floats]:
    """Of those with an event by the horizon, and of those who outlast it.

    Each is one over the chance of having stayed uncensored for so long.
    """
    sets = RiskSets.of(outcome)
    uncensored = sets.uncensored()
    at_horizon = step_at(sets.times, uncensored, horizon, 1)
    chances = np.where(outcome.times > horizon, at_horizon, uncensored[sets.places])
    weights = 1 / np.where(chances > 0, chances, np.inf)
    return weights * (outcome.events & (outcome.times <= horizon)), weights * (
        outcome.times > horizon
    )


def _mean(values: Floats) -> Figure:
    return Figure(float(values.mean()), (values - values.mean()) / len(values))


def _errors(truth: Floats, columns: dict[str, Floats]) -> dict[str, Figure]:
    errors = truth - columns["predicted"]
    residual, total = _mean(errors**2), _mean((truth - truth.mean()) ** 2)
    variance = total.value or math.nan
    unexplained = residual.value / variance
    return {
        "r_squared": Figure(
            1 - unexplained, (unexplained * total.influence - residual.influence) / variance
        ),
        "mean_absolute_error": _mean(np.abs(errors)),
        "interval_coverage": _mean(1.0 * ((columns["low"] <= truth) & (truth <= columns["high"]))),
    }
