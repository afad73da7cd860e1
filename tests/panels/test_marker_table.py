"""The table of markers: directions, effects, and error rates that allow for the search."""

import json

import numpy as np
import pytest
from simulate import dataset, save, select, study, turned
from sklearn.metrics import roc_auc_score

from bayestwostep.options.steps import SelectOptions
from bayestwostep.panels.marker_table import marker_table
from bayestwostep.panels.procedure import procedure_of


def table_of(values, labels, groups=None, **options):
    data = dataset(values, labels, groups)
    return marker_table(data, select(data, procedure_of(SelectOptions(**options))))


@pytest.mark.parametrize("with_sheet", [True, False])
def test_the_table_has_effects_and_the_matrixs_own_annotations(sh, with_sheet):
    frame = study(60, 200, markers=2, effect=2.5)
    matrix, sheet = turned(frame)
    matrix.insert(1, "symbol", [f"SYM{i}" if i < 199 else "" for i in range(200)])
    matrix.insert(2, "Description", [f"the gene {name}" for name in matrix["gene"]])
    if not with_sheet:
        matrix = matrix.astype(object)
        matrix.loc[-1] = ["class", "", "", *frame["class"]]
    save(matrix.sort_index(), sh.folder / "d.tsv")
    save(sheet, sh.folder / "s.tsv")
    given = "--samples s.tsv" if with_sheet else ""
    sh(f"b2s rank d.tsv {given} | b2s hnb-select --size 3 --markers m.tsv")
    rows = sh.table("m.tsv")
    assert list(rows[0])[:5] == ["rank", "marker", "points_to", "auc", "q_value"]
    for row in rows:
        name = row["marker"]
        area = roc_auc_score(frame["class"] == row["points_to"], frame[name])
        assert 0.5 < float(row["auc"]) == pytest.approx(area, abs=1e-4)
        assert (row["symbol"], row["Description"]) == (f"SYM{name[1:]}", f"the gene {name}")
        is_true = name in ("g0", "g1")
        assert (float(row["q_value"]) < 0.01) == (float(row["auc_low"]) > 0.5) == is_true
    sh.fails(f"b2s hnb-select d.tsv {given} --markers d.tsv", "d.tsv", status=2)


def test_directions(rng):
    labels, values = np.arange(300) % 3, rng.normal(size=(4, 300))
    values[0] += 2 * (labels == 2)
    values[1] -= 2 * (labels == 0)
    values[2] += (labels == 1) * rng.choice([-4, 4], 300)
    values[3] = np.exp(values[3] + 4 * (labels == 1)) * (rng.random(300) < 0.3)
    table = table_of(values, labels, features=("g0", "g1", "g2", "g3"))
    assert table["direction"] == ["high", "low", "high or low", "high if detected"]
    assert table["points_to"] == ["2", "0", "1", "1"]


def test_categories_and_empty_markers(sh):
    frame = study(90, 2, markers=0)
    frame["colour"] = np.where(frame["class"] == "c1", "red", ["blue", "green"] * 45)
    frame.loc[:9, "colour"], frame["g0"] = "blue", np.nan
    save(frame, sh.folder / "d.tsv")
    sh("b2s hnb-select d.tsv --features colour,g0 --markers m.tsv")
    colour, empty = sh.table("m.tsv")
    assert (colour["direction"], colour["points_to"]) == ("is red", "c1")
    assert (empty["auc"], empty["q_value"]) == ("", "1")


NOISE = {
    "plain": lambda rng: (rng.normal(size=(400, 40)), np.arange(40) % 2),
    "sparse, with a rare class": lambda rng: (
        rng.lognormal(size=(400, 80)) * (rng.random((400, 80)) < 0.03),
        np.arange(80) < 6,
    ),
    "copies of patients": lambda rng: (
        np.tile(rng.normal(size=(400, 20)), 3),
        np.arange(60) % 2,
        np.arange(60) % 20,
    ),
}


@pytest.mark.parametrize("kind", NOISE)
def test_noise_is_rarely_a_discovery(kind):
    tables = [table_of(*NOISE[kind](np.random.default_rng(seed)), size=3) for seed in range(30)]
    assert sum(min(table["q_value"]) < 0.05 for table in tables) <= 4
    assert np.mean([np.array(table["auc_low"]) > 0.5 for table in tables]) < 0.1


def test_the_model_and_the_report_say_that_nothing_beat_chance(sh):
    save(study(40, 300, markers=0), sh.folder / "d.tsv")
    assert "beat chance" in sh("b2s hnb-select d.tsv --model m.json --quiet").err
    assert json.loads((sh.folder / "m.json").read_text())["beats_chance"] is False
    assert "beat chance" in sh("b2s predict d.tsv --model m.json").err
    sh("b2s evaluate d.tsv --repeats 1 --report r.html")
    page = (sh.folder / "r.html").read_text()
    assert "beat chance" in page and "<th>q-value</th>" in page
