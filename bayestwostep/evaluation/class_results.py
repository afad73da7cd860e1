"""The evaluation of a procedure that predicts classes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.counting.auc import area_under_curve
from bayestwostep.counting.strata import balancing_weights, chance_accuracy, is_mixed
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.outcomes.class_calibration import ClassPrediction
from bayestwostep.data.outcomes.classes import Classes
from bayestwostep.evaluation import clinical
from bayestwostep.evaluation.intervals import Estimate, Intervals, weightings
from bayestwostep.evaluation.methods import OWN_METHOD
from bayestwostep.evaluation.metrics import Key, balanced_accuracy, measure
from bayestwostep.evaluation.results import Evaluation, Split
from bayestwostep.options.commands import Plan
from bayestwostep.preparation.outcomes import positive_class, required_positive

_ACCURACY, _BALANCED, _AUC = Key("accuracy"), Key("balanced_accuracy"), Key("auc")
_COMPARED = _ACCURACY, _BALANCED, _AUC
_ENOUGH_REWEIGHTED, _ENOUGH_OF_A_CLASS = 20_000, 500  # for a variance to within a few per cent
_Split: TypeAlias = Split[ClassPrediction]


@dataclass(frozen=True, eq=False, kw_only=True)
class ClassEvaluation(Evaluation[Classes, ClassPrediction]):
    main_metric, ranking_metric = _BALANCED.metric, _AUC.metric

    @classmethod
    def check_plan(cls, plan: Plan, outcome: Classes) -> None:
        plan.refuse(["horizon"], "is for survival")
        positive_class(outcome.names, plan.positive)
        if plan.prevalence is not None:
            required_positive(outcome.names, plan.positive, "prevalence")

    @cached_property
    def positive(self) -> int | None:
        return positive_class(self.outcome.names, self.plan.positive)

    @property
    def chance(self) -> float:
        return max(chance_accuracy(split.strata, split.batches) for split in self.splits())

    def statistic(self) -> float:
        first = self.splits()[0]
        return balanced_accuracy(first.strata, first.prediction.calls, first.batches)

    def _intervals(self, split: _Split, positive: int | None) -> Intervals:
        tested, units = self.outcome.subset(split.samples), self.units[split.samples]
        return Intervals.of(tested, units, positive, len(self.folds), split.weights)

    def has_textbook_intervals(self, split: _Split | None = None) -> bool:
        """They take one fixed model, and independent samples of equal weight."""
        weights = (split or self.splits()[0]).weights
        return self.is_locked and self.data.design.groups is None and np.allclose(weights, 1)

    def _estimated(
        self, splits: list[_Split], resampled: dict[Key, Floats], positive: int | None
    ) -> dict[Key, Estimate]:
        first, intervals = splits[0], self._intervals(splits[0], positive)
        found = {
            key: intervals.around(key, values)
            for key, values in resampled.items()
            if not np.isnan(values).any()  # as of a class that was never tested
        }
        if self.has_textbook_intervals(first):
            found |= clinical.textbook_intervals(first.strata, first.prediction, positive)
        return found

    def _measured(self) -> dict[str, dict[Key, Estimate]]:
        splits, positive = {method: self.splits(method) for method in self.tested}, self.positive
        resampled = {method: self._resampled(own, positive) for method, own in splits.items()}
        ours, measured = splits[OWN_METHOD][0], {}
        intervals = self._intervals(ours, positive)
        for method, own in splits.items():
            found = measured[method] = self._estimated(own, resampled[method], positive)
            if positive is not None and self.plan.prevalence is not None:
                found |= clinical.predictive_values(found, self.plan.prevalence)
            if method == OWN_METHOD:
                found |= self._calibration(own)
                continue
            for key in (key for key in _COMPARED if key in found):
                gains = resampled[OWN_METHOD][key] - resampled[method][key]
                gain = intervals.around_difference(key, gains)
                if key == _AUC and positive is not None and self.has_textbook_intervals(ours):
                    scores = (split.prediction.probabilities[positive] for split in (ours, own[0]))
                    gain = clinical.delong(ours.strata == positive, *scores) or gain
                found[Key(f"{key.metric}_difference")] = gain
        return measured

    def _calibration(self, splits: list[_Split]) -> dict[Key, Estimate]:
        if (positive := self.positive) is None:
            return {}
        lines = [
            clinical.calibration_line(
                s.prediction.probabilities[positive], s.strata == positive, s.weights
            )
            for s in splits
        ]
        units = [self.units[split.samples] for split in splits]
        inflation = 1 if self.is_locked else self._intervals(splits[0], positive).inflation
        return {
            Key(name): Estimate.of_statistics([line[name] for line in lines], units, inflation)
            for name in lines[0]
            if all(name in line for line in lines)
        }

    def _among(
        self, kept: Bools, batches: Ints | None, positive: int | None
    ) -> dict[Key, Estimate]:
        splits = []
        for split in self.splits():
            within = None if batches is None else batches[split.samples]
            split = replace(split, batches=within).part(kept[split.samples])
            if len(split.samples) and split.batches is not None:
                split = split.part(is_mixed(split.strata, split.batches))
            if len(set(split.strata.tolist())) > 1:
                splits.append(split)
        return (
            self._estimated(splits, self._resampled(splits, positive), positive) if splits else {}
        )

    def of_cohort(self, members: Bools) -> dict[str, Estimate]:
        found = self._among(members, None, self.positive)
        return {key.metric: found[key] for key in (_AUC, _BALANCED) if key in found}

    def ranking_within(self, strata: Ints) -> Estimate | None:
        return self._among(strata >= 0, self._crossed(strata), None).get(_AUC)

    def ranking_by(self, values: Floats, are_ordered: bool, data: Dataset) -> float:
        outcome, areas = data.classes, []
        weights = balancing_weights(outcome.labels, data.batch_codes)
        for members in outcome.strata_members[outcome.strata_sizes > 0]:
            scores = values
            if not are_ordered:
                codes = values.astype(int)
                totals = np.bincount(codes, weights)
                scores = (np.bincount(codes, weights * members) / np.where(totals, totals, 1))[
                    codes
                ]
            area = area_under_curve(scores, members, weights).value
            areas.append(max(area, 1 - area))
        return float(np.mean(areas))

    def _resampled(self, splits: list[_Split], positive: int | None) -> dict[Key, Floats]:
        """Each metric's values, (splits, weightings).

        Of very many samples a part is reweighted, and its deviations are scaled to the whole.
        """
        first = splits[0]
        class_sizes = np.bincount(first.strata)
        parts = min(
            np.count_nonzero(np.bincount(self.units[first.samples])) // _ENOUGH_REWEIGHTED,
            class_sizes[class_sizes > 0].min() // _ENOUGH_OF_A_CLASS,
        )
        if parts < 2:
            return self._reweighted(splits, positive)
        part_of_unit = np.random.default_rng(0).integers(parts, size=self.units.max() + 1)
        is_drawn = part_of_unit[self.units] == 0
        of_part = self._reweighted(
            [split.part(is_drawn[split.samples]) for split in splits], positive
        )
        of_all = [measure(s.strata, s.prediction, s.weights[None], positive) for s in splits]
        return {
            key: np.stack([own[key] for own in of_all]) + (values - values[:, :1]) / parts**0.5
            for key, values in of_part.items()
        }

    def _reweighted(self, splits: list[_Split], positive: int | None) -> dict[Key, Floats]:
        tested = np.zeros(len(self.data), bool)
        for split in splits:
            tested[split.samples] = True
        units, places = np.unique(self.units[tested], return_inverse=True)[1], tested.cumsum() - 1
        batches: dict[Key, list[Floats]] = {}
        for weights in weightings(units, self.seed):
            by_split = [
                measure(s.strata, s.prediction, weights[:, places[s.samples]] * s.weights, positive)
                for s in splits
            ]
            for key in by_split[0]:
                batches.setdefault(key, []).append(np.stack([found[key] for found in by_split]))
        return {key: np.hstack(values) for key, values in batches.items()}

    def size_metrics(self, method: str, size: int) -> dict[str, float]:
        by_split = [
            measure(split.strata, split.prediction, split.weights[None], self.positive)
            for split in self.splits(method, size)
        ]
        return {key.metric: float(np.mean([own[key] for own in by_split])) for key in _COMPARED}

    def confusion(self) -> Floats:
        """Samples by (class, call), averaged over the splits."""
        splits, counts = self.splits(), np.zeros((self.outcome.count,) * 2)
        for split in splits:
            np.add.at(counts, (split.strata, split.prediction.calls), 1)
        return counts / len(splits)
