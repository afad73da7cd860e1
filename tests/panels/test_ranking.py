"""Each ranking score against a slow, obvious twin."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from simulate import dataset

from bayestwostep.arrays import spans_of
from bayestwostep.data.features import Kind
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.sparse import SparseMatrix
from bayestwostep.panels.binning.bins import Binning
from bayestwostep.panels.classifiers.discriminant import VARIANCE_FLOOR, Trainings
from bayestwostep.panels.ranking import univariate as scores
from bayestwostep.panels.ranking.ranker import Ranker


def test_fisher_ratio_is_a_scaled_f_statistic(rng):
    from sklearn.feature_selection import f_classif

    values, labels = rng.normal(1000, size=(9, 30)), np.arange(30) % 3
    ranking = Ranker("fisher").rank(dataset(values, labels), Binning())
    np.testing.assert_allclose(ranking.alone[0], f_classif(values.T, labels)[0] * 2 / 27, rtol=1e-4)


def test_separation_weighs_classes_equally_and_sees_only_training_samples(rng):
    labels, training = np.minimum(np.arange(50) % 5, 2), np.arange(50) < 40
    cells = rng.normal(size=(8, 50)) + labels / 2
    by_class = [cells[:, training & (labels == c)] for c in range(3)]
    between = np.var([own.mean(1) for own in by_class], axis=0)
    within = np.mean([own.var(1) for own in by_class], axis=0)
    (found,) = scores.separation(cells, Trainings.of(dataset(cells, labels), training[None]))
    np.testing.assert_allclose(found, between / (within + VARIANCE_FLOOR))


@pytest.mark.parametrize("kind", ["shift", "high or low", "amount", "ceiling", "absent where cut"])
def test_the_screen_keeps_every_kind_of_marker(rng, kind):
    labels, values = np.arange(600) % 2, rng.normal(size=(3000, 600))
    noise, is_seen = values[0].copy(), rng.random(600) < 0.1
    values[1234] = {
        "shift": noise + labels,
        "high or low": noise * (1 + 4 * labels),
        "amount": np.exp(noise + 6 * labels) * is_seen,
        "ceiling": np.minimum(noise - 2 * labels + 2.6, 0),
        "absent where cut": np.where(np.arange(600) % 20 < 1, np.nan, noise + labels),
    }[kind]
    candidates = Ranker().rank(dataset(values, labels), Binning())
    assert 1234 in candidates.order[:5]
    assert candidates.q_values[candidates.order == 1234] < 0.05


def test_gaps_that_follow_the_class_are_no_evidence(rng):
    labels, values = np.arange(200) % 2, rng.normal(size=(600, 200))
    values[rng.random(values.shape) < 0.6 * labels] = np.nan
    assert Ranker().rank(dataset(values, labels), Binning()).q_values.min() > 0.01


def test_the_screen_looks_beyond_an_included_marker(rng):
    labels, values = np.arange(300) % 2, rng.normal(size=(1000, 300))
    values[0] += 2 * labels
    values[1:900] += 2 * values[0]  # more echoes than the screen keeps
    values[950] += 1.2 * labels
    order = Ranker(include=("g0",)).rank(dataset(values, labels), Binning()).order
    assert order[:2].tolist() == [0, 950]


def test_the_screen_keeps_a_heterozygote_advantage(rng):
    labels, genotypes = np.arange(400) % 2, rng.binomial(2, 0.5, (3000, 400)).astype(float)
    is_heterozygous = rng.random(400) < 0.25 + 0.5 * labels
    genotypes[1234] = np.where(is_heterozygous, 1, np.arange(400) // 2 % 2 * 2)
    data = dataset(genotypes, labels)
    data = replace(data, features=data.features.with_kind(slice(None), Kind.GENOTYPES))
    assert Ranker().rank(data, Binning()).order[0] == 1234


@pytest.mark.parametrize("odd_value", [1, -1, np.nan])
def test_a_sparse_table_is_screened_as_its_dense_copy(rng, odd_value):
    labels, rates = np.arange(300) % 3, np.geomspace(0.01, 5, 400)[:, None]
    values = rng.poisson(rates * (1 + (labels == np.arange(400)[:, None] % 30))) * 1.5
    values[7, 5] = odd_value
    dense = dataset(values.astype(np.float32), labels)
    sparse = replace(dense, matrix=SparseMatrix.of_any(csr_array(values)))
    expected, found = (Ranker().rank(data, Binning()) for data in (dense, sparse))
    np.testing.assert_array_equal(found.alone[0], expected.alone[0])
    np.testing.assert_array_equal(found.order, expected.order)


@pytest.mark.parametrize("order", "CF")
def test_neither_blocks_nor_the_layout_change_a_ranking(rng, monkeypatch, order):
    labels, values = np.arange(600) % 3, rng.normal(size=(90, 600)).astype(np.float32)
    values[::9] *= 1 + labels  # which get a second contrast
    values[4::9] += labels / 3
    data = dataset(values, labels)
    whole = Ranker().rank(data, Binning())
    monkeypatch.setattr(Matrix, "spans", lambda self, cells=0: spans_of(len(self.rows), 13))
    laid_out = replace(data, matrix=Matrix.of(np.asarray(values, order=order)))
    in_blocks = Ranker().rank(laid_out, Binning())
    np.testing.assert_array_equal(in_blocks.order, whole.order)
    np.testing.assert_allclose(in_blocks.q_values, whole.q_values)
