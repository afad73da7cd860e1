"""Whatever we write, we can read."""

import warnings

import numpy as np
import pandas as pd
import pytest

from bayestwostep import api
from bayestwostep.errors import BayesTwoStepWarning
from bayestwostep.io.reading import read_sheet
from bayestwostep.io.results import write_results

AWKWARD_STATES = [
    ("+", "-"),
    ("=a", "@b"),
    ("'+", "+"),
    ("-/-", "+/-"),
    ("a,b", 'say "c"'),
    ("<5", ">=5"),
    ("#1", "#2"),
    ("NA", "EU"),
    ("1,5", "2,5"),
]


@pytest.fixture(autouse=True)
def quietly():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", BayesTwoStepWarning)
        yield


def learnt(folder, frame, name, **options):
    frame.to_csv(folder / "table.tsv", sep="\t", index=False)
    api.learn_structure(folder / "table.tsv", model=folder / name, **options)
    return folder / name


def assert_read_back(model, path, target, expected_given):
    """Each row's prediction is the answer to a query with that row's cell."""
    drawn = api.simulate(model, rows=60, output=path)
    predicted = api.predict(path, model=model, target=target)
    for state, rows in drawn.groupby(expected_given).groups.items():
        asked = api.query(model, target=target, given={expected_given: state})
        assert predicted["p_yes"].iloc[rows].to_numpy() == pytest.approx(asked["probability"][1])


@pytest.mark.parametrize("suffix", ["tsv", "csv", "parquet"])
@pytest.mark.parametrize("states", AWKWARD_STATES)
def test_simulated_states_are_read_back(tmp_path, states, suffix):
    marker = np.repeat(states, 50)
    ill = np.repeat(["yes", "no", "yes", "no"], [45, 5, 5, 45])
    frame = pd.DataFrame({"-marker": marker, "ill": ill})
    model = learnt(tmp_path, frame, "n.json", not_missing="NA", categorical="-marker")
    assert_read_back(model, tmp_path / f"drawn.{suffix}", "ill", "-marker")


@pytest.mark.parametrize("suffix", ["tsv", "csv", "parquet"])
@pytest.mark.parametrize(("name", "options"), [("n.bif", {}), ("n.json", {"bins": 4})])
@pytest.mark.parametrize(("centre", "spread"), [(0, 1), (0, 100), (1e6, 1e-3)])
def test_simulated_bins_are_read_back(tmp_path, name, options, suffix, centre, spread):
    level = np.random.default_rng(0).normal(size=(2, 400))
    ill = np.where(2 * level[0] + level[1] > 0, "yes", "no")
    frame = pd.DataFrame({"ill": ill, "level": (centre + spread * level[0]).round(6)})
    model = learnt(tmp_path, frame, name, **options)
    assert_read_back(model, tmp_path / f"drawn.{suffix}", "ill", "level")


def test_another_model_s_bins_are_refused(sh):
    level = np.random.default_rng(0).normal(size=(2, 400))
    learnt(sh.folder, pd.DataFrame({"a": level[0], "b": level.sum(axis=0)}), "n.bif")
    sh("b2s simulate --model n.bif | b2s predict --model n.bif --target a")
    ran = sh.fails(r"printf 'a\tb\n1\t(7,8]\n' | b2s predict --model n.bif --target a", "(7,8]")
    assert "--categorical" not in ran.err


def test_csv_cells_come_back_as_they_were(tmp_path):
    cells = ["+", "'+", "''=a", "'", "it's-a", "'tis", "-2", "@x;y", "a,'-b"]
    write_results({"=name": cells, "other": cells[::-1]}, str(tmp_path / "t.csv"))
    sheet = read_sheet(str(tmp_path / "t.csv"))
    assert [list(sheet.column(name)) for name in ("=name", "other")] == [cells, cells[::-1]]
