"""No route through a pipe leads to a leaked accuracy."""

import numpy as np
import pandas as pd
import pytest
from simulate import (
    metric,
    save,
    study,
)

PIPE = "b2s rank | b2s hnb-select | b2s evaluate"


@pytest.fixture
def data(sh):
    frame = study()
    save(frame, sh.folder / "d.tsv")
    return frame


@pytest.mark.parametrize(
    "start",
    [
        "b2s discretize d.tsv --preset paper",
        "cat d.tsv | b2s discretize",
        "b2s discretize <(cat d.tsv) --method mdl",
    ],
)
def test_noise_scores_at_chance(sh, start):
    found = []
    for seed in range(4):
        save(study(60, 5000, markers=0, seed=seed), sh.folder / "d.tsv")
        found.append(metric(sh(f"{start} | {PIPE} --repeats 1"), "accuracy"))
    assert 0.38 < np.mean(found) < 0.6 and max(found) < 0.72


def test_a_changed_or_missing_original_stops_the_replay(sh, data):
    expected = sh("b2s rank d.tsv -o r.tsv; b2s evaluate r.tsv").out
    sh.fails("mv d.tsv moved.tsv; b2s evaluate r.tsv", "d.tsv", "gone", "--source")
    assert sh("gzip -k moved.tsv; b2s evaluate r.tsv --source moved.tsv.gz").out == expected
    assert sh("mkdir x; mv r.tsv x; cp moved.tsv x/d.tsv; b2s evaluate x/r.tsv").out == expected
    data.loc[0, "g9"] += 0.01
    save(data, sh.folder / "x/d.tsv")
    sh.fails("b2s evaluate x/r.tsv", "has changed")


@pytest.mark.parametrize(
    "edit",
    ["head -n 30", "cut -f 1-9", "sed '5s/c[01]/c2/'", 'sed \'1s/"top":40/"top":9/\'', "tac"],
)
def test_an_edited_table_is_refused(sh, data, edit):
    sh.fails(f"b2s rank d.tsv -o r.tsv; {edit} r.tsv | b2s evaluate", "edited")


@pytest.mark.parametrize(
    "script",
    [
        "b2s discretize d.tsv | b2s rank --bins 5",
        "b2s discretize d.tsv | b2s rank --preset paper",
        "b2s rank d.tsv --top 5 | b2s hnb-select --size 6",
        "b2s rank d.tsv | b2s hnb-select --features g1",
        "b2s rank d.tsv | b2s discretize",
        "b2s hnb-select d.tsv | b2s evaluate --size 3",
        "b2s hnb-select d.tsv | b2s evaluate --ignore g0",
        "b2s hnb-select d.tsv | b2s evaluate --one-vs-rest c0",
        "b2s hnb-select d.tsv | b2s evaluate --group sample",
        "b2s hnb-select d.tsv --features g0,g1 | b2s evaluate",
        "b2s evaluate d.tsv --holdout 0.2 --folds 3",
    ],
)
def test_contradictions_are_usage_errors(sh, data, script):
    assert not sh.fails(script, status=2).out


def test_a_fixed_list_needs_other_data(sh, data):
    save(study(seed=1), sh.folder / "new.tsv")
    (sh.folder / "list.txt").write_text("g0\r\ng1\r\n\r\n")
    assert metric(sh("b2s evaluate d.tsv --features g0,g1 --chosen-elsewhere"), "panel_size") == 2
    assert metric(sh("b2s evaluate d.tsv --features @list.txt --test new.tsv"), "accuracy") > 0.7


def test_predict_refuses_bins(sh, data):
    sh.fails(
        "b2s hnb-select d.tsv --model m.json -o p.tsv; b2s predict p.tsv --model m.json", "binned"
    )


def test_a_test_cohort_must_be_new(sh, data):
    save(pd.concat([study(seed=1), data[:2]]), sh.folder / "ids.tsv")
    sh.fails("b2s evaluate d.tsv --test ids.tsv", "shares 2", "s0x0")
    save(pd.concat([study(seed=1), data[:1].assign(sample="renamed")]), sh.folder / "values.tsv")
    sh.fails("b2s evaluate d.tsv --test values.tsv", "shares 1", "renamed")


def test_the_piped_original_is_private_and_expires(sh, data):
    sh("cat d.tsv | b2s discretize -o b.tsv; touch -d '2 days ago' tmp/*/*")
    (kept,) = (sh.folder / "tmp").glob("*/*")
    assert not (kept.stat().st_mode | kept.parent.stat().st_mode) & 0o077
    sh.fails(
        "head -n 40 d.tsv | b2s discretize -o c.tsv; b2s evaluate b.tsv", "for a day", "--source"
    )
