"""predict, with a panel."""

import json

import numpy as np
import pandas as pd
import pytest
from simulate import (
    save,
    study,
)


def test_predict(sh, data):
    sh("b2s hnb-select d.tsv --size 5 --model m.json")
    markers = [
        marker["name"] for marker in json.loads((sh.folder / "m.json").read_text())["features"]
    ]
    expected = sh("b2s predict d.tsv --model m.json")
    assert "Warning" not in expected.err
    one = data[["sample", *markers[::-1]]][1:2]
    save(one.assign(junk="<LOD"), sh.folder / "row.tsv")
    one.set_index("sample").T.to_csv(sh.folder / "column.csv")
    for name in ("row.tsv", "column.csv"):
        assert sh(f"b2s predict {name} --model m.json").rows == expected.rows[1:2]
    save(data.drop(columns=markers[1]), sh.folder / "lacks.tsv")
    sh.fails("b2s predict lacks.tsv --model m.json", repr(markers[1]))
    assert markers[1] in sh("b2s predict lacks.tsv --model m.json --allow-absent -q").err
    save(pd.concat([data, data[markers[0]]], axis=1), sh.folder / "twice.tsv")
    sh.fails("b2s predict twice.tsv --model m.json", "ambiguous")


@pytest.mark.parametrize("rows", [1, 62])
def test_logs_get_no_call_from_a_model_of_amounts(sh, rows):
    colon = pd.read_csv(sh.folder / "sample_data/colon.tsv", sep="\t", index_col=0).iloc[:rows, 1:]
    np.log2(colon).to_csv(sh.folder / "logs.tsv", sep="\t")
    sh("b2s hnb-select sample_data/colon.tsv --model m.json")
    ran = sh.fails("b2s predict logs.tsv --model m.json -q", "far from the training range")
    assert not ran.out
    assert all(
        row["predicted"] for row in sh("b2s predict logs.tsv --model m.json --call-all").rows
    )


@pytest.mark.parametrize("size", [1, 4])
@pytest.mark.parametrize("only_markers", [False, True])
def test_failed_samples_get_no_call(sh, size, only_markers):
    training, new = (study(seed=seed).set_index(["sample", "class"]) + 8 for seed in (0, 1))
    save(training.reset_index(), sh.folder / "d.tsv")
    new.iloc[0], new.iloc[1], new.iloc[2] = 0, np.nan, 2 ** new.iloc[2]
    new.iloc[3, :4] += 6  # a severe case
    save((new.iloc[:, :4] if only_markers else new).reset_index(), sh.folder / "new.tsv")
    sh(f"b2s hnb-select d.tsv --size {size} --model m.json")
    rows = sh("b2s predict new.tsv --model m.json").rows
    assert [row["quality"] for row in rows] == ["all_zero", "all_missing", "off_scale"] + [
        "ok"
    ] * 57
    assert list(rows[0])[-1] == "quality"
    for row in rows:
        assert bool(row["predicted"]) == bool(row["p_c1"]) == (row["quality"] == "ok")


def test_a_cohort_from_another_platform_gets_no_call(sh):
    save(study(), sh.folder / "d.tsv")
    new = study(seed=1)
    save(new.assign(**{f"g{i}": "<LOD" for i in range(4, 20)}), sh.folder / "words.tsv")
    new.iloc[:, 2:] += np.random.default_rng(0).normal(0, 3, 50)
    save(new, sh.folder / "new.tsv")
    sh("b2s hnb-select d.tsv --size 3 --model m.json; b2s predict words.tsv --model m.json")
    sh.fails("b2s predict new.tsv --model m.json", "no sample", "another platform")


@pytest.mark.parametrize("how", ["total", "rank"])
def test_per_sample_models_move_between_scales(sh, how):
    frame = study().set_index(["sample", "class"]).pipe(np.exp)
    frame.to_csv(sh.folder / "d.tsv", sep="\t")
    other = frame.mul(2.0 ** (np.arange(60) % 9), axis=0).assign(extra=1e9)
    other.to_csv(sh.folder / "deep.tsv", sep="\t")
    other.drop(columns=[f"g{i}" for i in range(35, 50)]).to_csv(sh.folder / "fewer.tsv", sep="\t")
    sh(f"b2s hnb-select d.tsv --per-sample {how} --size 3 --model m.json")
    assert (
        sh("b2s predict deep.tsv --model m.json").out == sh("b2s predict d.tsv --model m.json").out
    )
    sh.fails("b2s predict fewer.tsv --model m.json --allow-absent", "normalises over", "g35")


def test_damaged_models(sh, data):
    sh("b2s hnb-select d.tsv --size 3 --model m.json")
    sh.fails("head -c 300 m.json > x.json; b2s predict d.tsv --model x.json", "x.json", "damaged")
    sh.fails(
        'sed \'s/"version": 3/"version": 9/\' m.json > x.json; b2s predict d.tsv --model x.json',
        "newer",
    )
    model = json.loads((sh.folder / "m.json").read_text())
    model["features"][0]["cuts"].pop()
    (sh.folder / "x.json").write_text(json.dumps(model))
    sh.fails("b2s predict d.tsv --model x.json", "damaged")
