"""The permutation test."""

import numpy as np
import simulations
from simulate import (
    metric,
    save,
    study,
)

from bayestwostep.evaluation.permutations import Shuffler
from bayestwostep.evaluation.results import PermutationTest


def test_null_p_values_are_not_small():
    found = simulations.null_p_values(runs=20, permutations=9, samples=20, features=20)
    assert found.min() >= 0.1 and (found <= 0.1).mean() <= 0.25 and 0.4 < found.mean() < 0.8


def test_p_counts_ties_and_failures_against_the_result():
    assert PermutationTest(0.8, np.array([0.5, 0.8, np.nan, 0.7])).p == 3 / 5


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
