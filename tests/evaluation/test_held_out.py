"""Nothing that is fitted sees a held-out sample."""

import numpy as np
import pandas as pd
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


@pytest.mark.parametrize("options", ["", "--preset paper", "--method mdl --per-sample rank"])
def test_predictions_equal_fitting_each_fold_by_hand(sh, options):
    frame = study(45, classes=3)
    frame["ward"] = ["rare", *np.random.default_rng(0).choice(["x", "y", "z"], 44)]
    frame.loc[frame["class"] == "c1", "ward"] = np.random.default_rng(0).choice(
        ["x", "w"], 15, p=[0.2, 0.8]
    )
    frame.loc[::7, "g1"] = np.nan
    save(frame, sh.folder / "d.tsv")
    sh(f"b2s evaluate d.tsv {options} --folds 3 --repeats 1 --predictions p.tsv")
    for _, fold in pd.read_csv(sh.folder / "p.tsv", sep="\t").groupby("fold"):
        held = frame["sample"].isin(fold["sample"])
        save(frame[~held], sh.folder / "train.tsv")
        save(frame[held].drop(columns="class"), sh.folder / "test.tsv")
        sh(
            f"b2s hnb-select train.tsv {options} --model m.json; b2s predict test.tsv --model m.json --call-all -o h.tsv"
        )
        by_hand = pd.read_csv(sh.folder / "h.tsv", sep="\t", index_col=0).sort_index()
        by_hand = by_hand.drop(columns="quality")
        pd.testing.assert_frame_equal(
            by_hand, fold.set_index("sample").sort_index()[by_hand.columns], atol=1e-7
        )
