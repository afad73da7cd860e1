"""Whether a new sample may be called: whether enough was measured, and in the model's units."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.matching import match_features
from bayestwostep.panels import ranges
from bayestwostep.panels.panel import Panel
from bayestwostep.panels.profiles import FEWEST_REFERENCES, Summary
from bayestwostep.panels.references import References, profiles_of, values_of, witnesses_of
from bayestwostep.panels.strands import frequencies_of
from bayestwostep.records import record

Fault = Literal["all_zero", "all_missing", "off_scale", "mostly_missing"]
Evidence = Summary | Literal["range"]

_ENOUGH_SAMPLES = 5000  # give a standard deviation to 1%
_MOST = 0.5 + 1e-4  # above a half by more than the rounding of saved weights


@record
class Findings:
    """Each array is (samples,)."""

    faults: Mapping[Fault, Bools]  # a sample is said to have the first that it has
    lacks: Mapping[str, Bools]  # by block
    off_scale: Mapping[tuple[str, Evidence], Bools]  # by block, and by what showed it

    @property
    def is_called(self) -> Bools:
        return np.asarray(~np.logical_or.reduce(list(self.faults.values())))

    @cached_property
    def qualities(self) -> list[str]:
        qualities = np.full(len(self.is_called), "ok", object)
        for block, lacks in self.lacks.items():
            earlier = qualities[lacks]
            qualities[lacks] = np.where(earlier == "ok", "lacks:", earlier + ",") + block
        for fault, has in reversed(list(self.faults.items())):
            qualities[has] = fault
        return list(qualities)


def with_references(panel: Panel, as_read: Dataset, prepared: Dataset) -> Panel:
    """With what `examine` needs to know of the training samples. It is for a final model only."""
    if len(as_read) > _ENOUGH_SAMPLES:
        drawn = np.sort(np.random.RandomState(0).permutation(len(as_read))[:_ENOUGH_SAMPLES])
        as_read, prepared = as_read.with_samples(drawn), prepared.with_samples(drawn)
    markers, takes_any_units = panel.inputs.markers, panel.inputs.preparation.rescales
    profiles = [] if takes_any_units else profiles_of(markers, as_read, prepared)
    frequencies = frequencies_of(markers, as_read, by_class=bool(panel.classes))
    references = References(profiles, witnesses_of(markers, as_read), frequencies=frequencies)
    return replace(panel, references=references, weights=_weights(panel, prepared))


def _weights(panel: Panel, prepared: Dataset) -> Floats:
    """Each marker's share of the standard deviations of the points: (features,)."""
    points = panel.points(match_features(panel.inputs.features, prepared).values).astype(float)
    if len(points) > 1:
        points -= points.mean(axis=0)  # what all the classes gain decides nothing
    spreads = np.sqrt(points.var(axis=2).mean(axis=0))
    spreads[[feature.is_covariate for feature in panel.inputs.features]] = 0
    return np.asarray(spreads / (spreads.sum() or 1))


def examine(panel: Panel, as_read: Dataset, normalised: Dataset, values: Floats) -> Findings:
    """`values` are those of the panel's features, (features, samples)."""
    is_missing = np.isnan(values)
    all_zero = np.zeros(len(as_read), bool)
    is_expected = np.zeros(values.shape, bool)  # a marker of a block that the sample has
    lacks: dict[str, Bools] = {}
    off_scale: dict[tuple[str, Evidence], Bools] = {}
    for block, rows in _markers_by_block(panel).items():
        is_zero = _is_all_zero(panel, block, rows, as_read, values)
        all_zero |= is_zero
        is_expected[rows] = True
        if block:
            lacks[block] = ~normalised.has_block(block)
            is_expected[rows] &= ~lacks[block]
        found = _off_scale(panel, block, rows, as_read, normalised, values)
        off_scale |= {(block, evidence): fails for evidence, fails in found.items()}

    is_marker = [not feature.is_covariate for feature in panel.inputs.features]
    # Models before version 3 have no weights, and call what they did.
    weights = np.zeros(len(values)) if panel.weights is None else panel.weights
    faults: dict[Fault, Bools] = {
        "all_zero": all_zero,
        "all_missing": np.all(is_missing[is_marker] if any(is_marker) else is_missing, axis=0),
        "off_scale": np.logical_or.reduce([np.zeros_like(all_zero), *off_scale.values()]),
        "mostly_missing": weights @ (is_expected & is_missing) > _MOST * (weights @ is_expected),
    }
    return Findings(faults, lacks, off_scale)


