"""The discriminant and its forward order, against twins that invert a matrix each time."""

from itertools import combinations

import numpy as np
import pytest
from simulate import dataset

from bayestwostep.data.design import Batches
from bayestwostep.panels.classifiers.discriminant import Moments, Trainings
from bayestwostep.panels.ranking.forward_selection import forward_orders


def drawn(rng, classes, rows=15, samples=70):
    labels = np.minimum(np.arange(samples) % (classes + 1), classes - 1)  # the last is larger
    effects = rng.normal(0, 0.5, (rows, classes))
    return rng.normal(size=(rows, samples)) + rng.normal(size=samples) + effects[:, labels], labels


def moments(cells, labels, trainings):
    return Moments.of(cells, Trainings.of(dataset(cells, labels), trainings))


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
    trainings, allowed = rng.random((3, 70)) < 0.8, rng.random((3, 15)) < 0.8
    found = forward_orders(moments(cells, labels, trainings), np.arange(15), allowed, 6)
    for training, rows, own in zip(trainings, allowed, found):
        order = []
        for _ in range(6):
            left = [row for row in np.flatnonzero(rows) if row not in order]
            order.append(
                min(
                    left,
                    key=lambda row: overlap(cells[[*order, row]][:, training], labels[training]),
                )
            )
        assert own.tolist() == order


@pytest.mark.parametrize("classes", [2, 4])
def test_a_weight_multiplies_what_a_row_adds_to_each_distance(rng, classes):
    cells, labels = drawn(rng, classes)
    weights, everything = rng.uniform(0.05, 1, (1, 15)), np.ones((1, 15), bool)

    def distances(rows):
        means, precision = means_and_precision(cells[rows], labels)
        return np.array([(a - b) @ precision @ (a - b) for a, b in combinations(means, 2)])

    def weighted_overlap(row):
        before = distances(order) if order else 0
        return np.exp(-(before + weights[0, row] * (distances([*order, row]) - before)) / 8).sum()

    order = []
    for _ in range(6):
        order.append(min(set(range(15)) - set(order), key=weighted_overlap))
    fitted = moments(cells, labels, np.ones((1, 70), bool))
    assert forward_orders(fitted, np.arange(15), everything, 6, weights)[0].tolist() == order


@pytest.mark.parametrize("sign", [1, -1])
def test_an_owner_brings_all_its_rows_and_a_copy_is_passed_over(rng, sign):
    cells, labels = drawn(rng, 2)
    cells[14], owners = sign * cells[13], np.array([0, 0, 0, 1, 1, *range(2, 12)])
    (found,) = forward_orders(
        moments(cells, labels, np.ones((1, 70), bool)), owners, np.ones((1, 15), bool), 40
    )
    order = []
    for _ in range(11):
        entered = np.flatnonzero(np.isin(owners, order)).tolist()
        left = [row for row in range(14) if row not in entered]
        order.append(owners[min(left, key=lambda row: overlap(cells[[*entered, row]], labels))])
    assert found.tolist() == order


def test_with_batches_each_step_takes_the_row_that_parts_the_classes_most(rng):
    cells, labels = drawn(rng, 2)
    plates = (rng.random(70) < 0.2 + 0.6 * labels) * 1
    cells += rng.normal(0, 3, (15, 1)) * plates
    data = dataset(cells, labels).with_design(batches=Batches(plates, ("plate",), ()))
    trainings = Trainings.of(data, np.ones((1, 70), bool))

    def distance(rows):
        return (Moments.of(cells[rows], trainings).discriminant(0).means ** 2).sum()

    order = []
    for _ in range(8):
        order.append(max(set(range(15)) - set(order), key=lambda row: distance([*order, row])))
    (found,) = forward_orders(
        Moments.of(cells, trainings), np.arange(15), np.ones((1, 15), bool), 8
    )
    assert found.tolist() == order


def test_covariances_with_gaps_and_batches_are_those_of_the_residuals(rng):
    cells, labels = drawn(rng, 3)
    present, training = rng.random(cells.shape) < 0.8, rng.random(70) < 0.8
    data = dataset(cells, labels).with_design(
        batches=Batches(rng.integers(0, 2, 70), ("plate",), ())
    )
    trainings = Trainings.of(data, training[None])
    for seen in present, np.ones(cells.shape, bool):
        found = Moments.of(cells * seen, trainings, seen)
        residuals = (cells - found.centres.T) * seen - found.means[0].T[:, labels]
        expected = residuals * trainings.weights @ residuals.T
        assert found.variances[0] == pytest.approx(expected.diagonal() + 0.05, abs=1e-5)
    (factors,), signs = found.explained()
    centred = cells - found.centres.T
    total = centred * trainings.weights @ centred.T
    assert total - factors.T * signs @ factors == pytest.approx(expected, abs=1e-5)


def test_prefix_scores_and_coefficients_are_mahalanobis_distances(rng):
    cells, labels = drawn(rng, 3)
    new, lengths = rng.normal(size=(len(cells), 9)), np.array([1, 4, len(cells)])
    fitted = moments(cells, labels, np.ones((1, 70), bool)).discriminant(0)
    weights, intercepts = fitted.coefficients()
    by_prefix = fitted.prefix_scores(new, np.ones(new.shape, bool), lengths)
    whole = weights.T @ (new - fitted.centres[:, None]) + intercepts[:, None]
    np.testing.assert_allclose(whole, by_prefix[-1])
    for length, found in zip(lengths, by_prefix):
        means, precision = means_and_precision(cells[:length], labels)
        gaps = np.array([new[:length].T - mean for mean in means])
        expected = -np.einsum("csi,ij,csj->cs", gaps, precision, gaps) / 2
        np.testing.assert_allclose(found - found[0], expected - expected[0], atol=1e-4)
