"""Apply a panel to a new cohort, and say what is doubtful about the result."""

import numpy as np

from bayestwostep.arrays import Floats
from bayestwostep.data.matching import check_cohort
from bayestwostep.data.table import Table
from bayestwostep.errors import option, some
from bayestwostep.panels.panel import Panel
from bayestwostep.panels.prediction import Prediction

_FEWEST_FOR_A_SPREAD = 8  # samples
_OFF_SCALE_SHARE = 1 / 4  # of the markers: one or two may be extreme in a sound cohort
_COLLAPSED_SPREAD = 1 / 100  # of the training range, as when logarithms meet raw values


def predict_cohort(
    panel: Panel, table: Table, allow_absent: bool = False
) -> tuple[Prediction, list[str]]:
    """The prediction for each sample, and warnings about the cohort."""
    warnings = panel.warnings + check_cohort(panel.inputs.features, table, allow_absent)
    matched = panel.inputs.read(table)
    warnings += matched.warnings
    blank = np.flatnonzero(np.isnan(matched.values).all(axis=0))
    if len(blank):
        named = some(table.samples.ids[sample] for sample in blank.tolist())
        warnings.append(f"No marker has a value, so the call means nothing, for {named}.")
    return panel.classify(matched.values), warnings + _scale_warnings(panel, matched.values)


def _scale_warnings(panel: Panel, values: Floats) -> list[str]:
    numeric = np.flatnonzero(~np.isnan(panel.ranges[:, 0])).tolist()
    finite = {marker: values[marker][np.isfinite(values[marker])] for marker in numeric}
    off_scale = [m for m in numeric if len(finite[m]) and _off_scale(finite[m], *panel.ranges[m])]
    if not off_scale or len(off_scale) < _OFF_SCALE_SHARE * len(numeric):
        return []
    example = off_scale[0]
    here, (low, high) = finite[example], panel.ranges[example]
    return [
        f"Values lie far from the training range in {len(off_scale)} of {len(numeric)} markers "
        f"({panel.inputs.names[example]!r}: {here.min():.4g} to {here.max():.4g} here, {low:.4g} "
        f"to {high:.4g} in training). On another platform or scale, such as logs against raw "
        f"values, the cuts and these predictions mean nothing; see {option('per_sample', 'rank')}."
    ]


def _off_scale(values: Floats, low: float, high: float) -> bool:
    span = high - low
    if len(values) < _FEWEST_FOR_A_SPREAD:
        floor = low / 2 if low > 0 else low - span / 2  # amounts cannot fall below zero
        return bool(((values < floor) | (values > high + span / 2)).all())
    mostly_outside = ((values < low) | (values > high)).mean() > 1 / 2
    return bool(mostly_outside or 0 < np.ptp(values) < _COLLAPSED_SPREAD * span)
