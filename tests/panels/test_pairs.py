"""The search for features that matter only in pairs."""

import numpy as np
import pytest
from simulate import dataset, metric, save, study

from bayestwostep.arrays import EVERY
from bayestwostep.errors import DataError
from bayestwostep.panels.ranking import pairs
from bayestwostep.tasks.runner import SERIAL


def found_in(values, labels, groups=None):
    found = pairs.find_pairs(dataset(values, labels, groups), EVERY, SERIAL)
    return [{pair.first, pair.second} for pair in found]


def rewire(values, labels, first, second):
    values[second] = (2 * labels - 1) * values[first] + values[second] / 3


def test_pairs_are_found_within_and_between_blocks(rng, monkeypatch):
    monkeypatch.setattr(pairs, "_BLOCK_FEATURES", 16)
    labels, values = np.arange(200) % 2, rng.normal(size=(60, 200))
    rewire(values, labels, 20, 21)
    rewire(values, labels, 3, 58)
    values[rng.random(values.shape) < 0.05] = np.nan
    assert sorted(found_in(values, labels), key=min) == [{3, 58}, {20, 21}]


NO_INTERACTION = {
    "few samples": lambda rng, labels: rng.normal(size=(300, 24)),
    "rare alleles": lambda rng, labels: rng.binomial(2, 0.05, (300, 400)),
    "sparse counts": lambda rng, labels: rng.poisson(9, (300, 90)) * (rng.random((300, 90)) < 0.2),
    "correlated": lambda rng, labels: rng.normal(size=(300, 400)) + 2 * rng.normal(size=400),
    "markers alone": lambda rng, labels: rng.normal(size=(300, 400)) + labels,
}


@pytest.mark.parametrize("classes", [2, 6])
@pytest.mark.parametrize("kind", NO_INTERACTION)
def test_nothing_is_found_where_nothing_interacts(kind, classes):
    labels, with_pairs = np.minimum(np.arange(400) % 8, classes - 1), 0
    for seed in range(6):
        values = NO_INTERACTION[kind](np.random.default_rng(seed), labels)
        with_pairs += bool(found_in(values, labels[: values.shape[1]]))
    assert with_pairs == 0


def test_copies_of_a_patient_make_no_pair(rng):
    values, patients = np.tile(rng.normal(size=(100, 60)), 5), np.tile(np.arange(60), 5)
    assert found_in(values, patients % 2) and not found_in(values, patients % 2, patients)


def test_too_many_features_are_refused(monkeypatch):
    monkeypatch.setattr(pairs, "MOST_FEATURES", 3)
    with pytest.raises(DataError, match="at most 3 features"):
        found_in(np.eye(4), np.arange(4) % 2)


def test_a_pair_goes_down_the_pipe_beside_a_plain_marker(sh):
    frame = study(300, 120, markers=1, effect=1.2)
    frame["g9"] = np.where(frame["class"] == "c1", 1, -1) * frame["g5"] + frame["g9"] / 2
    save(frame, sh.folder / "d.tsv")
    ran = sh("b2s rank d.tsv --pairs | b2s hnb-select --markers m.tsv | b2s evaluate --repeats 1")
    assert "g5 and g9 interact" in ran.err
    partners = {row["marker"]: row["partner"] for row in sh.table("m.tsv")}
    assert partners == {"g0": "", "g5": "g9", "g9": "g5"}
    without = sh("b2s evaluate d.tsv --repeats 1")
    assert metric(ran, "accuracy") > 0.84 > 0.78 > metric(without, "accuracy")
