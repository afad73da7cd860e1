import json

import numpy as np
import pandas as pd
import pytest

from bayestwostep import api
from bayestwostep.counting.scales import rank_scores
from bayestwostep.errors import DataError
from bayestwostep.networks.margins import Margin

pytestmark = pytest.mark.filterwarnings("ignore::bayestwostep.errors.BayesTwoStepWarning")


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    rng, rows = np.random.default_rng(0), 1000
    z, is_ill = rng.normal(size=rows), rng.random(rows) < 0.2
    table = pd.DataFrame(
        {
            "z": z,
            "ill": np.where(is_ill, "yes", "no"),
            "count": rng.poisson(np.exp(1.5 * z - 1)),
            "packyears": np.where(rng.random(rows) < 0.7, 0, rng.gamma(2, 10, rows)),
            "capped": np.minimum(z + rng.normal(size=rows), 0.5),
            "age": rng.integers(18, 400, rows),
            "marker": 6 * is_ill + rng.normal(size=rows),
        }
    )
    model = tmp_path_factory.mktemp("model") / "n.json"
    api.learn_structure(table, model=model)
    return table, model


def test_each_column_keeps_its_distribution(learnt):
    table, model = learnt
    drawn = api.simulate(model, rows=20_000)
    for name in table.select_dtypes("number"):
        values = np.unique(table[name])
        for side in ("left", "right"):
            seen, simulated = (
                np.searchsorted(np.sort(own[name]), values, side) / len(own)
                for own in (table, drawn)
            )
            assert abs(seen - simulated).max() < 0.025, name
        assert drawn[name].dtype == table[name].dtype
    assert drawn["z"].corr(drawn["count"], "spearman") > 0.5


def test_a_few_rows_are_a_random_sample(learnt):
    """And not the quantiles of each column, which would be the same for every seed."""
    assert len({api.simulate(learnt[1], rows=1, seed=seed)["z"][0] for seed in range(3)}) == 3


@pytest.mark.parametrize("counts", [[], [1], "0" * 3, None, -1, 1e30])
def test_damaged_counts_are_refused(learnt, counts):
    document = json.loads(learnt[1].read_text())
    scale = document["nodes"][0]["scale"]
    scale["counts"] = [counts] * len(scale["counts"]) if isinstance(counts, int | float) else counts
    with pytest.raises(DataError, match="damaged"):
        api.simulate(document)


def test_a_tie_ends_at_the_score_of_its_last_row():
    values = np.r_[np.zeros(975), np.arange(1.0, 26)]
    scores = rank_scores(values)
    margin = Margin.of(values, (scores - scores.mean()) / scores.std())
    assert margin.score_above(np.zeros(1)) == pytest.approx(1.96, abs=0.01)
    assert margin.value_at(np.array([-5, 1.94, 1.97, 9])).tolist() == [0, 0, 1, 25]


def test_without_ties_a_drawn_score_is_a_value_s_own_however_they_are_spaced():
    values = np.random.default_rng(0).normal(size=2000)
    margin, middle = Margin.of(values, np.sinh(values)), np.linspace(-1.5, 1.5, 20)
    assert margin.score_above(middle) == pytest.approx(margin.score_of(middle), abs=0.02)
    assert margin.value_at(np.sinh(middle)) == pytest.approx(middle, abs=0.02)


def test_the_covariance_of_scores_is_that_between_samples():
    rng, fixed, errors = np.random.default_rng(0), np.array([-1, 0.5]), []
    for _ in range(2000):
        values = rng.normal(size=500)
        order = np.argsort(values)
        scores = np.interp(fixed, values[order], rank_scores(values)[order])
        errors.append(scores - (fixed - values.mean()) / values.std())
    expected = Margin.of(values, rank_scores(values)).covariance_of_scores(fixed)
    assert 500 * np.cov(errors, rowvar=False) == pytest.approx(500 * expected, abs=0.07)
