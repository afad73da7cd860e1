"""The permutation test."""

from dataclasses import replace

import numpy as np
import pytest
import simulations
from simulate import (
    metric,
    save,
    study,
)
from studies import OUTCOME_OPTIONS, ignores_notes, measurements

from bayestwostep import api
from bayestwostep.evaluation.permutations import Shuffler
from bayestwostep.evaluation.results import PermutationTest
from bayestwostep.evaluation.validation import validate


def test_null_p_values_are_not_small():
    found = simulations.null_p_values(runs=20, permutations=9, samples=20, features=20)
    assert found.min() >= 0.1 and (found <= 0.1).mean() <= 0.25 and 0.4 < found.mean() < 0.8


def test_p_counts_ties_and_failures_against_the_result():
    assert PermutationTest(0.8, np.array([0.5, 0.8, np.nan, 0.7])).p == 3 / 5


@ignores_notes
@pytest.mark.parametrize("outcome", OUTCOME_OPTIONS)
@pytest.mark.parametrize(
    ("samples", "options"),
    [(120, {}), (120, {"batch": "plate"}), (30, {"folds": 10}), (60, {"ignore": ["g0", "g1"]})],
    ids=["signal", "batches", "small folds", "noise"],
)
def test_stopping_hopeless_shuffles_changes_no_p_value(monkeypatch, outcome, samples, options):
    tests = []

    def both_ways(comparison, runner):
        results = [validate(replace(comparison, for_figures=own), runner) for own in (False, True)]
        tests.extend(result.permutation for result in results)
        for count in range(1, len(results[0].folds)):
            so_far = replace(results[0], tested={"nb-hnb": results[0].tested["nb-hnb"][:count]})
            assert so_far.highest_statistic() >= results[0].statistic() - 1e-12
        return results[0]

    monkeypatch.setattr("bayestwostep.workflows.evaluate.validate", both_ways)
    frame = measurements(outcome, samples)
    if "batch" in options:
        frame["plate"] = np.resize(list("aab"), samples)
    api.evaluate(frame, permutations=7, repeats=1, size=2, **OUTCOME_OPTIONS[outcome], **options)
    stopped, whole = tests
    assert stopped.p == whole.p
    is_bound = stopped.null != whole.null
    assert (whole.null[is_bound] < stopped.null[is_bound]).all()
    assert (stopped.null[is_bound] < whole.observed).all()
    assert is_bound.any() or samples < 120


@ignores_notes
def test_a_drawn_null_distribution_is_centred_on_chance(tmp_path):
    api.evaluate(measurements("classes", 120), permutations=9, repeats=1, figures=tmp_path / "f")
    (path,) = (tmp_path / "f").glob("*permutation*.tsv")
    null = [float(line.split()[-1]) for line in path.read_text().splitlines()[2:]]
    assert np.mean(null) == pytest.approx(0.5, abs=0.06)


def test_permutations_respect_patients_pairs_and_cohorts():
    rng, units = np.random.default_rng(0), np.arange(40) // 2
    cohorts, by_patient, paired = (
        units // 10,
        (units % 10 < 3 + units // 10 * 4) * 1,
        np.arange(40) % 2,
    )
    for _ in range(10):
        shuffled = Shuffler(units, cohorts).shuffled(by_patient, rng)
        assert (shuffled[::2] == shuffled[1::2]).all() and (shuffled != by_patient).any()
        assert (np.bincount(cohorts, shuffled) == np.bincount(cohorts, by_patient)).all()
        shuffled = Shuffler(units, cohorts).shuffled(paired, rng)
        assert (shuffled[::2] != shuffled[1::2]).all() and (shuffled != paired).any()


def test_permutation_test_and_folds_by_cohort(sh):
    save(study(effect=3).assign(cohort=["a", "b", "c"] * 20), sh.folder / "d.tsv")
    ran = sh(
        "b2s evaluate d.tsv --fold-by cohort --permutations 19 --predictions p.tsv --stability s.tsv"
    )
    assert metric(ran, "permutation_p") == 0.05 and "within 'cohort'" in ran.err
    assert all(row["fold"] == "abc"[int(row["sample"][3:]) % 3] for row in sh.table("p.tsv"))
    assert sh.table("s.tsv")[0] == {"feature": "g0", "share": "1"}
