"""Comparisons within strata, against least squares and counting by hand."""

import numpy as np
import pytest

from bayestwostep.counting import strata
from bayestwostep.counting.association import ClassUnits


def design(rng, classes=3, batches=4, samples=90):
    labels = np.arange(samples) % classes
    return labels, np.where(rng.random(samples) < 0.5, labels, rng.integers(batches, size=samples))


def fitted(values, *factors):
    dummies = np.hstack([np.eye(factor.max() + 1)[factor] for factor in factors])
    coefficients = np.linalg.lstsq(dummies, values, rcond=None)[0]
    return coefficients, values - dummies @ coefficients


def test_class_means_are_those_of_least_squares(rng):
    (labels, batches), values = design(rng), rng.normal(size=90)
    coefficients, _ = fitted(values, labels, batches)
    expected = coefficients[:3] + coefficients[3:][batches].mean()
    assert strata.class_averaging(labels, 3, batches) @ values == pytest.approx(expected)


def test_the_statistic_is_the_share_explained_within_batches(rng):
    (labels, batches), values = design(rng), rng.normal(size=90)
    before, after = (sum(fitted(values, *by)[1] ** 2) for by in ([batches], [batches, labels]))
    units = ClassUnits(strata.centred_within(values[None], batches), batches, labels, 3)
    assert units.chi_squares().item() == pytest.approx(86 * (1 - after / before))


def test_no_call_from_the_batch_beats_chance(rng):
    labels, batches = design(rng, classes=2)
    weights = strata.balancing_weights(labels, batches)
    assert np.bincount(labels, weights) == pytest.approx(np.bincount(labels))
    for batch in range(4):
        by_class = np.bincount(labels, weights * (batches == batch))
        assert by_class[0] == pytest.approx(by_class[1])
    assert strata.chance_accuracy(labels, batches) == pytest.approx(0.5)


def test_chance_is_higher_if_batches_lack_classes():
    labels, batches = np.array([0, 1, 1, 2] * 5), np.array([0, 0, 1, 1] * 5)
    assert strata.chance_accuracy(labels, batches) == pytest.approx(2 / 3)
    assert not len(strata.unlinked_classes(labels, batches))
    assert strata.unlinked_classes(labels, (labels == 2) * 1).tolist() == [2]


def test_matching_leaves_every_batch_the_same_mix(rng):
    labels, batches = design(rng, classes=2)
    among = np.arange(90) < 80
    kept = strata.matched(labels, batches, among)
    smaller = strata.cross_table(labels[among], batches[among]).min(axis=1, keepdims=True)
    assert (strata.cross_table(labels[kept], batches[kept]) == smaller).all()
    assert not kept[80:].any()


@pytest.mark.parametrize("count", [3, 90])
def test_centring_within_few_strata_or_many(rng, count):
    cells, groups = rng.normal(size=(2, 200)), rng.integers(0, count, 200)
    expected = [[row[i] - row[groups == groups[i]].mean() for i in range(200)] for row in cells]
    np.testing.assert_allclose(strata.centred_within(cells, groups), expected, atol=1e-12)
