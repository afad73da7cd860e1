"""The default method on data that break naive selectors."""

import numpy as np
import pytest
from simulate import dataset, select

from bayestwostep.evaluation.metrics import balanced_accuracy
from bayestwostep.options.steps import SelectOptions
from bayestwostep.panels.procedure import procedure_of


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def shifted(rng, labels, markers, effect, features=300):
    values = rng.normal(size=(features, len(labels)))
    values[:markers] += effect * (labels == np.arange(markers)[:, None] % (labels.max() + 1))
    return values


def held_out(values, labels, training, **options):
    """The panel from the first samples, its prediction of the rest, and its balanced accuracy."""
    data = dataset(values[:, :training], [f"{label:02}" for label in labels[:training]])
    selection = select(data, procedure_of(SelectOptions(**options)))
    prediction = selection.panel.predict(dataset(values[:, training:], labels[training:]))
    return selection, prediction, balanced_accuracy(labels[training:], prediction.calls)


def test_mostly_zero_counts_are_still_split(rng):
    labels = np.arange(1200) % 2
    values = rng.poisson(np.exp(3 + shifted(rng, labels, 20, 3))) * (rng.random((300, 1200)) < 0.15)
    values[:20] = rng.poisson(np.where(labels, 200, 10), (20, 1200)) * (
        rng.random((20, 1200)) < 0.15
    )
    assert held_out(values, labels, 200)[2] > 0.75  # presence alone says nothing here


def test_imbalance(rng):
    labels = (np.arange(2200) % 20 == 0) * 1
    _, prediction, score = held_out(shifted(rng, labels, 6, 1.8), labels, 200)
    assert score > 0.85
    assert prediction.probabilities[1].mean() == pytest.approx(0.05, abs=0.025)


def test_nineteen_classes(rng):
    labels = np.arange(19 * 40) % 19
    selection, _, score = held_out(shifted(rng, labels, 19, 4), labels, 19 * 15)
    assert score > 0.8 and len(set(selection.markers) & set(range(19))) >= 18


def test_duplicates_and_constants_take_no_place(rng):
    labels = np.arange(100) % 2
    values = shifted(rng, labels, 4, 2)
    values[10:30], values[30:200], values[200:210] = values[0], 7, np.nan
    chosen = held_out(values, labels, 80, size=4)[0].markers
    assert sorted(0 if 10 <= feature < 30 else feature for feature in chosen) == [0, 1, 2, 3]


def test_missing_values(rng):
    labels = np.arange(1100) % 2
    values = shifted(rng, labels, 10, 1.5)
    values[rng.random(values.shape) < 0.3] = np.nan
    values[:, -1] = np.nan
    _, prediction, score = held_out(values, labels, 100)
    assert score > 0.9
    np.testing.assert_allclose(prediction.probabilities[:, -1], 0.5, atol=1e-6)


def test_missingness_is_not_a_value(rng):
    labels = np.arange(600) % 2
    values = rng.normal(size=(30, 600))
    values[:10][(rng.random((10, 600)) < 0.7) & (labels == 1)] = np.nan
    assert held_out(values, labels, 200)[2] < 0.58


def test_a_marker_that_is_high_or_low_in_cases(rng):
    labels = np.arange(600) % 2
    values = rng.normal(size=(300, 600))
    values[0] += labels * rng.choice([-4, 4], 600)
    selection, _, score = held_out(values, labels, 100)
    assert selection.markers[0] == 0 and score > 0.85


def test_a_feature_that_only_cancels_noise_is_found(rng):
    labels, dilution = np.arange(800) % 2, rng.normal(size=800)
    values = rng.normal(size=(100, 800))
    values[0], values[1] = dilution + labels + values[0] / 3, dilution + values[1] / 3
    selection, _, score = held_out(values, labels, 300)
    assert list(selection.markers[:2]) == [0, 1] and score > 0.74


def test_calibration_tempers_noise(rng):
    labels, errors = np.arange(560) % 2, []
    for _ in range(10):
        prediction = held_out(rng.normal(size=(2000, 560)), labels, 60)[1]
        both = prediction.probabilities, prediction.uncalibrated
        errors.append([np.mean((p[1] - labels[60:]) ** 2) for p in both])
    calibrated, uncalibrated = np.mean(errors, axis=0)
    assert calibrated < 0.28 and uncalibrated > 0.31


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("one_in", [10, 13])  # so the cases fill three bins, or share one
def test_a_clean_marker_of_a_rare_class_is_cut_at_its_gap(one_in, seed):
    rng, labels = np.random.default_rng(seed), (np.arange(1100) % one_in == 0) * 1
    assert held_out(shifted(rng, labels, 1, 9), labels, 100)[2] > 0.995


@pytest.mark.parametrize("method", ["quantile", "width", "mdl"])
def test_infinities_and_tiny_tables(rng, method):
    labels = np.arange(240) % 2
    values = rng.normal(20 * labels)[None]
    values[0, labels == 0] = np.where(rng.random(120) < 0.5, -np.inf, values[0, labels == 0])
    assert held_out(values, labels, 120, method=method)[2] > 0.9
    assert held_out(np.ones((2, 240)), labels, 4, method=method)[2] == 0.5
