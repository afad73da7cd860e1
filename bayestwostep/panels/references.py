"""The features beside its markers that a saved panel consults, if a file happens to have them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.data.dataset import SKETCH_CELLS, Dataset
from bayestwostep.data.features import SKETCH_FEATURES, Feature, Kind
from bayestwostep.panels.profiles import FEWEST_REFERENCES, Profile
from bayestwostep.panels.ranges import finite_ranges
from bayestwostep.panels.strands import Frequencies
from bayestwostep.records import record

REFERENCES = 100  # of a profile; they give a sample's distance to about a tenth
_WITNESSES = 20  # an assay that was run gives a value for at least one of its most reliable


@record
class References:
    """Iterating gives the names of the features to read."""

    profiles: Sequence[Profile] = ()
    # By block. They tell a sample that lacks the block from one that lacks only its markers.
    witnesses: Mapping[str, Sequence[str]] = field(default_factory=dict)
    ranges: Mapping[str, Floats] = field(default_factory=dict)  # all that version 2 kept
    frequencies: Mapping[str, Frequencies] = field(default_factory=dict)  # of markers' alleles

    def __iter__(self) -> Iterator[str]:
        lists = [*(profile.names for profile in self.profiles), *self.witnesses.values()]
        return iter(dict.fromkeys(name for names in (*lists, self.ranges) for name in names))


def profiles_of(markers: Sequence[Feature], as_read: Dataset, prepared: Dataset) -> list[Profile]:
    """One for the counts of each block, and one for its amounts, if they have a marker."""
    features, profiles = as_read.features, []
    is_marker = _is_marker(markers, as_read)
    for block, members in sorted(features.blocks.items()):
        for kind in (Kind.COUNTS, Kind.AMOUNTS):
            alike = members[prepared.features.kinds[members] == kind]
            if not is_marker[alike].any():
                continue
            names = _most_measured(as_read, alike[~is_marker[alike]])
            ranges = finite_ranges(values_of(names, prepared))
            names = [name for name, (low, high) in zip(names, ranges) if low < high][:REFERENCES]
            if len(names) >= FEWEST_REFERENCES:
                values = values_of(names, as_read), values_of(names, prepared)
                profiles.append(Profile.fit(block, kind == Kind.COUNTS, names, *values))
    return profiles


def witnesses_of(markers: Sequence[Feature], as_read: Dataset) -> dict[str, list[str]]:
    is_free = ~_is_marker(markers, as_read) & ~as_read.features.nominal
    blocks = as_read.features.blocks
    return {
        block: _most_measured(as_read, blocks[block][is_free[blocks[block]]])[:_WITNESSES]
        for block in sorted({marker.block for marker in markers} - {""})
    }


def values_of(names: Sequence[str], samples: Dataset) -> Floats:
    """(names, samples); NaN for a feature that the samples do not have as numbers."""
    features = samples.features
    positions = (features.positions.get(name) for name in names)
    found = {
        row: at for row, at in enumerate(positions) if at is not None and at not in features.levels
    }
    values, rows = np.full((len(names), len(samples)), np.nan), np.array(list(found), int)
    for span, block in samples.matrix.subset(np.array(list(found.values()), int)).blocks():
        values[rows[span]] = block
    return values


def _is_marker(markers: Sequence[Feature], data: Dataset) -> Bools:
    found = np.zeros(len(data.features), bool)
    found[[data.features.positions[marker.name] for marker in markers]] = True
    return found


def _most_measured(data: Dataset, among: Ints) -> list[str]:
    """A draw by name, so whatever their order; those that most often have a value are first."""
    if not len(among):
        return []
    features = data.features
    drawn = features.drawn_by_name(
        among, min(max(SKETCH_CELLS // len(data), REFERENCES), SKETCH_FEATURES)
    )
    values = data.matrix.take(drawn)
    measured = (np.isfinite(values) & (values != 0)).sum(axis=1)
    return features.names_of(drawn[np.argsort(-measured, kind="stable")])
