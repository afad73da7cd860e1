"""Apply a panel to a new cohort: what is doubtful about each call, and how to check it by hand."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayestwostep.arrays import Floats
from bayestwostep.data.columns import Columns, columns_of
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Feature
from bayestwostep.data.matching import check_cohort
from bayestwostep.data.spelling import spelt
from bayestwostep.errors import option, some
from bayestwostep.panels.panel import Panel
from bayestwostep.panels.quality import Quality, is_shifted, qualities
from bayestwostep.preparation.rescaling import ASSUMPTION, refuse_small_cohorts

_REMEDY = (
    "On another platform or scale, such as logs against raw values, the cuts mean nothing; "
    f"{option('rescale', True)} bins a cohort by its own quantiles."
)
_FAULTS: dict[Quality, str] = {
    "all_missing": "No marker has a value in {}.",
    "all_zero": "Every value is zero in {}.",
    "off_scale": "Values lie far from the training range in {}. " + _REMEDY,
}
INTERCEPT = "(intercept)"


@dataclass(frozen=True, eq=False)
class CohortCalls:
    values: Floats  # (the panel's features, samples) as it read them
    qualities: list[Quality]
    warnings: list[str]

    def withheld(self, columns: Columns, call_all: bool) -> Columns:
        """With a failed sample's cells empty, unless `call_all`; and then each one's quality."""
        is_called = [call_all or quality == "ok" for quality in self.qualities]
        kept = {
            name: [cell if called else None for cell, called in zip(cells, is_called)]
            for name, cells in columns.items()
        }
        return kept | {"quality": list(self.qualities)}


def read_cohort(panel: Panel, table: Dataset, allow_absent: bool = False) -> CohortCalls:
    warnings = panel.warnings + check_cohort(panel.inputs.markers, table, allow_absent)
    if panel.inputs.preparation.rescales:
        refuse_small_cohorts(table)
        warnings.append(f"Each cohort is binned by its own quantiles, {ASSUMPTION}.")
    normalised = panel.inputs.preparation.within_samples(panel.inputs.with_covariates(table))
    matched = panel.inputs.matched(normalised)
    warnings += matched.warnings
    found = qualities(panel, table, normalised, matched.values)
    for fault, message in _FAULTS.items():
        if failed := [name for name, own in zip(table.samples.ids, found) if own == fault]:
            warnings.append(message.replace("{}", some(failed), 1))
    if "off_scale" not in found and _markers_are_shifted(panel, matched.values):
        warnings.append(f"Many markers lie far from the training range. {_REMEDY}")
    return CohortCalls(matched.values, found, warnings)


def _markers_are_shifted(panel: Panel, values: Floats) -> bool:
    """A cohort of severe cases looks so too, so this alone withholds no call."""
    varies = np.flatnonzero(panel.ranges[:, 0] < panel.ranges[:, 1])
    return is_shifted(values[varies], panel.ranges[varies])


def score_columns(panel: Panel, points: Floats) -> Columns:
    """From points (classes, features, samples)."""
    names = [f"score_{name}" for name in panel.classes] or ["score"]
    return dict(zip(names, (panel.intercepts[:, None] + points.sum(axis=1)).tolist()))


def point_table(panel: Panel, ids: Sequence[str], values: Floats, points: Floats) -> Columns:
    """A row for each sample, feature and class. Those of a sample and class add up to its score."""
    classes: Sequence[str | None] = panel.classes or (None,)
    features, rows = panel.inputs.features, []
    for sample, own_values, own_points in zip(ids, values.T, points.T):
        shown = [_shown(*pair, panel) for pair in zip(features, own_values)]
        names = [*(feature.name for feature in features), INTERCEPT]
        for name, value, by_class in zip(names, [*shown, None], [*own_points, panel.intercepts]):
            rows += [(sample, name, value, *pair) for pair in zip(classes, by_class.tolist())]
    return columns_of("sample marker value class points", rows)


def _shown(feature: Feature, value: float, panel: Panel) -> str | None:
    """A number gets the digits in which it is compared with the cuts."""
    if np.isnan(value):
        return None
    if feature.levels:
        return feature.levels[int(value)]
    with np.errstate(over="ignore"):
        return spelt(float(str(panel.bins.cuts.dtype.type(value))))


def bin_names(panel: Panel, row: int) -> Sequence[str]:
    """A value takes the first bin that it fits."""
    if (feature := panel.inputs.features[row]).kind != "numeric":
        return feature.levels
    cuts = list(map(spelt, panel.bins.listed_cuts(row)))
    return (
        [*(f"\N{LESS-THAN OR EQUAL TO} {cut}" for cut in cuts), f"> {cuts[-1]}"]
        if cuts
        else ["any"]
    )
