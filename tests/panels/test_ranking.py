"""Each ranking score against a slow, obvious twin."""

import numpy as np
from simulate import dataset

from bayestwostep.panels import scores
from bayestwostep.panels.binning import Binning
from bayestwostep.panels.discriminant import VARIANCE_FLOOR, Trainings
from bayestwostep.panels.ranking import Ranker


def test_fisher_ratio_is_a_scaled_f_statistic(rng):
    from sklearn.feature_selection import f_classif

    values, labels = rng.normal(1000, size=(9, 30)), np.arange(30) % 3
    ranking = Ranker("fisher").rank(dataset(values, labels), Binning())
    np.testing.assert_allclose(ranking.scores, f_classif(values.T, labels)[0] * 2 / 27, rtol=1e-4)


def test_separation_weighs_classes_equally_and_sees_only_training_samples(rng):
    labels, training = np.minimum(np.arange(50) % 5, 2), np.arange(50) < 40
    cells = rng.normal(size=(8, 50)) + labels / 2
    by_class = [cells[:, training & (labels == c)] for c in range(3)]
    between = np.var([own.mean(1) for own in by_class], axis=0)
    within = np.mean([own.var(1) for own in by_class], axis=0)
    (found,) = scores.separation(cells, Trainings.of(dataset(cells, labels), training[None]))
    np.testing.assert_allclose(found, between / (within + VARIANCE_FLOOR))
