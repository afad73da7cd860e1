"""Each ranking score against a slow, obvious twin."""

import numpy as np
import pytest
from simulate import (
    dataset,
    outcome,
)

from bayestwostep.panels import conditional, scores
from bayestwostep.panels.bin_scores import UNIT
from bayestwostep.panels.binning import Binning
from bayestwostep.panels.ranking import Ranker


def test_fisher_ratio_is_a_scaled_f_statistic(rng):
    from sklearn.feature_selection import f_classif

    values, labels = rng.normal(1000, size=(9, 30)), np.arange(30) % 3
    ranking = Ranker("fisher").rank(dataset(values, labels), Binning())
    np.testing.assert_allclose(ranking.scores, f_classif(values.T, labels)[0] * 2 / 27, rtol=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_conditional_order_is_forward_ridge(rng, classes):
    labels = np.minimum(np.arange(50) % 4, classes - 1)
    cells = (UNIT * (rng.normal(size=(20, 50)) + rng.normal(size=50) + labels / 2)).round()
    weights = 50 / classes / np.bincount(labels)[labels]
    rows = cells - (cells @ weights)[:, None] / 50
    rows /= np.sqrt(rows**2 @ weights / 50 + scores.VARIANCE_FLOOR * UNIT**2)[:, None]
    np.testing.assert_allclose(
        scores.separation(cells, outcome(labels).indicators[None])[0],
        np.mean([rows[:, labels == c].mean(1) ** 2 for c in range(classes)], 0),
    )
    target, order = np.eye(classes)[labels] - 1 / classes, []
    for _ in range(8):
        chosen = rows[order]
        gram = (chosen * weights) @ chosen.T + conditional.SHRINKAGE * 50**0.5 * np.eye(len(order))
        residual = target - chosen.T @ np.linalg.solve(gram, (chosen * weights) @ target)
        gain = (((rows * weights) @ residual) ** 2).sum(1)
        gain[order] = -1
        order.append(gain.argmax())
    present = np.ones(cells.shape, bool)
    assert (
        conditional.conditional_order(
            cells.astype("f4"), present, np.arange(20), labels, classes, 8
        )
        == order
    )
