"""Effects against arithmetic on the table itself, and against known truths."""

import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
from shell import FILES

from bayestwostep import api
from bayestwostep.errors import BayesTwoStepWarning
from bayestwostep.networks.equivalence import compelled_parents, edge_marks, equivalent_graphs
from bayestwostep.networks.graphs import arcs_of, find_cycle, graph_of

ARCS = pd.DataFrame({"from": ["c", "c", "x"], "to": ["x", "y", "y"]})
EFFECT = "b2s query --model n.json --target y --do x=yes --versus x=no"


@pytest.fixture(autouse=True)
def quietly():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", BayesTwoStepWarning)
        yield


def chance(log_odds):
    return 1 / (1 + np.exp(-log_odds))


def yes_or_no(rng, log_odds):
    return np.where(rng.random(len(log_odds)) < chance(log_odds), "yes", "no")


def categories(rows=3000):
    rng = np.random.default_rng(0)
    c = rng.integers(3, size=rows)
    x = yes_or_no(rng, 1.5 * (c - 1))
    y = yes_or_no(rng, 2 * c - 1 - 1.2 * (x == "yes"))
    return pd.DataFrame({"c": np.array(list("abc"))[c], "x": x, "y": y})


def measurements(rows=5000):
    c, of_x, of_y = np.random.default_rng(1).normal(size=(3, rows))
    return pd.DataFrame({"c": c, "x": c + of_x, "y": 100 + 10 * (c - (c + of_x) / 4 + of_y)})


def confounded(rows=4000):
    """Treatment halves the odds, and the sick get it more often."""
    rng = np.random.default_rng(2)
    c = rng.normal(size=rows)
    x = yes_or_no(rng, 2 * c)
    return pd.DataFrame({"c": c, "x": x, "y": yes_or_no(rng, 2 * c - 2 - np.log(2) * (x == "yes"))})


def learnt(folder, table, name="n.json"):
    api.learn_structure(table, structure=ARCS, model=folder / name)
    return folder / name


def effect(model, first="yes", second="no", **options):
    return api.query(model, target="y", do={"x": first}, versus={"x": second}, **options).iloc[-1]


def slope(table, *others):
    """Of y on x by least squares, and its standard error."""
    design = np.column_stack([table[["x", *others]], np.ones(len(table))])
    weights, (squares,), *_ = np.linalg.lstsq(design, table["y"], rcond=None)
    return weights[0], np.sqrt(squares / len(table) * np.linalg.inv(design.T @ design)[0, 0])


def test_an_effect_among_categories_is_the_adjustment_formula(tmp_path):
    table = categories()
    cells = (table["y"] == "yes").groupby([table["c"], table["x"]])
    risks, sizes = cells.mean().unstack(), cells.size().unstack()
    shares, within = table["c"].value_counts(normalize=True), risks["yes"] - risks["no"]
    error = np.sqrt((shares**2 * (risks * (1 - risks) / sizes).sum(axis=1)).sum())
    model = learnt(tmp_path, table)
    found = effect(model)
    assert list(found.index) == ["node", "state", "difference", "low", "high"]
    assert found["difference"] == pytest.approx((shares * within).sum(), abs=3e-4)
    assert found["high"] - found["low"] == pytest.approx(2 * 1.96 * error, rel=0.1)
    assert effect(model, given={"c": "a"})["difference"] == pytest.approx(within["a"], abs=1e-3)


def test_an_effect_on_a_mean_is_that_of_least_squares(tmp_path):
    table = measurements()
    found, (weight, error) = effect(learnt(tmp_path, table), 1, -1), slope(table, "c")
    assert found["state"] == "mean"
    assert found["difference"] == pytest.approx(2 * weight, abs=2 * error)
    assert found["high"] - found["low"] == pytest.approx(4 * 1.96 * error, rel=0.12)


def test_a_confounded_treatment_gets_its_true_effect(sh):
    model = learnt(sh.folder, confounded())
    c, weights = np.polynomial.hermite_e.hermegauss(40)
    by_severity = chance(2 * c - 2 - np.log(2)) - chance(2 * c - 2)
    ran = sh(EFFECT)
    low, difference, high = (float(ran.rows[1][name]) for name in ("low", "difference", "high"))
    assert low < min(difference, weights @ by_severity / weights.sum()) and difference < high < 0
    assert "assumes that the graph is right" in ran.err and "standard error" in ran.err
    assert sh(EFFECT).out == ran.out != sh(f"{EFFECT} --seed 1").out
    among_the_sick = effect(model, given={"c": 1})
    assert among_the_sick["low"] < chance(-np.log(2)) - 0.5 < among_the_sick["high"] < -0.08


def test_evidence_below_the_target_is_weighed(tmp_path):
    table, rng = confounded(20_000), np.random.default_rng(3)
    table["sign"] = yes_or_no(rng, np.where(table["y"] == "yes", 1, -1))
    arcs = pd.concat([ARCS, pd.DataFrame({"from": ["y"], "to": ["sign"]})])
    api.learn_structure(table, structure=arcs, model=(model := tmp_path / "n.json"))
    asked = {"target": "y", "given": {"sign": "yes"}}
    first, second = (
        api.query(model, do={"x": x}, **asked)["probability"][1] for x in ("yes", "no")
    )
    found = effect(model, given=asked["given"])
    assert found["difference"] == pytest.approx(first - second, abs=0.008)


