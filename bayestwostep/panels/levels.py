"""The classifier's levels, and how much each bin counts towards each."""

from dataclasses import dataclass

import numpy as np

from bayestwostep.arrays import Bools, Codes, Floats, Index, Ints
from bayestwostep.counting.bins import class_counts
from bayestwostep.data.dataset import Dataset
from bayestwostep.panels.bin_scores import UNIT, bin_scores
from bayestwostep.panels.binning import Binned

BANDWIDTH = 0.3  # in standard deviations of the bin scores


@dataclass(frozen=True)
class Levels:
    """A smoothed feature has a low and a high level. In any other, each bin is a level."""

    codes: Codes  # (features, samples)
    known: Bools  # (features, bins)
    smoothed: Bools  # (features,)
    scores: Floats  # (features, bins)

    @staticmethod
    def of(binned: Binned, data: Dataset) -> "Levels":
        known = binned.bins.known
        scores = bin_scores(binned, data)[0] / UNIT
        return Levels(binned.codes, known, ~data.features.nominal[binned.features], scores)

    def memberships(self, labels: Ints, training: Index) -> Floats:
        """(features, bins, levels), where a bin's memberships sum to one."""
        known, smoothed = self.known, self.smoothed
        levels = np.arange(max(2, known[~smoothed].sum(1).max(initial=0)))
        own_level = known.cumsum(1)[:, :, None] - 1 == levels
        if not smoothed.any():
            return np.asarray(own_level & known[:, :, None], float)
        counts = class_counts(
            self.codes[:, training], known.shape[1], labels[training], labels.max() + 1
        )
        heights = _stretched(self.scores.astype(float), counts)
        low = np.where(known, heights, 1e6).min(1, keepdims=True)
        high = np.where(known, heights, -1e6).max(1, keepdims=True)
        share = ((heights - low) / np.maximum(high - low, 1e-6)).round(4)[:, :, None]
        split = ((levels == 0) * (1 - share) + (levels == 1) * share).round(4)
        shares: Floats = np.where(smoothed[:, None, None], split, own_level) * known[:, :, None]
        return shares


def _stretched(scores: Floats, counts: Floats) -> Floats:
    """Add to each bin's score the mean score of the classes found in and near that bin.

    Ranks hide the gap between classes that do not overlap, and this puts it back. It hardly
    changes a weak marker. counts is N(bin, class): (features, bins, classes).
    """
    class_means = (scores[:, None] @ counts)[:, 0] / np.maximum(counts.sum(1), 1)
    nearness = np.exp(-0.5 * ((scores[:, :, None] - scores[:, None]) / BANDWIDTH) ** 2)
    sums = nearness @ (counts @ np.stack([class_means, np.ones(class_means.shape)], axis=2))
    stretched: Floats = scores + sums[..., 0] / np.maximum(sums[..., 1], 1e-9)
    return stretched
