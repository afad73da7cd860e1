"""The joint test on studies whose truth is known."""

import json

import numpy as np
import pandas as pd
import pytest
from simulate import figure
from studies import OUTCOME_OPTIONS, class_names, frame_of, ignores_notes, outcome_columns

from bayestwostep import api
from bayestwostep.errors import UserError
from bayestwostep.evaluation.confounders import Variable
from bayestwostep.evaluation.joint_test import _residuals, _Rows
from bayestwostep.evaluation.results import Split

pytestmark = ignores_notes


@pytest.fixture
def summary_of(tmp_path):
    def summarised(values, sheet, **options):
        frame, path = frame_of(values), tmp_path / "summary.json"
        samples = pd.DataFrame(sheet, frame.index)
        api.evaluate(frame, samples=samples, summary=path, **{"repeats": 1, "size": 8} | options)
        return json.loads(path.read_text())

    return summarised


def dates(values):
    days = pd.to_timedelta((200 * values).round(), "D")
    return (pd.Timestamp("2020-06-01") + days).strftime("%d/%m/%Y").tolist()


def hospitals(values):
    """Codes whose order says nothing."""
    return np.array([5, 1, 7, 3, 6, 2, 8, 4])[np.unique(values, return_inverse=True)[1]]


@pytest.mark.parametrize("outcome", OUTCOME_OPTIONS)
@pytest.mark.parametrize("written", [np.exp, dates, hospitals])
def test_a_recorded_cause_qualifies_however_it_is_written(summary_of, outcome, written):
    rng = np.random.default_rng(0)
    cause, values = rng.normal(size=160), rng.normal(size=(160, 60))
    if written is hospitals:
        cause = rng.choice(np.linspace(-1.5, 1.5, 8), 160)
    values[:, :8] += cause[:, None] * np.resize([1, -1], 8)
    sheet = outcome_columns(outcome, 1.5 * cause + rng.normal(size=160), rng)
    found = summary_of(values, sheet | {"v": written(cause)}, **OUTCOME_OPTIONS[outcome])
    assert (found["verdict"], found["qualified_by"]) == ("qualified", ["v"])


def test_two_causes_are_allowed_for_together(summary_of, rng):
    causes, values = rng.normal(size=(2, 300)), rng.normal(size=(300, 60))
    values[:, :8] += causes.repeat(4, axis=0).T * np.resize([2, -2], 8)
    is_case = causes.sum(axis=0) + rng.normal(size=300) > 0
    sheet = {"class": class_names(is_case), "age": causes[0], "storage": causes[1]}
    assert summary_of(values, sheet)["adjusted"]["p_value"] > 0.005
    assert summary_of(values, sheet, ignore=["age"])["adjusted"]["p_value"] < 1e-6


@pytest.mark.parametrize("is_real", [True, False])
def test_five_hundred_idle_columns_neither_hide_a_cause_nor_harm_markers(summary_of, is_real):
    rng, is_case = np.random.default_rng(0), np.arange(100) % 2
    age, values = 1.5 * is_case + rng.normal(size=100), rng.normal(size=(100, 100))
    values[:, :8] += np.outer(1.2 * is_case if is_real else age, np.resize([1, -1], 8))
    sheet = {f"v{i}": rng.normal(size=100) for i in range(500)} | {"age": age}
    # A test at 5% misses the cause in one study of twenty, as it does here with 15 bins.
    found = summary_of(values, sheet | {"class": class_names(is_case)}, bins=30)
    assert found["qualified_by"][:1] == ([] if is_real else ["age"])
    assert 0 < found["p_value"] < 0.001
    assert "age" in found["adjusted"]["for"] and len(found["adjusted"]["for"]) < 6


def test_consequences_of_the_outcome_cost_no_accuracy(summary_of, rng):
    is_case, values = np.arange(100) % 2, rng.normal(size=(100, 60))
    values[:, :4] += np.outer(1.5 * is_case, [1, -1, 1, -1])
    plain = {"class": class_names(is_case)}
    later = {
        "progression_site": np.where(is_case, rng.choice(["liver", "lung"], 100), "none"),
        "comment": [f"seen by {i}" for i in range(100)],
    }
    before, after = summary_of(values, plain), summary_of(values, plain | later)
    assert after["metrics"]["auc"] == before["metrics"]["auc"] and after["batches"] is None
    assert (after["qualified_by"], after["untested"]) == (["progression_site"], ["comment"])


