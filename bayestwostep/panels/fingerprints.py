"""Recognise a model's training samples, without keeping anything that can be read back.

A fingerprint is a hash of a sample's rounded values of some features. No ID goes into it. A sample
gets one only if its values are far less likely than a match of the hash by chance, so that a search
for values that fit a fingerprint finds mostly false ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Feature
from bayestwostep.data.matching import match_features
from bayestwostep.errors import DataError, some

_HASH_BYTES = 5  # 10,000 training samples against 1,000 new ones match once in 100,000 studies
_LEAST_BITS = 8 * _HASH_BYTES + 8  # of surprise in a sample's values
_AMPLE_BITS = 4 * _LEAST_BITS  # more features would only add chances to be rounded otherwise
_DIGITS = 3  # which survive a change of format, and nearly always a rounding
_MOST_FEATURES, _MOST_SAMPLES = 300, 10_000


@dataclass(frozen=True, eq=False)
class Fingerprints:
    features: tuple[Feature, ...]
    hashes: frozenset[str]


def fingerprints_of(training: Dataset, markers: Sequence[str]) -> tuple[Fingerprints, ...]:
    """Of the markers, which any cohort has; and of other features, in case those say too little."""
    features = training.features
    step = 1 + training.matrix.shape[1] // _MOST_SAMPLES
    matrix, found = training.matrix.subset(samples=slice(None, None, step)), []
    of_markers = np.array([features.positions[name] for name in markers], int)
    for rows in filter(len, (of_markers, training.sketch()[:_MOST_FEATURES])):
        rounded = _rounded(matrix.take(rows))
        bits = _surprise(rounded).cumsum(axis=0)
        count = min(int(np.searchsorted(bits.mean(axis=1), _AMPLE_BITS)) + 1, len(rows))
        if hashes := frozenset(_hashes(rounded[:count, bits[count - 1] >= _LEAST_BITS])):
            found.append(Fingerprints(tuple(map(features.describe, rows[:count].tolist())), hashes))
    return tuple(found)


def refuse_training_samples(known: Sequence[Fingerprints], cohort: Dataset) -> list[str]:
    """Returns a warning if that cannot be checked."""
    offered = cohort.features.positions
    usable = [own for own in known if all(feature.name in offered for feature in own.features)]
    if not usable:
        return [
            f"The model has no fingerprints that fit {cohort.name}, so make sure yourself that "
            "none of its samples trained the model."
        ]
    shared = set()
    for own in usable:
        hashes = _hashes(_rounded(match_features(own.features, cohort).values))
        shared |= {name for name, hashed in zip(cohort.samples.ids, hashes) if hashed in own.hashes}
    if shared:
        raise DataError(
            f"{cohort.name} has {len(shared):,} of the model's training samples: "
            f"{some(sorted(shared))}. A test cohort must be new; remove them."
        )
    return []


def _rounded(values: Floats) -> Ints:
    """Each value's leading digits and power of ten, as one number."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32).astype(float)
    is_plain = np.isfinite(single) & (single != 0)
    plain = np.where(is_plain, single, 1)
    powers = np.floor(np.log10(np.abs(plain))) - (_DIGITS - 1)
    coded = np.rint(plain / 10**powers) + powers * 10 ** (_DIGITS + 1)
    return np.asarray(np.where(is_plain, coded, single != 0), "<i8")


def _surprise(rounded: Ints) -> Floats:
    """-log2 of how common each value is in its feature."""
    bits = np.empty(rounded.shape)
    for row, values in zip(bits, rounded):
        _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
        row[:] = np.log2(len(values) / counts[places])
    return bits


def _hashes(rounded: Ints) -> list[str]:
    return [blake2b(values.tobytes(), digest_size=_HASH_BYTES).hexdigest() for values in rounded.T]
