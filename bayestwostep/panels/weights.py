"""A weight for each marker's factor, so that correlated markers are not counted twice."""

from dataclasses import dataclass

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints

HALF_SHRUNK_SAMPLES = 100
FLOOR = 0.2  # of a marker's whole variance, added to that within classes
DOUBT = 6  # the squared t statistic at which half of a distance is believed


@dataclass(frozen=True)
class Weights:
    """score_c = sum over the markers present of weight_ic log_ratio_ic + offset_ic."""

    weights: Floats  # (sizes, classes, features)
    offsets: Floats

    def scores(self, log_ratios: Floats, present: Bools) -> Floats:
        """(sizes, classes, samples)."""
        weighted = self.weights[:, :, None].astype(log_ratios.dtype) @ log_ratios
        scores: Floats = weighted[:, :, 0] + self.offsets @ present
        return scores


def fit_weights(log_ratios: Floats, present: Bools, labels: Ints) -> Weights:
    """A shrunken linear discriminant on each class's log ratios, with classes weighted equally.

    weights = S^-1 d, where d is how far the class's mean lies from the mean of all classes, and
    S is the covariance within classes, shrunk towards its diagonal the more, the fewer the samples.
    Distances within noise shrink to zero: of many classes, most are not one that a marker is for.
    """
    _, classes, features, samples = log_ratios.shape
    members = (labels[:, None] == np.arange(classes)).astype(log_ratios.dtype)
    averaging = members / members.sum(0)
    share = present @ averaging  # (features, classes)
    seen = np.maximum(share.mean(1), 1e-9)
    means = log_ratios @ averaging  # (sizes, classes, features, classes)
    centre = means.sum(3) / classes / seen
    means = means - centre[..., None] * share
    root = np.sqrt(averaging.sum(1) / classes)
    centred = log_ratios - centre[..., None]
    centred *= present * root
    total = (centred @ centred.swapaxes(2, 3)).astype(float)
    covariance = total - means @ means.swapaxes(2, 3) / classes
    shrinkage = HALF_SHRUNK_SAMPLES / (HALF_SHRUNK_SAMPLES + samples)
    diagonal = np.s_[..., np.arange(features), np.arange(features)]
    variances = covariance[diagonal] + shrinkage * FLOOR * total[diagonal] + 1e-10
    covariance *= 1 - shrinkage
    covariance[diagonal] = variances
    distance = np.einsum("scfc->scf", means).astype(float)
    inverse_sizes = 1 / members.sum(0, dtype=float)[:, None]
    noise = variances * ((1 - 2 / classes) * inverse_sizes + inverse_sizes.sum() / classes**2)
    distance *= distance**2 / (distance**2 + DOUBT * noise)
    weights = np.linalg.solve(covariance, distance[..., None])[..., 0]
    return Weights(weights, -weights * (centre + distance / seen / 2))
