"""Counters, index levels and follow-up times are no markers, and a cohort must be new."""

import numpy as np
import pytest
from simulate import metric, save, study

from bayestwostep.data import vocabulary
from bayestwostep.preparation.outcomes import positive_class


def test_counters_and_index_levels_are_left_out(sh):
    frame = study(markers=0).sort_values("class")
    frame.insert(30, "No", np.arange(60) + 1)
    save(frame, sh.folder / "d.tsv")
    save(frame.sample(frac=1, random_state=0), sh.folder / "shuffled.tsv")
    frame.assign(No=frame["No"] ** 2).set_index(["sample", "No"]).to_parquet(
        sh.folder / "d.parquet"
    )
    for name in ("d.tsv", "shuffled.tsv", "d.parquet"):
        ran = sh(f"b2s evaluate {name} --repeats 1")
        assert metric(ran, "auc") < 0.75 and "'No'" in ran.err
    assert metric(sh("b2s evaluate d.tsv --repeats 1 --numeric No"), "auc") > 0.9


@pytest.mark.parametrize(("label", "time"), [("event", "time"), ("class", "OS_MONTHS")])
def test_follow_up_is_left_out(sh, label, time):
    frame = study(markers=0)
    frame[time] = frame["g0"] + 9 * (frame["class"] == "c0")
    save(frame.rename(columns={"class": label}), sh.folder / "d.tsv")
    ran = sh(f"b2s rank d.tsv --label {label} --top 1 --plain")
    assert time not in ran.out and f"time of follow-up: '{time}'" in ran.err


@pytest.mark.parametrize("name", ["T", "OS9", "FUS", "prothrombin_time", "DSS1"])
def test_genes_and_assays_are_no_follow_up(name):
    assert not vocabulary.names_follow_up(name, beside_an_event=True)


@pytest.mark.parametrize(
    ("case", "control"),
    [
        ("Primary Tumor", "Solid Tissue Normal"),
        ("mutant", "wildtype"),
        ("AD", "HC"),
        ("AD", "CN"),
        ("deceased", "living"),
        ("Tumor", "tumor-adjacent"),
        ("ER+", "ER-"),
        ("cancer", "polyp"),
        ("1", "0"),
    ],
)
def test_the_positive_class(case, control):
    classes = sorted([case, control])
    assert classes[positive_class(classes, None)] == case


def test_classes_whose_names_show_nothing_each_get_a_sensitivity(sh, data):
    ran = sh("b2s evaluate d.tsv --repeats 1")
    for name in ("c0", "c1"):
        (line,) = (line for line in ran.err.splitlines() if f"sensitivity: {name}" in line)
        assert f" {metric(ran, 'sensitivity', label=name):.3f} (" in line


@pytest.mark.parametrize("features", [6, 500])
def test_the_first_cohort_in_disguise_is_refused(sh, features):
    frame, new = study(features=features), study(features=features, seed=1)
    save(frame, sh.folder / "d.tsv")
    save(new, sh.folder / "new.tsv")
    sh("b2s evaluate d.tsv --test new.tsv")
    save(frame.round(1).assign(sample=new["sample"]), sh.folder / "t.tsv")
    sh.fails("b2s evaluate d.tsv --test t.tsv", "the same values")
    save(new.assign(sample=frame["sample"].str.upper()), sh.folder / "t.tsv")
    sh.fails("b2s evaluate d.tsv --test t.tsv", "60 sample IDs")
    new.iloc[7, 1:] = frame.round(2).iloc[3, 1:]
    save(new, sh.folder / "t.tsv")
    sh.fails("b2s evaluate d.tsv --test t.tsv", "shares 1 samples", "s1x7")
