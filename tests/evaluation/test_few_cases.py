"""A training set with too few cases is refused before anything is fitted."""

import numpy as np
import pytest
from simulate import dataset
from studies import class_names, frame_of, ignores_notes

from bayestwostep import api
from bayestwostep.data.sampling import inner_trainings
from bayestwostep.errors import DataError
from bayestwostep.panels.procedure import Procedure

pytestmark = ignores_notes
LOTS = np.array(["a", "b"])[np.arange(60) % 2]


def with_cases(rng, cases):
    frame = frame_of(rng.normal(size=(60, 8)))
    return frame.assign(status=class_names(np.isin(np.arange(60), cases)))


@pytest.fixture
def no_fitting(monkeypatch):
    monkeypatch.setattr(Procedure, "fit", lambda *_: pytest.fail("a panel was fitted"))


def test_two_cases_in_two_folds(rng, no_fitting):
    with pytest.raises(DataError, match=r"training set has too few cases.*'case'.*folds"):
        api.evaluate(with_cases(rng, [0, 1]), label="status", folds=2)


def test_one_case_outside_a_fixed_fold(rng, no_fitting):
    frame = with_cases(rng, [0, 2, 4, 6, 1]).assign(part=LOTS)
    with pytest.raises(DataError, match="training set has too few cases: outside fold 'a'"):
        api.evaluate(frame, label="status", fold_by="part", sensitivity=0.5, positive="case")


def test_one_event_outside_a_fixed_fold(rng, no_fitting):
    dead = 1 * np.isin(np.arange(60), [1, *range(0, 30, 2)])
    frame = frame_of(rng.normal(size=(60, 8))).assign(months=rng.uniform(1, 9, 60), dead=dead)
    with pytest.raises(DataError, match="training set has too few cases"):
        api.evaluate(frame.assign(part=LOTS), time="months", event="dead", fold_by="part")


def test_a_lone_sample_of_a_third_class_is_enough(rng):
    frame = with_cases(rng, range(30))
    frame.loc[frame.index[:2], "status"] = "other"
    assert len(api.evaluate(frame, label="status", folds=2, repeats=1))


def test_one_patient_with_several_samples_is_enough(rng):
    frame = with_cases(rng, range(6)).assign(patient=[f"p{sample // 3}" for sample in range(60)])
    assert len(api.evaluate(frame, label="status", group="patient", repeats=1))


def test_a_shuffle_may_leave_a_training_set_one_case(rng):
    """Of four patients who are cases, one may be so large that the other three share a fold."""
    patients = [f"p{sample // 4 if sample < 20 else sample}" for sample in range(60)]
    frame = with_cases(rng, range(56, 60)).assign(patient=patients)
    options = {"sensitivity": 0.5, "positive": "case", "group": "patient", "permutations": 40}
    assert len(api.evaluate(frame, label="status", folds=2, repeats=1, **options))


def test_inner_folds_that_could_test_only_controls_are_not_run(rng):
    assert not len(inner_trainings(dataset(rng.normal(size=(3, 23)), np.arange(23) == 0), 5))