def test_undirected_edges_give_the_range_among_categories(tmp_path):
    table = categories()
    adjusted = effect(learnt(tmp_path, table))["difference"]
    api.learn_structure(table, model=tmp_path / "searched.json")
    found = effect(tmp_path / "searched.json")
    risks = (table["y"] == "yes").groupby(table["x"]).mean()
    assert found["least"] == pytest.approx(adjusted)
    assert found["greatest"] == pytest.approx(risks["yes"] - risks["no"], abs=1e-3)


def test_undirected_edges_give_the_range_among_measurements(tmp_path):
    api.learn_structure(table := measurements(), model=tmp_path / "n.json")
    found = effect(tmp_path / "n.json", 1, -1)
    assert found["least"] == pytest.approx(2 * slope(table, "c")[0], rel=0.08)
    assert found["greatest"] == pytest.approx(2 * slope(table)[0], rel=0.08)


def test_an_undirected_edge_that_changes_nothing_gives_no_range(tmp_path):
    table = measurements().assign(y=lambda own: own["y"] - 10 * own["c"])
    arcs = api.learn_structure(table, require=ARCS[2:], model=tmp_path / "n.json")
    assert sorted(arcs["compelled"]) == [False, True]
    assert "least" not in effect(tmp_path / "n.json", 1, -1)


@pytest.mark.parametrize("seed", range(25))
def test_every_parent_set_of_an_equivalent_graph_is_found(seed):
    rng = np.random.default_rng(seed)
    arcs = [
        arc for arc in itertools.combinations(rng.permutation(5).tolist(), 2) if rng.random() < 0.7
    ]
    graph = graph_of(arcs, 5)
    turned = (graph_of(chosen, 5) for chosen in itertools.product(*((a, a[::-1]) for a in arcs)))
    alike = [own for own in turned if not find_cycle(own) and edge_marks(own) == edge_marks(graph)]
    compelled = compelled_parents(graph)
    free = [(a, b) for a, b in arcs_of(graph) if 0 in (a, b) and not compelled[b] >> a & 1]
    found = [graph, *equivalent_graphs(graph, compelled, free)]
    assert all(own in alike for own in found)
    assert sorted(own[0] for own in found) == sorted({own[0] for own in alike})


def test_a_model_without_counts_says_why_it_has_no_interval(sh):
    with_counts = effect(learnt(sh.folder, categories()))
    learnt(sh.folder, categories(), "n.bif")
    ran = sh(EFFECT.replace("json", "bif"))
    assert float(ran.rows[1]["difference"]) == pytest.approx(with_counts["difference"])
    assert ran.rows[1]["low"] == ran.rows[1]["high"] == "" and "no interval" in ran.err


def test_a_released_model_gives_an_effect():
    model = FILES / "released/0.2.0/network.json"
    nodes = pd.read_json(model)["nodes"]
    measured = next(node for node in nodes if "scale" in node)
    low, high = ({measured["name"]: measured["scale"]["values"][end]} for end in (5, -5))
    found = api.query(model, do=high, versus=low)
    assert found["difference"].notna().all() and found["low"].isna().all()


def test_no_path_is_no_effect_and_is_said(sh):
    learnt(sh.folder, confounded())
    ran = sh(EFFECT.replace("--target y", "--target c"))
    assert list(ran.rows[0].values()) == ["c", "mean", "0", "0", "0"] and "no path" in ran.err


@pytest.mark.parametrize(
    ("asked", "words", "status"),
    [
        ("--versus x=no", "--do must set", 2),
        ("--do c=1 --versus x=no", "--do must set", 2),
        ("--do x=yes --versus x=maybe", "no state 'maybe'", 1),
        ("--do x=yes --versus x=no --joint", "cannot go together", 2),
        ("--do x=yes --versus x=no --target x", "neither set nor given", 2),
        ("--do x=yes --versus x=no --given x=no", "cannot be in both", 2),
        ("--do c=1 --versus 'c=<=0'", "number", 1),
    ],
)
def test_senseless_questions_are_refused(sh, asked, words, status):
    learnt(sh.folder, confounded(300))
    sh.fails(f"b2s query --model n.json {asked}", words, status=status)


@pytest.mark.parametrize("study", [categories, measurements, confounded])
def test_copies_of_a_patient_do_not_narrow_an_interval(tmp_path, study):
    table = study(400).assign(patient=[f"P{row}" for row in range(400)])
    arms = (1, 0) if study is measurements else ("yes", "no")
    once = effect(learnt(tmp_path, table.drop(columns="patient")), *arms)
    repeated = effect(learnt(tmp_path, pd.concat([table] * 4, ignore_index=True)), *arms)
    assert repeated["high"] - repeated["low"] == pytest.approx(once["high"] - once["low"], rel=0.2)


@pytest.mark.parametrize("study", [categories, measurements, confounded])
def test_unrelated_visits_hardly_widen_an_interval(tmp_path, study):
    table, arms = study(400), (1, 0) if study is measurements else ("yes", "no")
    plain = effect(learnt(tmp_path, table), *arms)
    visits = table.assign(patient=[f"P{row // 4}" for row in range(400)])
    api.learn_structure(visits, structure=ARCS, group="patient", model=tmp_path / "n.json")
    grouped = effect(tmp_path / "n.json", *arms)
    assert 0.9 < (grouped["high"] - grouped["low"]) / (plain["high"] - plain["low"]) < 1.25
