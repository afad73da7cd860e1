"""The metrics that a diagnostic study reports, in the forms that its reviewers know."""

import math

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.counting.auc import area_under_curve
from bayestwostep.counting.concordance import Statistic
from bayestwostep.counting.significance import logistic_coefficient
from bayestwostep.data.outcomes.class_calibration import ClassPrediction
from bayestwostep.evaluation.intervals import Estimate, Z, wilson
from bayestwostep.evaluation.metrics import Key

_SUREST = 1e-9  # so that a probability has a logit


def delong(are_cases: Bools, scores: Floats, rival: Floats | None = None) -> Estimate | None:
    """An AUC, or its paired difference from a rival's. None if the interval would have no width."""
    cases, controls = int(are_cases.sum()), int((~are_cases).sum())
    if min(cases, controls) < 2:
        return None
    value, influence = area_under_curve(scores, are_cases)
    if rival is not None:
        other = area_under_curve(rival, are_cases)
        value, influence = value - other.value, influence - other.influence
    sizes = np.where(are_cases, cases, controls)
    half = Z * math.sqrt((influence**2 * sizes / (sizes - 1)).sum())
    least = 0 if rival is None else -1
    return (
        Estimate(value, max(value - half, least), min(value + half, 1)) if half > _SUREST else None
    )


def textbook_intervals(
    labels: Ints, prediction: ClassPrediction, positive: int | None
) -> dict[Key, Estimate]:
    """DeLong's for areas, and Wilson's for proportions."""

    def proportion(right: Bools) -> Estimate | None:
        share = float(right.sum() / max(len(right), 1))
        return Estimate(share, *wilson(share, len(right))) if len(right) else None

    found = {Key("accuracy"): proportion(prediction.calls == labels)}
    for label, probabilities in enumerate(prediction.probabilities):
        inside, called = labels == label, prediction.calls == label
        for metric, estimate in (
            ("auc", delong(inside, probabilities)),
            ("sensitivity", proportion(called[inside])),
            ("specificity", proportion(~called[~inside])),
        ):
            found[Key(metric, label)] = estimate
            if label == positive:
                found[Key(metric)] = estimate
    return {key: estimate for key, estimate in found.items() if estimate is not None}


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
