"""The discriminant and its forward order, against twins that invert a matrix each time."""

from itertools import combinations

import numpy as np
import pytest
from simulate import outcome

from bayestwostep.panels.discriminant import Moments, forward_order


def drawn(rng, classes, rows=15, samples=70):
    labels = np.minimum(np.arange(samples) % (classes + 1), classes - 1)  # the last is larger
    effects = rng.normal(0, 0.5, (rows, classes))
    return rng.normal(size=(rows, samples)) + rng.normal(size=samples) + effects[:, labels], labels


def moments(cells, labels):
    return Moments.of(cells, np.ones(cells.shape, bool), outcome(labels))


def means_and_precision(cells, labels):
    by_class = [cells[:, labels == c] for c in np.unique(labels)]
    within = np.mean([np.atleast_2d(np.cov(own, bias=True)) for own in by_class], axis=0)
    shrunk = within * len(labels) / (len(labels) + 100)
    np.fill_diagonal(shrunk, np.diag(within) + 0.05)
    return [own.mean(axis=1) for own in by_class], np.linalg.inv(shrunk)


def overlap(cells, labels):
    means, precision = means_and_precision(cells, labels)
    return sum(np.exp(-(a - b) @ precision @ (a - b) / 8) for a, b in combinations(means, 2))


@pytest.mark.parametrize("classes", [2, 4])
def test_each_step_takes_the_row_that_leaves_the_least_overlap(rng, classes):
    cells, labels = drawn(rng, classes)
    order = []
    for _ in range(7):
        left = [row for row in range(len(cells)) if row not in order]
        order.append(min(left, key=lambda row: overlap(cells[[*order, row]], labels)))
    assert forward_order(moments(cells, labels), np.arange(len(cells)), 7) == order


def test_prefix_scores_and_coefficients_are_mahalanobis_distances(rng):
    cells, labels = drawn(rng, 3)
    new, lengths = rng.normal(size=(len(cells), 9)), np.array([1, 4, len(cells)])
    fitted = moments(cells, labels)
    weights, intercepts = fitted.coefficients()
    by_prefix = fitted.prefix_scores(new, np.ones(new.shape, bool), lengths)
    whole = weights.T @ (new - fitted.centres[:, None]) + intercepts[:, None]
    np.testing.assert_allclose(whole, by_prefix[-1])
    for length, found in zip(lengths, by_prefix):
        means, precision = means_and_precision(cells[:length], labels)
        gaps = np.array([new[:length].T - mean for mean in means])
        expected = -np.einsum("csi,ij,csj->cs", gaps, precision, gaps) / 2
        np.testing.assert_allclose(found - found[0], expected - expected[0], atol=1e-9)
