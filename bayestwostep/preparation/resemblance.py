"""Which samples resemble each other, over the table's features and apart from their classes."""

from dataclasses import dataclass

import numpy as np

from bayestwostep.arrays import MISSING, Floats, Ints, spans_of
from bayestwostep.counting.bins import assign_bins
from bayestwostep.counting.cuts import quantile_cuts
from bayestwostep.counting.strata import centred_within
from bayestwostep.data.dataset import Dataset

MOST_REPLICATES = 12  # samples of one patient: more are a subtype or a population
MOST_SAMPLES = 10_000  # that are all compared with each other, in a second or two
_BINS = 10
_COMPARED_BEYOND = 10  # further neighbours, which show how far apart strangers are
_FEWEST_ASKED = 100
_BLOCK_PAIRS = 1 << 22
_FEWEST_FEATURES, _FEWEST_SAMPLES = 20, 8  # with fewer, strangers may be as close as replicates
_CLOSER = 0.75  # of the distance to the next neighbour, however many the features
_CLEAR_GAP = 2  # times the spread of the further neighbours' distances
_ERROR_RATE = 1e-3  # that a table of independent features has a pair so close by chance


@dataclass(frozen=True, eq=False)
class Neighbours:
    """By 1 - the correlation of binned values, centred within each class."""

    asked: Ints  # (asked,) all the samples, or in a tall table some
    nearest: Ints  # (asked, neighbours) nearest first
    distances: Floats
    features: int

    @staticmethod
    def of(data: Dataset) -> "Neighbours":
        profiles, samples = _profiles(data), len(data)
        count = min(MOST_REPLICATES + _COMPARED_BEYOND, samples - 1)
        asked_count = min(max(MOST_SAMPLES**2 // samples, _FEWEST_ASKED), samples)
        asked = np.linspace(0, samples - 1, asked_count).astype(int)
        nearest, distances = [], []
        for span in spans_of(len(asked), _BLOCK_PAIRS // samples):
            apart = 1 - profiles[asked[span]] @ profiles.T
            apart[np.arange(len(apart)), asked[span]] = np.inf
            closest = np.argpartition(apart, count - 1, axis=1)[:, :count]
            order = np.argsort(np.take_along_axis(apart, closest, 1), axis=1, kind="stable")
            nearest.append(np.take_along_axis(closest, order, 1))
            distances.append(np.take_along_axis(apart, nearest[-1], 1).clip(0))
        return Neighbours(asked, np.vstack(nearest), np.vstack(distances), profiles.shape[1])

    def pairs_outside(self, groups: Ints) -> Ints:
        """Each sample with its nearest neighbour of another group, each pair once: (2, pairs)."""
        outside = groups[self.nearest] != groups[self.asked, None]
        found = outside.any(axis=1)
        others = self.nearest[found, outside[found].argmax(axis=1)]
        return np.unique(np.sort([self.asked[found], others], axis=0), axis=1)

    def near_identical_pairs(self) -> Ints:
        """Samples that each find the other ahead of a clear gap in their distances: (2, pairs)."""
        samples, count = self.nearest.shape
        places = np.arange(min(MOST_REPLICATES - 1, count // 2))
        inside, beyond = self.distances[:, places], self.distances[:, places + 1]
        spreads = self.distances[:, np.minimum(places + 1 + _COMPARED_BEYOND, count - 1)] - beyond
        closer = min(_CLOSER, chance_ratio(samples, self.features))
        is_gap = (inside < closer * beyond) & (beyond - inside > _CLEAR_GAP * spreads)
        is_ahead = np.logical_or.accumulate(is_gap[:, ::-1], axis=1)[:, ::-1]
        rows, columns = np.nonzero(is_ahead)
        pairs = np.sort([rows, self.nearest[rows, columns]], axis=0)
        distinct, directions = np.unique(pairs, axis=1, return_counts=True)
        return distinct[:, directions == 2]


def can_find_near_identical(data: Dataset) -> bool:
    return _FEWEST_SAMPLES <= len(data) <= MOST_SAMPLES and len(data.features) >= _FEWEST_FEATURES


def chance_ratio(samples: int, features: float) -> float:
    """The least ratio of two neighbours' squared distances that strangers would show.

    In p dimensions, the nearest is within a ratio r of the next with probability r^(p / 2).
    """
    return float((_ERROR_RATE / samples) ** (2 / max(features, 1)))


def _profiles(data: Dataset) -> Floats:
    """(samples, features), of unit length. A sample with nothing to show is all zeros."""
    values = data.matrix.take(data.sketch())
    if data.design.depths is not None:
        values = values / np.maximum(data.design.depths, 1)
    with np.errstate(over="ignore"):
        values = values.astype(np.float32)
    codes = assign_bins(values, quantile_cuts(values, _BINS))
    present = codes != MISSING
    means = (codes * present).sum(axis=1, keepdims=True) / np.maximum(present.sum(1)[:, None], 1)
    scores = np.where(present, codes - means.astype(np.float32), 0)
    scores = centred_within(scores, data.outcome.strata)
    scores = scores[scores.any(axis=1)]
    scores -= scores.sum(axis=0) / max(len(scores), 1)
    lengths = np.linalg.norm(scores, axis=0)
    return np.ascontiguousarray((scores / np.where(lengths > 0, lengths, 1)).T)
