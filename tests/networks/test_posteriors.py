"""Queries and predictions with measured nodes, held to brute force and to known truths."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from bayestwostep import api
from bayestwostep.arrays import MISSING
from bayestwostep.counting.scales import Scale
from bayestwostep.errors import DataError
from bayestwostep.networks.families.fitted import LinearFamily, LogisticFamily, TableFamily
from bayestwostep.networks.families.terms import Indicators, Line
from bayestwostep.networks.inference import particles
from bayestwostep.networks.inference.posteriors import Posteriors
from bayestwostep.networks.inference.queries import Question
from bayestwostep.networks.model import network_of
from bayestwostep.networks.variables import Observations, Variable

pytestmark = pytest.mark.filterwarnings("ignore::bayestwostep.errors.BayesTwoStepWarning")
CUTS = (-0.5, 0.5)


def measured(name):
    return Variable(name, ("low", "mid", "high"), CUTS, scale=Scale((-9, 9), (-9, 9)))


def network():
    variables = [Variable("g", ("a", "b")), measured("x"), measured("w"), Variable("y", ("a", "b"))]
    families = [
        TableFamily((), np.array([0.6, 0.4])),
        LinearFamily((Indicators(0, 1),), np.array([[-0.4, 1]]), None, 0.64),
        LinearFamily((Line(1),), np.array([[0.1, 0.6]]), None, 0.49),
        LogisticFamily((Line(1), Line(2)), np.array([[-0.5, 2, -1]]), None),
        LinearFamily((Line(2), Indicators(3, 1)), np.array([[0, 0.7, -0.8]]), None, 0.36),
    ]
    return network_of([*variables, measured("z")], [0, 1, 2, 6, 12], families)


def brute_force(evidence, rows=400_000):
    """Likelihood weighting, with the same network written out."""
    rng, weights, cells = np.random.default_rng(5), np.ones(rows), []

    def add(mean, deviation=None):
        given = evidence.get(len(cells))
        if given is None:
            drawn = rng.normal(mean, deviation, rows) if deviation else rng.random(rows) < mean
            cells.append(drawn)
            return 1
        cells.append(given)
        if deviation:
            return np.exp(-(((given - mean) / deviation) ** 2) / 2)
        return mean if given else 1 - mean

    weights *= add(0.4)
    weights *= add(-0.4 + cells[0], 0.8)
    weights *= add(0.1 + 0.6 * cells[1], 0.7)
    weights *= add(expit(-0.5 + 2 * cells[1] - cells[2]))
    weights *= add(0.7 * cells[2] - 0.8 * cells[3], 0.6)
    return cells, weights / weights.sum()


def observed(*rows):
    codes = np.array(
        [[row.get(v, MISSING) if v in (0, 3) else 0 for row in rows] for v in range(5)]
    )
    scores = {v: np.array([row.get(v, np.nan) for row in rows]) for v in (1, 2, 4)}
    for variable, own in scores.items():
        codes[variable, np.isnan(own)] = MISSING
    return Observations(network().variables, codes.astype(np.uint8), scores)


def evidence_of(known):
    return {v: cell for v, cell in enumerate([1, 0.3, -0.6, 0, 0.5]) if known >> v & 1}


@pytest.mark.parametrize("most", [1, particles.MOST_CONFIGURATIONS])
@pytest.mark.parametrize("known", range(31))
def test_every_pattern_of_evidence_agrees_with_brute_force(known, most, monkeypatch):
    monkeypatch.setattr(particles, "MOST_CONFIGURATIONS", most)
    evidence = evidence_of(known)
    cells, weights = brute_force(evidence, 200_000)
    for target in {*range(5)} - {*evidence}:
        own, quantiles = cells[target], () if target in (0, 3) else (0.1, 0.5)
        found = Posteriors(network(), observed(evidence), [50_000]).marginals([target], quantiles)
        expected = np.bincount(np.searchsorted(CUTS, own) if quantiles else own, weights)
        shares, scores = np.split(found.values[0], [len(expected)])
        assert shares == pytest.approx(expected, abs=0.007 + 3 * found.errors[0])
        assert [weights @ (own <= score) for score in scores] == pytest.approx(quantiles, abs=0.015)


def test_one_unknown_parent_agrees_with_quadrature():
    w = np.linspace(-9, 9, 20_001)
    density = np.exp(-(((w - 0.28) / 0.7) ** 2) / 2)
    found = Posteriors(network(), observed({1: 0.3}), [10]).marginals([3])
    assert found.values[0, 1] == pytest.approx(density @ expit(0.1 - w) / density.sum(), abs=1e-9)
    assert found.errors[0] == 0


def test_too_many_categories_to_enumerate_are_eliminated_exactly(monkeypatch):
    variables = [Variable("g", ("a", "b")), measured("x"), Variable("y", ("a", "b"))]
    logistic = LogisticFamily((Indicators(0, 1), Line(1)), np.array([[-1, 2, 0.5]]), None)
    small = network_of(variables, [0, 1, 3], [*network().families[:2], logistic])
    x, codes = np.array([-1, 0.8]), np.array([[MISSING] * 2, [0, 2], [MISSING] * 2], np.uint8)
    monkeypatch.setattr(particles, "MOST_CONFIGURATIONS", 1)
    found = Posteriors(small, Observations(small.variables, codes, {1: x}), [10]).marginals([2])
    b = expit(np.log(0.4 / 0.6) + ((x + 0.4) ** 2 - (x - 0.6) ** 2) / 1.28)
    assert found.values[:, 1] == pytest.approx(b * expit(1 + x / 2) + (1 - b) * expit(x / 2 - 1))


def test_a_row_does_not_depend_on_the_others():
    rows = [evidence_of(known) for known in range(32) if not known & 8] * 2
    rows[16:] = [{v: 1 - cell for v, cell in row.items()} for row in rows[16:]]
    together = Posteriors(network(), observed(*rows), [2000]).marginals([3]).values
    for row, expected in zip(rows, together):
        alone = Posteriors(network(), observed(row), [2000]).marginals([3]).values[0]
        assert alone == pytest.approx(expected, abs=1e-14)


def test_a_joint_answer_given_a_bin_states_its_error():
    cells, weights = brute_force({4: 0.5})
    keys = 2 * np.searchsorted(CUTS, cells[2]) + cells[3]
    expected = np.bincount(keys, weights * (cells[1] > 0.5))
    question = Question.of(network(), ["w", "y"], {"z": "0.5", "x": "high"}, {})
    assert question.joint()["probability"] == pytest.approx(expected / expected.sum(), abs=0.015)
    assert "standard error" in question.notes[0]


def test_unlikely_evidence_and_a_bin_to_set_are_refused():
    with pytest.raises(DataError, match="too unlikely"):
        Question.of(network(), ["g"], {"x": "low", "w": "4.5"}, {}).marginals()
    with pytest.raises(DataError, match="give a number"):
        Question.of(network(), ["y"], {}, {"x": "low"})


def yes_or_no(rng, log_odds):
    return np.where(rng.random(len(log_odds)) < expit(log_odds), "yes", "no")


@cache
def ages():
    rng = np.random.default_rng(0)
    age = rng.uniform(20, 90, 4000).round(1)
    return pd.DataFrame({"age": age, "disease": yes_or_no(rng, (age - 75) / 5)})


def test_risk_follows_age_within_a_bin_and_wrong_units_get_no_call(sh):
    ages().to_csv(sh.folder / "age.tsv", sep="\t", index=False)
    (sh.folder / "new.tsv").write_text("id\tage\na\t68\nb\t75\nc\t82\nd\t89\ne\t25000\nf\tNA\n")
    sh("b2s learn-structure age.tsv --model age.json")
    rows = sh("b2s predict new.tsv --model age.json --target disease").rows
    risks = [float(row["p_yes"]) for row in rows[:4]]
    assert risks == pytest.approx([0.2, 0.5, 0.8, 0.94], abs=0.04)
    assert [row["quality"] for row in rows[3:]] == ["ok", "off_scale", "all_missing"]
    assert not rows[4]["p_yes"] and not rows[5]["predicted"]
    asked = sh("b2s query --model age.json --target disease --given age=89").rows
    assert float(asked[1]["probability"]) == pytest.approx(risks[3])


@pytest.mark.parametrize("field", ["terms", "weights", "covariance"])
def test_a_damaged_family_is_refused(field, tmp_path):
    model = tmp_path / "net.json"
    arcs = pd.DataFrame({"from": ["age"], "to": ["disease"]})
    api.learn_structure(ages(), structure=arcs, model=model)
    document = json.loads(model.read_text())
    assert document["version"] == 3
    document["nodes"][1]["logistic"][field] = []
    model.write_text(json.dumps(document))
    with pytest.raises(DataError, match="damaged"):
        api.query(model)


def test_a_treatment_that_the_sick_get_lowers_the_risk(tmp_path):
    rng, model = np.random.default_rng(0), tmp_path / "net.json"
    severity = rng.normal(size=8000)
    treated = yes_or_no(rng, 3 * severity - 2.5)
    died = yes_or_no(rng, 2.2 * severity - 2.4 - 0.7 * (treated == "yes"))
    frame = pd.DataFrame({"severity": severity, "treated": treated, "died": died})
    tiers = pd.DataFrame({"variable": list(frame), "tier": [1, 2, 3]})
    arcs = api.learn_structure(frame, tiers=tiers, model=model).set_index(["from", "to"])
    assert arcs["sign"]["treated", "died"] == "-"
    for state, shift in (("no", 0), ("yes", 0.7)):
        risk = api.query(model, target=["died"], do={"treated": state})["probability"].iloc[1]
        assert risk == pytest.approx(expit(2.2 * severity - 2.4 - shift).mean(), abs=0.02)


@pytest.mark.parametrize("kind", ["normal", "uniform", "exponential"])
def test_predictions_are_as_good_as_a_logistic_regression(kind, tmp_path):
    rng, model = np.random.default_rng(1), tmp_path / "net.json"
    causes = getattr(rng, kind)(size=(4000, 3))
    y = yes_or_no(rng, (causes - causes.mean()) / causes.std() @ [1.2, -1, 0.8])
    frame = pd.DataFrame(causes, columns=list("abc")).assign(y=y)
    api.learn_structure(frame[:1000], model=model)
    ours = api.predict(frame[1000:], model, target="y")["p_yes"].to_numpy()
    theirs = LogisticRegression(C=1e4).fit(causes[:1000], y[:1000]).predict_proba(causes[1000:])
    briers = [((own - (y[1000:] == "yes")) ** 2).mean() for own in (ours, theirs[:, 1])]
    assert briers[0] < briers[1] + 0.005
