"""Calibration."""

import numpy as np
import pytest

from bayestwostep.data.outcomes.class_calibration import HeldOutClasses, softmax


def held_out(labels):
    return HeldOutClasses(np.arange(len(labels)), None, labels, np.bincount(labels))


@pytest.mark.parametrize("factor", [5, 0.4])
def test_calibration_undoes_a_wrong_confidence(rng, factor):
    honest = rng.normal(size=(2, 4000))
    samples = held_out((rng.random(4000) < softmax(honest)[1]).astype(int))
    assert samples.calibrated_slope(factor * honest) == pytest.approx(1 / factor, rel=0.2)
    assert samples.likeliest_slopes(factor * honest) == pytest.approx(1 / factor, rel=0.15)


def test_a_few_mislabelled_samples_do_not_flatten_the_rest():
    labels = np.arange(60) % 2
    scores = np.array([-1, 1])[:, None] * (2 * labels - 1) * np.linspace(1, 4, 60)
    scores[:, -4:] *= -1
    slope = held_out(labels).calibrated_slope(scores)
    assert slope > 1.3 * held_out(labels).likeliest_slopes(scores)


def test_a_few_samples_seldom_flatten_honest_scores():
    rng, slopes = np.random.default_rng(0), []
    for honest in rng.normal(size=(200, 2, 50)):
        labels = (rng.random(50) < softmax(honest)[1]).astype(int)
        slopes.append(held_out(labels).calibrated_slope(honest))
    assert np.mean(np.array(slopes) < 1) < 0.25
