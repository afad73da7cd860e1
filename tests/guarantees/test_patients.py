"""More samples of the same patients are no more evidence."""

import numpy as np
import pandas as pd
import pytest
from studies import (
    OUTCOME_OPTIONS,
    class_names,
    frame_of,
    ignores_notes,
    measurements,
    overall,
    read_tsv,
    repeated,
)

from bayestwostep import api

pytestmark = ignores_notes

# Those whose intervals rest on the resampling or the influences alone, with no cap to save them.
UNCAPPED = {
    "classes": {"brier", "calibration_slope", "auc_difference"},
    "continuous": {"mean_absolute_error", "r_squared", "spearman_difference"},
    "survival": {"concordance_difference"},
}


def interval_widths(metrics):
    rows = overall(metrics).loc[["nb-hnb", "covariates"]].drop("panel_size", level="metric")
    return (rows["high"] - rows["low"]).dropna()


@pytest.mark.parametrize("outcome", OUTCOME_OPTIONS)
def test_a_second_cohorts_intervals_do_not_narrow_with_copies(outcome):
    training, cohort = measurements(outcome), measurements(outcome, 60, seed=1)
    options = OUTCOME_OPTIONS[outcome] | {"covariates": ["g1"], "size": 1}
    twice, eight_times = (
        interval_widths(api.evaluate(training, test=repeated(cohort, copies), **options))
        for copies in (2, 8)
    )
    assert UNCAPPED[outcome] <= set(twice.index.get_level_values("metric"))
    pd.testing.assert_series_equal(eight_times, twice, rtol=0.02)


@pytest.mark.parametrize("outcome", OUTCOME_OPTIONS)
def test_cross_validated_intervals_do_not_narrow_with_copies(outcome):
    frame = measurements(outcome, 100).assign(part=np.arange(100) % 2)
    options = OUTCOME_OPTIONS[outcome] | {"covariates": ["g1"], "size": 1, "fold_by": ["part"]}
    twice, eight_times = (
        interval_widths(api.evaluate(repeated(frame, copies), group="patient", **options))
        for copies in (2, 8)
    )
    # The fits differ a little. Counting samples would halve the widths.
    assert (eight_times > 0.75 * twice).all(), eight_times / twice


def test_a_markers_interval_does_not_narrow_with_copies(tmp_path):
    intervals = []
    for copies in (2, 8):
        frame = repeated(measurements("classes"), copies)
        api.select_panel(frame, features=["g0"], markers=tmp_path / "m.tsv")
        intervals.append(read_tsv(tmp_path / "m.tsv").loc[1, ["auc_low", "auc_high"]].tolist())
    assert intervals[1] == pytest.approx(intervals[0])


def test_a_threshold_rests_on_the_number_of_patients():
    frame = repeated(measurements("classes", 40), 4)
    with pytest.warns(match="20 controls are too few"):
        model = api.select_panel(frame, specificity=0.9, size=2)
    assert model["calibration"]["threshold_samples"] == 20


def test_copies_make_no_pair_significant(tmp_path):
    rng = np.random.default_rng(0)
    noise = frame_of(rng.normal(size=(60, 12))).assign(**{"class": class_names(np.arange(60) % 2)})
    partners = {}
    for group in ("patient", "none"):
        frame = repeated(noise, 8)
        frame = frame if group == "patient" else frame.drop(columns="patient")
        api.select_panel(frame, pairs=True, group=group, size=12, markers=tmp_path / "m.tsv")
        partners[group] = read_tsv(tmp_path / "m.tsv").reindex(columns=["partner"]).count().item()
    assert partners["patient"] == 0 < partners["none"]


def test_permutations_within_batches_move_whole_patients():
    model = api.select_panel(measurements("classes"), size=2)
    cohort = measurements("classes", 40, seed=5).assign(plate=np.repeat(["A", "B"], 20))
    cohort = cohort.assign(g0=cohort.pop("g2"), g1=cohort.pop("g3"))  # the markers are now noise
    options = {"model": model, "group": "patient", "batch": "plate", "permutations": 200}
    twice, many_times = (
        overall(api.evaluate(repeated(cohort, copies), **options)).loc[
            ("nb-hnb", "permutation_p"), "estimate"
        ]
        for copies in (2, 20)
    )
    # Shuffling samples would narrow the null distribution, and push p towards 0 or 1.
    assert 0.1 < twice < 0.9 and many_times == pytest.approx(twice, abs=0.1)
