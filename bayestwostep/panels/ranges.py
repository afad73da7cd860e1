"""Compare values with their training ranges, which is all that can be done without a profile."""

import numpy as np

from bayestwostep.arrays import Bools, Floats
from bayestwostep.panels.profiles import FEWEST_FOR_A_COHORT, FEWEST_REFERENCES

# How far the median feature may lie outside its training range, in widths of that range. Markers
# get more room than references, as a severe case moves them all.
_REFERENCE_MARGIN, _MARKER_MARGIN, _LONE_MARKER_MARGIN = 1 / 3, 1, 3
_FEW_MARKERS = 3  # fewer have no median that could outvote one extreme value
_FLAT_SPREAD = 1 / 2  # of that between the references in training; a weak sample keeps all of it
_ZERO_OFFSET = 1 / 100  # of the range: stands for zero on a logarithmic scale
_ROUNDING = 1e-4  # of the range: saved ends are rounded, and sparse values sit on the lower one
_SHIFTED_SHARE = 1 / 4  # of the features: one or two may be extreme in a sound cohort
_COLLAPSED_SPREAD = 1 / 100  # of the training range, as when logarithms meet raw values
_ENOUGH_FOR_A_COHORT = 20_000  # samples, which give a share to within 1%


def finite_ranges(values: Floats) -> Floats:
    """The least and greatest of each row, (rows, 2); NaN if it has no finite value."""
    finite = np.where(np.isfinite(values), values, np.nan)
    return np.stack([np.fmin.reduce(finite, axis=1), np.fmax.reduce(finite, axis=1)], axis=1)


def are_outside(values: Floats, ranges: Floats) -> Bools:
    """Whether most of a sample's values, (features, samples), lie outside their ranges."""
    return _mostly(_excess(values, ranges) > 0, values)


def markers_are_far(values: Floats, ranges: Floats) -> Bools:
    present = (~np.isnan(values)).sum(axis=0)
    margins = np.where(present < _FEW_MARKERS, _LONE_MARKER_MARGIN, _MARKER_MARGIN)
    return _mostly(_excess(values, ranges) > margins, values)


def version_2_references_are_far(values: Floats, ranges: Floats) -> Bools:
    """The rule of the models that have no profile, so that they call the samples that they did."""
    are_far = _mostly(_excess(values, ranges) > _REFERENCE_MARGIN, values)
    return are_far | (are_outside(values, ranges) & _is_flat(values, ranges))


def is_shifted(values: Floats, ranges: Floats) -> bool:
    """Whether, in many features, a cohort lies mostly outside the range or hardly varies."""
    if values.shape[1] < FEWEST_FOR_A_COHORT or not len(values):
        return False
    some = values[:, :: 1 + values.shape[1] // _ENOUGH_FOR_A_COHORT]
    outside = _mostly((_excess(some, ranges) > _ROUNDING).T, some.T)
    spreads = np.diff(finite_ranges(values))[:, 0]
    collapsed = (spreads > 0) & (spreads < _COLLAPSED_SPREAD * np.diff(ranges)[:, 0])
    return bool((outside | collapsed).mean() >= _SHIFTED_SHARE)


def _is_flat(references: Floats, ranges: Floats) -> Bools:
    """Whether amounts of unlike sizes are nearly equal in a sample, as their logarithms are."""
    are_amounts = ranges[:, 0] > 0
    if are_amounts.sum() < FEWEST_REFERENCES:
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
    # A value beyond a limit of detection is so in any units.
    return np.where(np.isinf(values), 0, np.fmax(above, below))
