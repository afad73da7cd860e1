"""The time to an event as an outcome."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from bayestwostep.arrays import Bools, Floats, Index, Ints
from bayestwostep.counting.concordance import Statistic, concordance
from bayestwostep.counting.cox import FollowUp, fit_cox
from bayestwostep.counting.scales import standardised
from bayestwostep.counting.significance import bisect_logarithm, ratios_of
from bayestwostep.counting.strata import members_of
from bayestwostep.counting.survival import RiskSets, cox_gradient, martingale_residuals, step_at
from bayestwostep.data.columns import Columns
from bayestwostep.data.disclosure import (
    FEWEST_PEOPLE,
    closing_places,
    people_with,
    round_number_above,
)
from bayestwostep.data.outcomes.outcome import MarkerValues
from bayestwostep.data.outcomes.regression import (
    LEAST_SPREAD,
    Regression,
    RegressionScale,
    upper_half,
)
from bayestwostep.errors import DataError, option
from bayestwostep.records import record, value_record

RISK_GROUPS = ("low", "middle", "high")
_FEWEST_CENSORED = 5  # one for each fold, if folds are to be stratified by the event
# In standard deviations of the calibrated score: a hazard ratio of 150, which only a perfect order
# in a few samples would pass.
_MOST_SPREAD = 5
_BISECTIONS = 12
_MOST_TIMES = 25  # at which the hazard is kept, so that it is short enough to print
_LARGEST_RISK = 50  # survival is then 0 to any precision


@value_record
class RiskScale(RegressionScale):
    """A proportional-hazards model, in which the score is the log hazard ratio."""

    times: tuple[float, ...]  # rising; the last is the end of follow-up
    hazards: tuple[float, ...]  # cumulative, at a score of 0
    group_cuts: tuple[float, ...]  # between equally large risk groups
    is_linear: bool = True  # between the times, and from 0; or else it rises in steps

    @property
    def follow_up(self) -> float:
        return self.times[-1]

    def survival(self, scores: Floats, horizon: float) -> Floats:
        if self.is_linear:
            hazard = float(np.interp(horizon, [0, *self.times], [0, *self.hazards]))
        else:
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


@record
class Survival(Regression):
    kind, order_metric, high_means = "time", "concordance", "higher risk"
    marker_columns = (
        "points_to concordance q_value direction p_value "
        "apparent_hazard_ratio hazard_ratio_low hazard_ratio_high per"
    )
    has_noisy_slopes = True

    event_column: str
    times: Floats  # (samples,)
    events: Bools  # False if the time is censored

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, self.event_column

    @property
    def quantity(self) -> Floats:
        return self.times

    @property
    def summary(self) -> str:
        return f"{self.events.sum():,} events"

    def table(self) -> Columns:
        return {"time": self.times.tolist(), "event": self.events.astype(int).tolist()}

    def subset(self, chosen: Index) -> Self:
        return replace(self, times=self.times[chosen], events=self.events[chosen])

    @cached_property
    def codes(self) -> Ints:
        codes: Ints = 2 * np.unique(self.times, return_inverse=True)[1] + ~self.events
        return codes

    @cached_property
    def strata(self) -> Ints:
        has_censoring = np.count_nonzero(~self.events) >= _FEWEST_CENSORED
        return (self.events if has_censoring else upper_half(-self.times)).astype(int)

    @property
    def informative(self) -> tuple[int, str]:
        return int(self.events.sum()), f"events in {self.event_column!r}"

    @property
    def risk_sets(self) -> RiskSets:
        return RiskSets.of(self.times, self.events)

    def response(self, batches: Ints | None) -> Floats:
        """Martingale residuals."""
        residuals = np.empty(len(self.times))
        for members in members_of(batches, len(residuals)):
            residuals[members] = martingale_residuals(self.times[members], self.events[members])
        return standardised(residuals, batches)

    def agreement(self, scores: Floats, batches: Ints | None) -> Statistic:
        return concordance(self.times, self.events, scores, batches)

    def marker_ratios(self, marker: MarkerValues, points_to: object, z: float) -> dict[str, object]:
        model = fit_cox(
            FollowUp.of(self.times, self.events, marker.batches, marker.units), marker.term[None]
        )
        if model is None:
            return {}
        error = model.variance(0, marker.units) ** 0.5
        ratios = ratios_of(model.coefficients[0] + z * error * np.array([0, -1, 1]))
        return dict(zip(("apparent_hazard_ratio", "hazard_ratio_low", "hazard_ratio_high"), ratios))

    def slope(self, unit_scores: Floats, batches: Ints | None) -> float:
        """Cox's. The partial likelihood is concave, so bisection finds its maximum."""
        parts = [
            (self.subset(members).risk_sets, self.events[members], unit_scores[members])
            for members in members_of(batches, len(unit_scores))
        ]

        def too_steep(slope: Floats) -> Bools:
            rises = (own @ cox_gradient(sets, events, slope * own) for sets, events, own in parts)
            return np.asarray(sum(rises) <= 0)

        low, high = np.log([LEAST_SPREAD, _MOST_SPREAD])
        return float(bisect_logarithm(too_steep, low, high, _BISECTIONS))

    def scale(self, scores: Floats, people: Ints) -> RiskScale:
        sets = self.risk_sets
        hazards = sets.cumulative_hazard(np.exp(np.clip(scores, -_LARGEST_RISK, _LARGEST_RISK)))
        times, are_steps = self._shareable_times(people)
        cuts = np.quantile(scores, np.arange(1, len(RISK_GROUPS)) / len(RISK_GROUPS))
        return RiskScale(
            tuple(times),
            tuple(step_at(sets.times, hazards, time, 0) for time in times.values()),
            tuple(cuts.tolist()),
            is_linear=not are_steps,
        )

    def _shareable_times(self, people: Ints) -> tuple[dict[float, float], bool]:
        """Rising times that are no one person's, each with the time whose hazard it gets.

        Also whether time is coarse, as in whole years, so that the hazard rises in steps.
        """
        sets = self.risk_sets
        is_rare = people_with(sets.places, people) < FEWEST_PEOPLE
        events = people_with(sets.places[self.events], people[self.events], len(is_rare))
        times, rare, shared = sets.times.tolist(), set(sets.times[is_rare].tolist()), {}
        steps = np.flatnonzero(events).tolist()
        are_steps = bool(len(steps) <= _MOST_TIMES and 2 * events[~is_rare].sum() > events.sum())
        ends = closing_places(events, max(FEWEST_PEOPLE, events.sum() / _MOST_TIMES))
        for place in steps if are_steps else ends:
            time = shown = times[place]
            if is_rare[place]:
                since_last = ([0, *times][place] + time) / 2
                shown = round_number_above(since_last if are_steps else time, rare)
            shared[shown] = max(time, shown)
        end = round_number_above(times[-1], rare) if is_rare[-1] else times[-1]
        return dict(sorted((shared | {end: end}).items())), are_steps


def refuse_late_horizon(horizon: float | None, follow_up: float, whose: str = "the") -> None:
    if horizon is not None and horizon > follow_up:
        raise DataError(
            f"{option('horizon', horizon)} is not within {whose} follow-up, which ends at "
            f"{follow_up:g}. Give it in the unit of the times."
        )
