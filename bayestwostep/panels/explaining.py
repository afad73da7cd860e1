"""A panel's arithmetic as tables, so that a call can be checked by hand."""

from collections.abc import Sequence

import numpy as np

from bayestwostep.arrays import Floats
from bayestwostep.data.columns import Columns, columns_of
from bayestwostep.data.features import Feature
from bayestwostep.data.spelling import spelt
from bayestwostep.panels.panel import Panel

INTERCEPT = "(intercept)"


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
