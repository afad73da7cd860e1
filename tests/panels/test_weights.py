"""The weights of the default classifier."""

import numpy as np

from bayestwostep.panels.weights import DOUBT, FLOOR, HALF_SHRUNK_SAMPLES, fit_weights


def test_weights_are_a_shrunken_discriminant(rng):
    labels = np.r_[[0] * 30, [1] * 10, [2] * 15]
    ratios = rng.normal(size=(1, 3, 4, 55)) + labels * 0.3
    found = fit_weights(ratios, np.ones((4, 55), bool), labels)
    shrink = HALF_SHRUNK_SAMPLES / (HALF_SHRUNK_SAMPLES + 55)
    for c, values in enumerate(ratios[0]):
        means = np.array([values[:, labels == k].mean(1) for k in range(3)])
        within = np.mean([np.cov(values[:, labels == k], bias=True) for k in range(3)], 0)
        total = np.diag(within) + means.var(0)
        shrunk = (1 - shrink) * within + shrink * np.diag(np.diag(within) + FLOOR * total)
        noise = np.diag(shrunk) * ((np.eye(3)[c] - 1 / 3) ** 2 / np.bincount(labels)).sum()
        distance = means[c] - means.mean(0)
        distance *= distance**2 / (distance**2 + DOUBT * noise)
        weights = np.linalg.solve(shrunk, distance)
        np.testing.assert_allclose(found.weights[0, c], weights, atol=1e-7)
        np.testing.assert_allclose(
            found.offsets[0, c], -weights * (means.mean(0) + distance / 2), atol=1e-7
        )