def _markers_by_block(panel: Panel) -> dict[str, Ints]:
    blocks = [None if own.is_covariate else own.block for own in panel.inputs.features]
    return {
        block: np.flatnonzero([own == block for own in blocks])
        for block in sorted({marker.block for marker in panel.inputs.markers})
    }


def _off_scale(
    panel: Panel, block: str, rows: Ints, as_read: Dataset, normalised: Dataset, values: Floats
) -> dict[Evidence, Bools]:
    """By the block's references; or in a sample that has too few of them, by its markers."""
    found: dict[Evidence, Bools] = {}
    is_judged, are_far = np.zeros((2, len(as_read)), bool)
    for profile in panel.references.profiles:
        if profile.block == block:
            read = values_of(profile.names, as_read)
            is_unchanged = normalised.matrix is as_read.matrix
            scaled = read if is_unchanged else values_of(profile.names, normalised)
            verdicts = profile.judge(read, scaled)
            is_judged |= verdicts.is_judged
            found |= {own: fails | found.get(own, False) for own, fails in verdicts.failed.items()}
    if panel.references.ranges:
        is_judged, are_far = _by_version_2_references(panel.references.ranges, normalised)
    are_far[~is_judged] = ranges.markers_are_far(*_varying(panel, rows, values[:, ~is_judged]))
    return found | {"range": are_far}


def _by_version_2_references(known: Mapping[str, Floats], samples: Dataset) -> tuple[Bools, Bools]:
    """Whether each sample has enough of them, and whether it is off scale."""
    names = [name for name in known if name in samples.features.positions]
    values, ends = values_of(names, samples), np.array([known[n] for n in names]).reshape(-1, 2)
    is_judged = (~np.isnan(values)).sum(axis=0) >= FEWEST_REFERENCES
    are_far = is_judged & ranges.version_2_references_are_far(values, ends)
    if len(names) >= FEWEST_REFERENCES and ranges.is_shifted(values[:, ~are_far], ends):
        is_judged[:] = are_far[:] = True
    return is_judged, are_far


def _varying(panel: Panel, rows: Ints, values: Floats) -> tuple[Floats, Floats]:
    """The values and training ranges of those of these markers that have a range."""
    rows = rows[panel.ranges[rows, 0] < panel.ranges[rows, 1]]
    return values[rows], panel.ranges[rows]


def _is_all_zero(panel: Panel, block: str, rows: Ints, as_read: Dataset, values: Floats) -> Bools:
    """A few markers that were often zero in training may all be zero in a sound sample."""
    members = as_read.features.members_of(block)
    has_zero, has_more = np.zeros((2, len(as_read)), bool)
    for _, cells in as_read.matrix.subset(members).blocks():
        has_zero |= (cells == 0).any(axis=0)
        has_more |= (np.abs(cells) > 0).any(axis=0)
        if has_more.all():
            break
    names = set(as_read.features.names_of(members))
    profiled = (name for profile in panel.references.profiles for name in profile.names)
    references = names.intersection([*profiled, *panel.references.ranges])
    preparation = panel.inputs.preparation
    is_normalised = preparation.rescales or not names.isdisjoint(preparation.needed)
    shows_enough = len(references) >= FEWEST_REFERENCES or is_normalised
    is_zero: Bools = has_zero & ~has_more
    if not shows_enough:
        is_zero[is_zero] = ranges.are_outside(*_varying(panel, rows, values[:, is_zero]))
    return is_zero