def test_noise_in_unequal_families_is_seldom_a_finding(summary_of):
    verdicts = []
    for rng in map(np.random.default_rng, range(40)):
        family = np.arange(30).repeat(rng.geometric(0.2, 30))
        values = rng.normal(size=(30, 40))[family] + rng.normal(size=(len(family), 40))
        sheet = {"class": class_names(family % 2), "patient": family}
        verdicts.append(summary_of(values, sheet)["verdict"])
    assert verdicts.count("unsupported") >= 36


def test_noise_in_small_sites_has_a_wide_interval(summary_of):
    found = []
    for rng in map(np.random.default_rng, range(10)):
        sheet = outcome_columns("survival", np.zeros(60), rng) | {"site": np.arange(60) % 20}
        found.append(summary_of(rng.normal(size=(60, 40)), sheet, **OUTCOME_OPTIONS["survival"]))
    assert sum(own["verdict"] == "unsupported" for own in found) >= 8
    assert np.mean([own["metrics"]["concordance"]["low"] for own in found]) < 0.3


@pytest.mark.parametrize(
    ("shares", "options"),
    [((0.15, 0.4, 0.6, 0.85), {"fold_by": ["hospital"]}), (None, {"folds": 16, "repeats": 1})],
)
def test_pooling_leaves_noise_near_a_half(shares, options):
    areas = []
    for rng in map(np.random.default_rng, range(40)):
        hospital = np.arange(80 if shares else 16) % 4
        is_case = rng.random(80) < np.take(shares, hospital) if shares else hospital % 2
        frame = frame_of(rng.normal(size=(len(hospital), 20)))
        sheet = {"class": class_names(is_case)} | ({"hospital": hospital} if shares else {})
        metrics = api.evaluate(frame, samples=pd.DataFrame(sheet, frame.index), size=3, **options)
        areas.append(figure(metrics, "auc"))
    assert np.mean(areas) == pytest.approx(0.5, abs=0.08)


def test_a_perfect_marker_is_kept_and_qualifies_until_it_is_named(summary_of, rng):
    is_case, values = np.arange(60) % 2, rng.normal(size=(60, 40))
    values[:, 0], sheet = is_case, {"class": class_names(is_case)}
    found = summary_of(values, sheet)
    assert found["metrics"]["auc"]["estimate"] == 1 and found["qualified_by"] == ["g0"]
    assert summary_of(values, sheet, numeric=["g0"])["verdict"] == "supported"


def test_a_short_list_is_qualified_until_others_chose_it(summary_of):
    is_case, values = np.arange(60) % 2, np.random.default_rng(0).normal(size=(60, 5000))
    gaps = np.abs((2 * is_case - 1) @ values)
    best, sheet = values[:, np.argsort(-gaps)[:8]], {"class": class_names(is_case)}
    assert summary_of(best, sheet)["qualified_by"] == ["selection of the features"]
    assert summary_of(best, sheet, chosen_elsewhere=True)["verdict"] == "supported"
    with pytest.raises(UserError, match="chosen_elsewhere"):
        summary_of(values[:, :30], sheet, include=["g0", "g1"])


@pytest.mark.parametrize("batch_count", [1, 3])
def test_residuals_are_those_of_weighted_least_squares(rng, batch_count):
    batches, patients = 2 * (np.arange(60) % batch_count), rng.integers(25, size=60)
    scores, always, terms = (rng.normal(size=(rows, 60)) + batches for rows in (1, 2, 3))
    terms[2] = always[0] - terms[0]
    split = Split(np.arange(60), None, None, None, batches if batch_count > 1 else None)
    rows = _Rows(split, scores, scores, always, patients)
    basis = rows.basis([Variable("age", terms)])

    roots = np.bincount(patients)[patients] ** -0.5
    design = (np.vstack([np.unique(batches)[:, None] == batches, always, terms]) * roots).T
    expected = scores[0] * roots - design @ np.linalg.lstsq(design, scores[0] * roots)[0]
    np.testing.assert_allclose(_residuals(rows.centred(scores), basis)[0], expected, atol=1e-9)
    assert rows.freedom(basis) == 60 - batch_count - 4
