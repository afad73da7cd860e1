"""Calibration."""

import pytest

from bayestwostep.panels.calibration import fit_slopes, softmax


def test_calibration_undoes_overconfidence(rng):
    honest = rng.normal(size=(2, 4000))
    labels = (rng.random(4000) < softmax(honest)[1]).astype(int)
    assert fit_slopes(5 * honest[None], labels)[0] == pytest.approx(0.2, rel=0.15)
