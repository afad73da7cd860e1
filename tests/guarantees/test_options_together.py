"""Options and inputs that each work alone also work together."""

import numpy as np
import pandas as pd
import pytest
from studies import ignores_notes, measurements, overall, repeated

from bayestwostep import api
from bayestwostep.errors import DataError

pytestmark = ignores_notes


def test_a_minimum_accuracy_allows_a_panel_of_covariates_alone():
    model = api.select_panel(measurements("classes"), covariates=["g0", "g1"], min_accuracy=0.5)
    assert [feature["name"] for feature in model["features"]] == ["g0", "g1"]


def test_a_specificity_with_one_control_patient_is_refused():
    patients = measurements("classes", 6).assign(**{"class": ["control"] + 5 * ["case"]})
    with pytest.raises(DataError, match="too few"):
        api.select_panel(repeated(patients, 3), specificity=0.9)


def test_the_positive_class_goes_down_the_pipe(tmp_path):
    measurements("classes").to_csv(table := tmp_path / "table.tsv", sep="\t")
    api.select_panel(table, positive="control", output=tmp_path / "panel.tsv")
    pd.testing.assert_frame_equal(
        api.evaluate(tmp_path / "panel.tsv", repeats=1),
        api.evaluate(table, positive="control", repeats=1),
    )


def test_a_feature_with_gaps_is_no_copy_of_a_continuous_outcome():
    frame = measurements("continuous", 20).assign(level=np.arange(20) ** 2 / 7)
    frame["g5"] = np.tile([1.5, 2.5, 3.5, np.nan], 5)
    assert "g5" in api.discretize(frame, outcome="level")


def test_a_lasso_of_one_feature_has_one():
    frame = measurements("continuous", 300)
    metrics = api.evaluate(frame, outcome="level", size=1, folds=3, repeats=1, baseline=["lasso"])
    assert overall(metrics).loc[("lasso", "panel_size"), "estimate"] == 1


def test_a_network_follows_a_ranking_that_found_its_batch_in_the_table(tmp_path):
    frame = measurements("classes").assign(batch=np.repeat(["A", "B"], 40))
    frame.to_csv(tmp_path / "table.tsv", sep="\t")
    api.rank(tmp_path / "table.tsv", top=3, output=tmp_path / "ranked.tsv")
    assert len(api.learn_structure(tmp_path / "ranked.tsv"))


def test_a_second_cohorts_batch_is_found_in_its_table():
    cohort = measurements("classes", seed=1).assign(plate=np.repeat(["A", "B"], 40))
    assert "cohort:A" in set(api.evaluate(cohort, repeats=1)["method"])
    assert "cohort:A" in set(api.evaluate(measurements("classes"), test=cohort)["method"])
