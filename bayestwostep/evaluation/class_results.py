"""The evaluation of a procedure that predicts classes."""

from functools import cached_property
from typing import TypeAlias

import numpy as np

from bayestwostep.arrays import Bools, Floats
from bayestwostep.counting.auc import area_under_curve
from bayestwostep.counting.concordance import Statistic
from bayestwostep.counting.significance import logistic_coefficient
from bayestwostep.counting.strata import chance_accuracy
from bayestwostep.data.outcomes.class_calibration import ClassPrediction
from bayestwostep.data.outcomes.classes import Classes
from bayestwostep.evaluation.intervals import Estimate
from bayestwostep.evaluation.metrics import Key, balanced_accuracy, measure
from bayestwostep.evaluation.results import Evaluation, Split
from bayestwostep.options.commands import Plan
from bayestwostep.preparation.outcomes import positive_class, required_positive

_ACCURACY, _BALANCED, _AUC = Key("accuracy"), Key("balanced_accuracy"), Key("auc")
_SUREST = 1e-9  # so that a probability has a logit
_Split: TypeAlias = Split[ClassPrediction]


class ClassEvaluation(Evaluation[Classes, ClassPrediction]):
    main_metric, ranking_metric = _BALANCED.metric, _AUC.metric
    compared = _ACCURACY.metric, _BALANCED.metric, _AUC.metric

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

    def highest_statistic(self) -> float:
        split = self._with_untested()
        calls = np.append(split.prediction.calls, split.strata[len(split.prediction.calls) :])
        return balanced_accuracy(split.strata, calls, split.batches)

    def _limits(self, metric: str) -> tuple[float, float]:
        if metric.startswith("brier") and self.outcome.count > 2:
            return 0, 2
        return super()._limits(metric)

    def _statistics(self, split: _Split, with_calibration: bool = False) -> dict[Key, Statistic]:
        positive, prediction = self.positive, split.prediction
        found = measure(split.strata, prediction, split.weights, positive)
        if with_calibration and positive is not None:
            chances, are_cases = prediction.probabilities[positive], split.strata == positive
            line = calibration_line(chances, are_cases, split.weights)
            found |= {Key(name): statistic for name, statistic in line.items()}
        return found

    def ranking(self, split: _Split, scores: Floats) -> Statistic:
        labels = range(len(scores)) if self.positive is None else [self.positive]
        areas = [area_under_curve(scores[c], split.strata == c, split.weights) for c in labels]
        return Statistic.averaged(areas)

    def _derived(self, found: dict[Key, Estimate]) -> dict[Key, Estimate]:
        if self.positive is None or self.plan.prevalence is None:
            return {}
        return predictive_values(found, self.plan.prevalence)

    def confusion(self) -> Floats:
        """Samples by (class, call), averaged over the splits."""
        splits, counts = self.splits(), np.zeros((self.outcome.count,) * 2)
        for split in splits:
            np.add.at(counts, (split.strata, split.prediction.calls), 1)
        return counts / len(splits)


def predictive_values(found: dict[Key, Estimate], prevalence: float) -> dict[Key, Estimate]:
    """By Bayes's rule. Each bound takes both sensitivity and specificity at theirs."""
    if not {Key("sensitivity"), Key("specificity")} <= found.keys():
        return {}
    sensitivity, specificity = (
        np.array([own.value, own.low, own.high])
        for own in (found[Key("sensitivity")], found[Key("specificity")])
    )
    right_and_wrong = {
        "ppv": (prevalence * sensitivity, (1 - prevalence) * (1 - specificity)),
        "npv": ((1 - prevalence) * specificity, prevalence * (1 - sensitivity)),
    }
    return {
        Key(name): Estimate(*(right / (right + wrong)).tolist())
        for name, (right, wrong) in right_and_wrong.items()
        if (right + wrong).all()
    }


def calibration_line(
    probabilities: Floats, are_cases: Bools, weights: Floats
) -> dict[str, Statistic]:
    """Cox's: logistic regression of the truth on the logit. Ideal are slope 1 and intercept 0.

    The intercept is fitted with the slope held at 1. Classes that do not overlap have no slope.
    """
    bounded = np.clip(probabilities.astype(float), _SUREST, 1 - _SUREST)
    logits, ones = np.log(bounded / (1 - bounded)), np.ones(len(bounded))
    cases, controls = (logits[side & (weights > 0)] for side in (are_cases, ~are_cases))
    if not len(cases) or not len(controls):
        return {}
    line = {"calibration_intercept": logistic_coefficient(ones[None], logits, are_cases, weights)}
    if cases.min() < controls.max() and controls.min() < cases.max():
        line["calibration_slope"] = logistic_coefficient(
            np.stack([ones, logits]), 0 * ones, are_cases, weights
        )
    return line
