"""A panel's markers as a table for a paper or a lab: what each does alone, and how sure that is."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from bayestwostep.arrays import MISSING, Bools, Floats, Ints
from bayestwostep.counting.auc import area_under_curve, score_interval
from bayestwostep.counting.concordance import agreement
from bayestwostep.data.columns import Columns, columns_of
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Features
from bayestwostep.data.outcome import Classes, Continuous, Survival
from bayestwostep.panels.binning import Binning
from bayestwostep.panels.contrasts import is_mostly_at_floor, normal_scores
from bayestwostep.panels.discovery import discoveries_in
from bayestwostep.panels.selection import Selection
from bayestwostep.tasks.runner import SERIAL, Runner

ERROR_RATE = 0.05  # the share of the intervals that may miss
_HEADER = "rank marker points_to auc q_value direction auc_low auc_high p_value"
_GRADED_HEADER = "rank marker points_to {} q_value direction p_value"


@dataclass(frozen=True, eq=False)
class _Reading:
    """One way to read a marker: as values that are high for the class that it points to."""

    direction: str
    values: Floats  # (samples,)


@dataclass(frozen=True, eq=False)
class _Effect:
    direction: str
    label: int
    area: float
    cases: Bools  # (samples,) of the class, with a value
    controls: Bools


def marker_table(data: Dataset, selection: Selection, runner: Runner = SERIAL) -> Columns:
    """Best first. Intervals and q-values allow for the choice among all the table's features."""
    markers, found = selection.markers, discoveries_in(data, runner)
    # Benjamini and Yekutieli (2005): this level keeps the error rate among those selected.
    z = -NormalDist().inv_cdf(ERROR_RATE / 2 * max(len(markers), 1) / len(data.features))
    outcome, rows = data.outcome, []
    is_survival = isinstance(outcome, Survival)
    for rank, marker in enumerate(markers.tolist(), 1):
        tests = np.flatnonzero(found.owners == marker)
        contrast = int(found.p_values[tests].argmin())
        p_value, q_value = (
            _significant_digits(values[tests[contrast]])
            for values in (found.p_values, found.q_values)
        )
        readings = _readings(data, marker, contrast)
        if isinstance(outcome, Classes):
            points_to, area, direction, low, high = _class_effect(readings, data, z)
            cells = [points_to, area, q_value, direction, low, high, p_value]
        else:
            direction, figure = _graded_effect(readings, outcome, data.strata)
            cells = [
                "higher risk" if is_survival else "higher values",
                figure,
                q_value,
                direction,
                p_value,
            ]
        rows.append([rank, data.features.names[marker], *cells])
    graded = _GRADED_HEADER.format("concordance" if is_survival else "spearman")
    table = columns_of(_HEADER if isinstance(outcome, Classes) else graded, rows)
    table |= _partners(selection, data.features)
    described = _descriptions(data.features, markers)
    return table | {f"{name}_" if name in table else name: described[name] for name in described}


def _class_effect(readings: list[_Reading], data: Dataset, z: float) -> tuple[object, ...]:
    effect = _strongest_effect(readings, data)
    cases, controls = (len(set(data.units[side])) for side in (effect.cases, effect.controls))
    if not cases or not controls:
        return (None,) * 5
    low, high = (round(end, 4) for end in score_interval(effect.area, cases, controls, z))
    return data.outcome.names[effect.label], round(effect.area, 4), effect.direction, low, high


def _graded_effect(
    readings: list[_Reading], outcome: Continuous | Survival, strata: Ints | None
) -> tuple[str | None, float | None]:
    figures = {}
    for reading in readings:
        if (present := ~np.isnan(reading.values)).any():
            within = None if strata is None else strata[present]
            figure = agreement(outcome.subset(present), reading.values[present], within).value
            if not np.isnan(figure):
                figures[reading.direction] = round(figure, 4)
    return max(figures.items(), key=lambda found: found[1], default=(None, None))


def _significant_digits(probability: float) -> float:
    return float(f"{probability:.3g}")


def _readings(data: Dataset, marker: int, contrast: int) -> list[_Reading]:
    """Of the marker's contrast with this number; see `contrasts_of` for their order."""
    values, feature = data.matrix.row(marker), data.features.describe(marker)
    if feature.kind == "category":
        return [
            _Reading(f"is {level}", np.where(np.isnan(values), np.nan, values == code))
            for code, level in enumerate(feature.levels)
        ]
    if contrast == 0:
        return [_Reading("high", values), _Reading("low", -values)]
    binned = Binning().apply(data, np.array([marker]))
    if is_mostly_at_floor(np.bincount(binned.codes[0])[None, :MISSING].astype(float))[0]:
        detected = np.where(binned.codes[0] > 0, values, np.nan)
        return [_Reading("high if detected", detected), _Reading("low if detected", -detected)]
    (scores,) = normal_scores(binned).cells
    distances = np.where(np.isnan(values), np.nan, np.abs(scores))
    return [_Reading("high or low", distances), _Reading("middling", -distances)]


def _strongest_effect(readings: list[_Reading], data: Dataset) -> _Effect:
    """The reading and class with the greatest area against the rest; the first, of equals."""
    effects = []
    for reading in readings:
        present = ~np.isnan(reading.values)
        for label, members in enumerate(data.outcome.indicators):
            cases, controls = present & members, present & ~members
            area = 0.0
            if cases.any() and controls.any():
                area = area_under_curve(reading.values[cases], reading.values[controls])
            effects.append(_Effect(reading.direction, label, area, cases, controls))
    return max(effects, key=lambda effect: round(effect.area, 9))


def _partners(selection: Selection, features: Features) -> Columns:
    if not selection.panel.options.pairs:
        return {}
    partners = {
        member: (features.names[other], _significant_digits(pair.p_value))
        for pair in selection.choice.candidates.pairs
        for member, other in ((pair.first, pair.second), (pair.second, pair.first))
    }
    rows = (partners.get(marker, (None, None)) for marker in selection.markers.tolist())
    return columns_of("partner pair_p_value", rows)


def _descriptions(features: Features, markers: Ints) -> Columns:
    columns: Columns = {}
    alleles = list(map(features.alleles_of, features.names_of(markers)))
    if any(alleles):  # "high" then means more copies of this one
        columns["counted_allele"] = [site.counted if site else None for site in alleles]
    return columns | {
        name: [cells[marker] for marker in markers.tolist()]
        for name, cells in features.annotations.items()
    }
