"""Whether a new sample was measured at all, and on the scale that the panel was fitted to.

A few markers cannot tell an extreme patient from another scale. So a model also keeps the ranges of
some reference features, which are consulted if a file happens to have them.
"""

from dataclasses import replace
from typing import Literal

import numpy as np

from bayestwostep.arrays import Bools, Floats
from bayestwostep.data.dataset import Dataset
from bayestwostep.panels.panel import Panel, finite_ranges

Quality = Literal["ok", "all_missing", "all_zero", "off_scale"]

REFERENCES = 30  # whose median is steady
_FEWEST_REFERENCES = 10
# How far the median feature may lie outside its training range, in widths of that range.
_REFERENCE_MARGIN, _MARKER_MARGIN, _LONE_MARKER_MARGIN = 1 / 3, 1, 3
_FEW_MARKERS = 3
_FLAT_SPREAD = 1 / 2  # of that between the references in training; a weak sample keeps all of it
_ZERO_OFFSET = 1 / 100  # of the range: stands for zero on a logarithmic scale
_FEWEST_FOR_A_COHORT = 8  # samples
_SHIFTED_SHARE = 1 / 4  # of the features: one or two may be extreme in a sound cohort
_COLLAPSED_SPREAD = 1 / 100  # of the training range, as when logarithms meet raw values


def with_references(panel: Panel, data: Dataset) -> Panel:
    """Numeric features beside the markers, taking first those that are most often measured."""
    if panel.inputs.preparation.rescales:
        return panel
    features, markers = data.features, set(panel.inputs.names)
    sketch = data.sketch()
    is_free = [name not in markers for name in features.names_of(sketch)]
    sketch = sketch[is_free & (features.level_counts[sketch] == 0)]
    values = data.matrix.take(sketch)
    ranges = finite_ranges(values)
    measured = (np.isfinite(values) & (values != 0)).sum(axis=1) * (ranges[:, 0] < ranges[:, 1])
    chosen = np.argsort(-measured, kind="stable")[: min(REFERENCES, np.count_nonzero(measured))]
    if len(chosen) < _FEWEST_REFERENCES:
        return panel
    return replace(panel, references=dict(zip(features.names_of(sketch[chosen]), ranges[chosen])))


def qualities(panel: Panel, as_read: Dataset, samples: Dataset, markers: Floats) -> list[Quality]:
    """`samples` are those read, once transformed; their markers' values are (markers, samples)."""
    references, ranges = _references_in(panel, samples)
    has_references = (~np.isnan(references)).sum(axis=0) >= _FEWEST_REFERENCES
    varies = panel.ranges[:, 0] < panel.ranges[:, 1]
    numeric, own_ranges = markers[varies], panel.ranges[varies]

    present = (~np.isnan(numeric)).sum(axis=0)
    margins = np.where(present < _FEW_MARKERS, _LONE_MARKER_MARGIN, _MARKER_MARGIN)
    by_markers = _mostly(_excess(numeric, own_ranges) > margins, numeric)
    by_references = _mostly(_excess(references, ranges) > _REFERENCE_MARGIN, references)
    by_references |= _mostly(_excess(references, ranges) > 0, references) & _is_flat(
        references, ranges
    )
    off_scale = np.where(has_references, by_references, by_markers)
    if len(references) >= _FEWEST_REFERENCES and is_shifted(references[:, ~off_scale], ranges):
        off_scale[:] = True

    zero_is_new = _mostly(_excess(numeric, own_ranges) > 0, numeric)
    has_zero, has_more = np.zeros((2, markers.shape[1]), bool)
    for _, block in as_read.matrix.blocks():
        has_zero |= (block == 0).any(axis=0)
        has_more |= (np.abs(block) > 0).any(axis=0)
    shows_enough = len(references) >= _FEWEST_REFERENCES or panel.inputs.preparation.changes_values
    all_zero = has_zero & ~has_more & (zero_is_new | shows_enough)
    is_marker = [not feature.is_covariate for feature in panel.inputs.features]
    all_missing = np.isnan(markers[is_marker] if any(is_marker) else markers).all(axis=0)
    faults = [all_zero, all_missing, off_scale]
    found: list[Quality] = np.select(
        faults, ["all_zero", "all_missing", "off_scale"], "ok"
    ).tolist()
    return found


def is_shifted(values: Floats, ranges: Floats) -> bool:
    """Whether, in many features, a cohort lies mostly outside the range or hardly varies."""
    if values.shape[1] < _FEWEST_FOR_A_COHORT or not len(values):
        return False
    outside = _mostly((_excess(values, ranges) > 0).T, values.T)
    spreads = np.diff(finite_ranges(values))[:, 0]
    collapsed = (spreads > 0) & (spreads < _COLLAPSED_SPREAD * np.diff(ranges)[:, 0])
    return bool((outside | collapsed).mean() >= _SHIFTED_SHARE)


def _references_in(panel: Panel, samples: Dataset) -> tuple[Floats, Floats]:
    """The values and training ranges of the references that the samples have as numbers."""
    features = samples.features
    positions = {name: features.positions.get(name) for name in panel.references}
    found = {
        name: at for name, at in positions.items() if at is not None and at not in features.levels
    }
    ranges = np.array([panel.references[name] for name in found]).reshape(-1, 2)
    return samples.matrix.take(np.array(list(found.values()), int)), ranges


def _is_flat(references: Floats, ranges: Floats) -> Bools:
    """Whether amounts of unlike sizes are nearly equal in a sample, as their logarithms are."""
    are_amounts = ranges[:, 0] > 0
    if are_amounts.sum() < _FEWEST_REFERENCES:
        return np.zeros(references.shape[1], bool)
    spreads = np.ma.log(references[are_amounts]).std(axis=0).filled(np.inf)
    return np.asarray(spreads < _FLAT_SPREAD * np.log(ranges[are_amounts]).mean(axis=1).std())


def _mostly(holds: Bools, values: Floats) -> Bools:
    """Whether it holds in most of each column's values that are present."""
    return np.asarray(holds.sum(axis=0) > (~np.isnan(values)).sum(axis=0) / 2)


def _excess(values: Floats, ranges: Floats) -> Floats:
    """How far each value lies outside its feature's range, in widths of that range.

    Amounts have a long upper tail and no room below, so for them a logarithmic scale is also
    tried: it is the more lenient above the range, and the stricter below.
    """
    low, high = ranges[:, :1], ranges[:, 1:]
    above, below = (values - high) / (high - low), (low - values) / (high - low)
    offsets = np.where(low > 0, 0, _ZERO_OFFSET * high)
    with np.errstate(invalid="ignore", divide="ignore"):
        logs, log_low, log_high = (np.log(part + offsets) for part in (values, low, high))
        above = np.fmin(above, (logs - log_high) / (log_high - log_low))
        below = np.fmax(below, (log_low - logs) / (log_high - log_low))
    excess: Floats = np.fmax(above, below)
    return excess
