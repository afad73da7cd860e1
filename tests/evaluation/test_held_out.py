"""Nothing that is fitted sees a held-out sample."""

import numpy as np
import pytest
from simulate import metric, save, study


def test_mdl_cuts_are_refitted_in_each_inner_fold(sh):
    found = []
    for seed in range(3):
        save(study(60, 4000, markers=0, seed=seed), sh.folder / "d.tsv")
        sh("b2s hnb-select d.tsv --method mdl --curve c.tsv")
        found.append(float(sh.table("c.tsv")[-1]["apparent_accuracy"]))
    assert np.mean(found) < 0.6


@pytest.mark.parametrize("change", [lambda values: values * 1000 + 5000, lambda values: -values])
def test_a_call_does_not_depend_on_the_other_test_samples(sh, change):
    """Whatever becomes of class c1, every method makes the same calls for class c0."""
    training, cohort = (study(60, 12, effect=1, seed=seed) for seed in (0, 1))
    genes = training.columns[2:]
    for frame in (training, cohort):
        frame[genes] = np.exp(frame[genes] + 3)
    save(training, sh.folder / "train.tsv")
    save(cohort, sh.folder / "plain.tsv")
    cohort.loc[cohort["class"] == "c1", genes] = change(cohort[genes])
    save(cohort, sh.folder / "changed.tsv")
    command = "b2s evaluate train.tsv --size 4 --baseline svm-rfe --baseline lasso --test"
    plain, changed = sh(f"{command} plain.tsv"), sh(f"{command} changed.tsv")
    for method in ("nb-hnb", "svm-rfe", "lasso"):
        expected = metric(plain, "sensitivity", method, "c0")
        assert 0.5 < expected < 1 and metric(changed, "sensitivity", method, "c0") == expected


def test_the_curve_by_size_is_held_out_too(sh):
    save(study(60, 2000, markers=0), sh.folder / "d.tsv")
    sh("b2s evaluate d.tsv --figures f")
    assert max(float(row["balanced_accuracy"]) for row in sh.table("f/size.tsv")) < 0.7
