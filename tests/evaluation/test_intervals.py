"""Intervals."""

import simulations
from simulate import (
    metric,
    save,
    study,
)


def test_intervals_cover_the_truth():
    covered = simulations.coverage(samples=40, effect=1.0, runs=40, features=40, repeats=1)
    assert min(covered.values()) >= 0.9


def test_a_perfect_score_has_a_wide_interval_that_repeats_do_not_narrow(sh):
    save(study(30, effect=12), sh.folder / "perfect.tsv")
    ran = sh("b2s evaluate perfect.tsv")
    assert metric(ran, "accuracy") == 1 and metric(ran, "accuracy", column="low") < 0.9
    assert all(float(row["low"]) < float(row["high"]) for row in ran.rows if row["low"])
    save(study(effect=0.7), sh.folder / "d.tsv")
    runs = [sh(f"b2s evaluate d.tsv --repeats {count}") for count in (1, 10)]
    one, ten = (
        metric(r, "accuracy", column="high") - metric(r, "accuracy", column="low") for r in runs
    )
    assert ten > 0.88 * one
