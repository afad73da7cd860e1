"""A value that an experiment set says nothing of how well its causes predict it."""

import json

import numpy as np
import pandas as pd
import pytest
from studies import ignores_notes, read_tsv

from bayestwostep import api

pytestmark = ignores_notes


def experiment(seed, rows=200):
    """dose -> level, but for the third of the rows in which the level was set against the dose."""
    rng, was_set = np.random.default_rng(seed), np.arange(rows) % 3 == 0
    dose = rng.normal(size=rows)
    level = np.where(was_set, -dose, dose) + rng.normal(0, 0.5, rows)
    return pd.DataFrame({"dose": dose, "level": level, "set": np.where(was_set, "level", "")})


def held_out_likelihood(training, held_out, tmp_path):
    api.learn_structure(
        training,
        structure=pd.DataFrame({"from": ["dose"], "to": ["level"]}),
        interventions="set",
        test=held_out,
        model=tmp_path / "network.json",
        comparison=tmp_path / "comparison.tsv",
    )
    return read_tsv(tmp_path / "comparison.tsv").loc["held_out_log_likelihood", "value"]


def test_the_held_out_likelihood_of_categories_is_that_of_the_values_that_were_not_set(tmp_path):
    training, held_out = experiment(0), experiment(1)
    for frame in (training, held_out):
        frame[["dose", "level"]] = np.where(frame[["dose", "level"]] > 0, "high", "low")
    found = held_out_likelihood(training, held_out, tmp_path)

    nodes = {n["name"]: n for n in json.loads((tmp_path / "network.json").read_text())["nodes"]}
    dose, level = (held_out[n].map(nodes[n]["states"].index).to_numpy() for n in ("dose", "level"))
    of_dose = np.log(nodes["dose"]["probabilities"])[0, dose]
    of_level = np.log(nodes["level"]["probabilities"])[dose, level]
    assert found == pytest.approx(of_dose.mean() + of_level[held_out["set"] == ""].mean())


def test_the_held_out_likelihood_of_measurements_ignores_the_values_that_were_set(tmp_path):
    training, held_out = experiment(0), experiment(1)
    was_set, level = held_out["set"] != "", held_out["level"]
    as_drawn, set_otherwise, observed_otherwise = (
        held_out_likelihood(training, held_out.assign(level=levels), tmp_path)
        for levels in (level, level.mask(was_set, -level), level.mask(~was_set, -level))
    )
    assert set_otherwise == pytest.approx(as_drawn) and observed_otherwise < as_drawn - 1
