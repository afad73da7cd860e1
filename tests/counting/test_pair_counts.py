"""The kernels of the search for pairs, against slow twins."""

import numpy as np
import pytest
from scipy import optimize
from simulate import random_codes

from bayestwostep.arrays import MISSING
from bayestwostep.counting import pairs


def test_tables_leave_out_samples_that_miss_either_feature(rng):
    codes, labels = random_codes(rng, features=6)
    expected = np.zeros((3, 3, 3, 3))
    for pair in range(3):
        for a, b, label in zip(codes[pair], codes[3 + pair], labels):
            if MISSING not in (a, b):
                expected[pair, a, b, label] += 1
    np.testing.assert_array_equal(pairs.pair_tables(codes[:3], codes[3:], labels, 3), expected)


def tagged_table(rng, samples, recombined):
    """An additive SNP, and a tag that differs from it in that share of the chromosomes."""
    alleles = rng.random((2, samples)) < 0.3
    snp, tag = alleles.sum(0), (alleles ^ (rng.random((2, samples)) < recombined)).sum(0)
    labels = rng.random(samples) < 1 / (1 + np.exp(1.5 - 1.5 * snp))
    return np.bincount(snp * 6 + tag * 2 + labels, minlength=18).reshape(3, 3, 2).astype(float)


@pytest.mark.parametrize("recombined", [None, 0.02, 0.002, 0])
def test_the_statistic_is_the_deviance_of_an_additive_logistic_model(rng, recombined):
    table = rng.integers(3, 60, (3, 3, 2)).astype(float)
    if recombined is not None:
        table = tagged_table(rng, 20_000, recombined)
    seen = table > 0

    def deviance(effects):
        log_odds = effects[:3, None] + effects[3:]
        fitted = table.sum(2, keepdims=True) / (1 + np.exp(np.stack([log_odds, -log_odds], 2)))
        return 2 * (table[seen] * np.log(table[seen] / fitted[seen])).sum()

    expected = optimize.minimize(deviance, np.zeros(6)).fun / (1 + 8 / table.sum())
    assert pairs.interaction_statistics(table[None])[0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("classes", [2, 4])
def test_sparse_tables_get_the_fit_that_proportional_fitting_tends_to(rng, classes):
    tables = rng.poisson(rng.gamma(0.5, 20, (60, 3, 3, classes))).astype(float)
    tables[0], tables[1, 2], tables[2, :, :, 0] = 0, 0, 0
    fitted = np.ones(tables.shape)
    for axis in (1, 2, 3) * 15_000:
        fitted *= tables.sum(axis, keepdims=True) / (fitted.sum(axis, keepdims=True) + 1e-300)
    g_squared = 2 * (tables * np.log((tables + 1e-300) / (fitted + 1e-300))).sum(axis=(1, 2, 3))
    expected = g_squared / (1 + 16 * (classes + 1) / (6 * tables.sum(axis=(1, 2, 3)).clip(1)))
    found = pairs.interaction_statistics(tables)
    np.testing.assert_allclose(found, expected, atol=0.02)
    threshold = np.median(found) + 0.1
    stopped = pairs.interaction_statistics(tables, threshold)
    np.testing.assert_allclose(np.maximum(stopped, threshold), np.maximum(found, threshold))


@pytest.mark.parametrize("classes", [2, 3])
def test_the_screen_is_close_to_the_test(rng, classes):
    labels = np.sort(np.minimum(np.arange(3000) % 4, classes - 1))
    codes = rng.binomial(2, 0.4, (8, 3000)).astype(np.uint8)
    codes[4] = np.where((labels == 0) & (rng.random(3000) < 0.25), codes[0], codes[4])
    codes[1] = rng.binomial(2, 0.3 + 0.15 * labels)  # which matters alone, and in no pair
    contrasts = pairs.level_contrasts(codes, labels, classes)
    edges = np.searchsorted(labels, np.arange(classes + 1))
    spans = list(map(slice, edges, edges[1:]))
    screened = np.diag(pairs.screen_pairs(contrasts[:4], contrasts[4:], spans))
    tested = pairs.interaction_statistics(pairs.pair_tables(codes[:4], codes[4:], labels, classes))
    np.testing.assert_allclose(screened, tested, rtol=0.3, atol=4)
    assert tested[0] > 30 > tested[1:].max()


def test_contrasts_are_centred_in_each_class_and_are_zero_in_gaps(rng):
    labels = rng.integers(3, size=200)
    codes = rng.binomial(2, 0.3 + 0.15 * labels, (4, 200)).astype(np.uint8)
    codes[rng.random(codes.shape) < 0.1] = MISSING
    for own, found in zip(codes, pairs.level_contrasts(codes, labels, 3)):
        has = own != MISSING
        low, middle, high = np.bincount(own[has])
        by_level = np.array([[-high, 0, low], [-middle, low + high, -middle]], float)
        expected = by_level[:, own[has]]
        expected /= np.sqrt((expected**2).sum(axis=1, keepdims=True) / len(own))
        for members in labels[has] == np.arange(3)[:, None]:
            expected[:, members] -= expected[:, members].mean(axis=1, keepdims=True)
        np.testing.assert_allclose(found[:, has], expected, atol=1e-5)
        assert not found[:, ~has].any()
