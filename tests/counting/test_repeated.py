"""Tests within patients, against the paired t-test and on noise."""

import numpy as np
import pytest
from scipy import stats
from simulate import dataset
from studies import OUTCOME_OPTIONS, frame_of, ignores_notes, outcome_columns, read_tsv

from bayestwostep import api
from bayestwostep.counting.association import ClassUnits
from bayestwostep.counting.repeated import Visits
from bayestwostep.data.association import association, units_of

pytestmark = ignores_notes


def partly_paired(pairs, controls, cases):
    patients = np.r_[np.arange(2 * pairs) // 2, pairs + np.arange(controls + cases)]
    return patients, np.r_[np.arange(2 * pairs) % 2, np.repeat([0, 1], [controls, cases])]


def noise(rng, patients, spread, rows=4000):
    own = spread * rng.normal(size=(rows, patients.max() + 1))[:, patients]
    return own + rng.normal(size=own.shape)


def called(statistics, freedom=1):
    return (stats.chi2.sf(statistics, freedom) < 0.05).mean()


def test_complete_pairs_give_the_paired_t_test(rng):
    patients, labels = partly_paired(40, 0, 0)
    cells = noise(rng, patients, 3, 20) + np.outer(np.linspace(0, 1.2, 20), labels)
    expected = stats.ttest_rel(cells[:, ::2], cells[:, 1::2], axis=1).pvalue
    found = stats.chi2.sf(association(cells, dataset(cells, labels, patients)), 1)
    np.testing.assert_allclose(np.log(found), np.log(expected), rtol=0.01)


@pytest.mark.parametrize("spread", [0, 2])
@pytest.mark.parametrize("sizes", [(1, 30, 30), (15, 15, 15), (30, 0, 10), (10, 0, 60)])
def test_unpaired_patients_count_and_noise_stays_noise(sizes, spread):
    rng, (patients, labels) = np.random.default_rng(0), partly_paired(*sizes)
    cells = noise(rng, patients, spread)
    data = dataset(cells[:2], labels, patients)
    units = units_of(cells, data)
    assert called(units.chi_squares()) == pytest.approx(0.05, abs=0.012)
    cells += 0.7 * labels
    unpaired = ClassUnits.of(cells, labels, 2, patients, None).chi_squares()
    assert called(association(cells, data)) > called(unpaired) - 0.05
    assert called(units_of(cells, data).shuffled_chi_squares(20, rng)) < 0.08


def test_a_batch_that_follows_the_visit_gains_nothing(rng):
    patients, labels = partly_paired(30, 10, 10)
    plates = np.where(rng.random(80) < 0.7, labels, rng.integers(3, size=80))
    cells = noise(rng, patients, 2) + 5 * plates
    units = Visits.of(labels[None], labels, patients, plates).units(cells)
    assert called(units.chi_squares()) == pytest.approx(0.05, abs=0.012)


def test_features_that_drift_over_visits_stay_noise(rng):
    patients, visits = np.divmod(np.arange(120), 6)
    cells = rng.normal(size=(4000, 20, 6)).cumsum(axis=2).reshape(4000, -1)
    units = Visits.of(visits[None], visits, patients, None).units(cells)
    assert called(units.chi_squares()) < 0.07


def test_features_that_cannot_vary_within_patients_are_tested_between_them():
    patients, labels = partly_paired(10, 20, 20)
    cells = np.stack([np.ones(60), 1.0 * (patients >= 30), 1.0 * (patients % 2)])
    constant, marker, other = association(cells, dataset(cells, labels, patients))
    assert constant == 0 and marker > 20 and other < 1


@pytest.mark.parametrize("outcome", OUTCOME_OPTIONS)
def test_markers_that_patients_differences_hide_are_found(outcome, tmp_path):
    rng, patients = np.random.default_rng(0), np.arange(240) // 2
    signal = np.tile([-1.5, 1.5], 120)
    values = 0.5 * noise(rng, patients, 5, 100)
    values[:3] += 0.4 * signal
    frame = frame_of(values.T).assign(patient=patients, **outcome_columns(outcome, signal, rng))
    with pytest.warns() as notes:
        api.select_panel(frame, markers=tmp_path / "m.tsv", **OUTCOME_OPTIONS[outcome])
    rates = read_tsv(tmp_path / "m.tsv").set_index("marker")["q_value"]
    assert set(rates[rates < 2e-6].index) == {"g0", "g1", "g2"}
    assert not any("may well be noise" in str(note.message) for note in notes)


def test_a_test_of_some_samples_takes_only_their_visits(rng):
    patients, labels = partly_paired(12, 4, 4)
    cells, some = noise(rng, patients, 1, rows=5), np.arange(len(labels)) % 5 > 0
    data = dataset(cells, labels, patients)
    association(cells, data)  # after which the dataset remembers all its visits
    expected = association(cells[:, some], dataset(cells[:, some], labels[some], patients[some]))
    np.testing.assert_allclose(association(cells[:, some], data, some), expected)
    np.testing.assert_allclose(association(cells[:, some], data.with_samples(some)), expected)
