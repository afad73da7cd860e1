"""From a score to a number on the outcome's own scale, or to a chance of survival.

Both scales are fitted to the scores of samples that inner folds held out.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from bayestwostep.arrays import Floats, Index, Ints
from bayestwostep.counting.responses import standardised
from bayestwostep.counting.scales import Scale, rank_scores
from bayestwostep.counting.strata import members_of
from bayestwostep.counting.survival import RiskSets, cox_gradient, step_at
from bayestwostep.data.columns import Columns
from bayestwostep.data.outcome import Continuous, Survival
from bayestwostep.errors import DataError, option

COVERAGE = 0.9
RISK_GROUPS = ("low", "middle", "high")
# In standard deviations of the calibrated score. The least keeps a useless score's order; the most
# is a hazard ratio of 150, which only a perfect order in a few samples would pass.
_LEAST_SPREAD, _MOST_SPREAD = 1e-3, 5
_BISECTIONS = 12
_MOST_TIMES = 500  # at which the hazard is kept
_LARGEST_RISK = 50  # survival is then 0 to any precision


@dataclass(frozen=True)
class ValueScale:
    scale: Scale
    reach: float  # of the interval, on each side of the score

    def columns(self, scores: Floats, horizon: float | None) -> Columns:
        sides = {"predicted": 0, "low": -self.reach, "high": self.reach}
        return {name: self.scale.value_of(scores + side).tolist() for name, side in sides.items()}


@dataclass(frozen=True)
class RiskScale:
    """A proportional-hazards model, in which the score is the log hazard ratio."""

    times: tuple[float, ...]  # rising; the last is the end of follow-up
    hazards: tuple[float, ...]  # cumulative, at a score of 0
    group_cuts: tuple[float, ...]  # between equally large risk groups

    def survival(self, scores: Floats, horizon: float) -> Floats:
        hazard = step_at(np.array(self.times), np.array(self.hazards), horizon, 0)
        return np.exp(-hazard * np.exp(np.minimum(scores, _LARGEST_RISK)))

    def groups(self, scores: Floats) -> Ints:
        return np.searchsorted(self.group_cuts, scores)

    def columns(self, scores: Floats, horizon: float | None) -> Columns:
        columns: Columns = {"risk": scores.tolist()}
        if horizon is not None:
            columns["survival"] = self.survival(scores, horizon).tolist()
        return columns | {
            "risk_group": [RISK_GROUPS[group] for group in self.groups(scores).tolist()]
        }


@dataclass(frozen=True, eq=False)
class Forecast:
    scores: Floats  # (samples,) higher for a larger value, or a higher risk
    scale: ValueScale | RiskScale

    def subset(self, chosen: Index) -> "Forecast":
        return replace(self, scores=self.scores[chosen])

    def table(self, horizon: float | None = None) -> Columns:
        return self.scale.columns(self.scores, horizon)


def refuse_late_horizon(horizon: float | None, follow_up: float) -> None:
    if horizon is not None and horizon >= follow_up:
        raise DataError(
            f"{option('horizon', horizon)} is not within the follow-up, which ends at "
            f"{follow_up:g}. Give it in the unit of the times."
        )


def calibrated_scale(
    outcome: Continuous | Survival, scores: Floats, strata: Ints | None
) -> tuple[float, ValueScale | RiskScale]:
    """The factor on the scores, which is fitted within strata, and the scale of their product."""
    unit_scores = standardised(scores.astype(float), strata)
    deviation = float(unit_scores @ scores / len(scores)) or 1.0
    if isinstance(outcome, Survival):
        slope = _cox_slope(outcome, unit_scores, strata) / deviation
        return slope, _risk_scale(outcome, slope * scores.astype(float))
    normal = rank_scores(outcome.values)
    slope = max(float(unit_scores @ normal / len(scores)), _LEAST_SPREAD) / deviation
    return slope, _value_scale(outcome.values, normal, slope * scores.astype(float))


def _cox_slope(outcome: Survival, scores: Floats, strata: Ints | None) -> float:
    """The partial likelihood is concave, so bisection finds where its derivative is zero."""
    parts = [
        (outcome.subset(members), scores[members]) for members in members_of(strata, len(scores))
    ]
    low, high = math.log(_LEAST_SPREAD), math.log(_MOST_SPREAD)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        rises = sum(own @ cox_gradient(part, math.exp(middle) * own) for part, own in parts) > 0
        low, high = (middle, high) if rises else (low, middle)
    return math.exp((low + high) / 2)


def _risk_scale(outcome: Survival, risks: Floats) -> RiskScale:
    sets = RiskSets.of(outcome)
    hazards = sets.cumulative_hazard(np.exp(np.clip(risks, -_LARGEST_RISK, _LARGEST_RISK)))
    steps = np.flatnonzero(sets.events)
    kept = np.union1d(steps[:: 1 + len(steps) // _MOST_TIMES], [len(hazards) - 1])
    cuts = np.quantile(risks, np.arange(1, len(RISK_GROUPS)) / len(RISK_GROUPS))
    return RiskScale(*(tuple(part.tolist()) for part in (sets.times[kept], hazards[kept], cuts)))


def _value_scale(values: Floats, normal: Floats, scores: Floats) -> ValueScale:
    """The interval is conformal: a new error is below this quantile of n in 90% of cases."""
    targets = normal - (normal - scores).mean()
    reach = np.quantile(np.abs(targets - scores), COVERAGE, method="weibull")
    return ValueScale(_with_tails(Scale.through(values, targets), values), float(reach))


def _with_tails(scale: Scale, training: Floats) -> Scale:
    """One more knot at each end, as 2 / (n + 1) of new values lie beyond those of training.

    Each continues the last unit of the score. An extreme that repeats is a bound, and so is zero.
    """
    values, scores = list(scale.values), list(scale.scores)
    for end, outwards in ((0, -1), (-1, 1)):
        if np.count_nonzero(training == values[end]) == 1:
            beyond = 2 * values[end] - float(scale.value_of(np.array(scores[end] - outwards)))
            place = 0 if end == 0 else len(values)
            scores.insert(place, scores[end] + outwards)
            values.insert(place, max(beyond, 0) if scale.values[0] >= 0 else beyond)
    return Scale(tuple(values), tuple(scores))
