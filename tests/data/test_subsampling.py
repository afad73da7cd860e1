"""A very tall table is fitted on a draw of its samples, and scored on all."""

import numpy as np
import pytest
from simulate import dataset

from bayestwostep.data import sampling as subsampling
from bayestwostep.panels.procedure import DEFAULT


@pytest.fixture
def data():
    labels = 1 * (np.arange(8000) % 10 == 0)
    return dataset(np.random.default_rng(0).normal(size=(3, 8000)) + labels, labels)


def test_a_draw_keeps_the_rare_class_whole_and_its_prevalence(data, monkeypatch):
    monkeypatch.setattr(subsampling, "ENOUGH_SAMPLES", 2000)
    monkeypatch.setattr(subsampling, "_ENOUGH_OF_A_CLASS", 10)
    assert subsampling.enough_of(data).outcome.strata_sizes.tolist() == [1000, 800]
    assert DEFAULT.fit(data)[0].predict(data).probabilities[1].mean() == pytest.approx(
        0.1, abs=0.015
    )
