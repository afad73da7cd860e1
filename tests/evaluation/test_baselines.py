"""Baselines, on folds and on a second cohort."""

import numpy as np
import pytest
from simulate import (
    metric,
    save,
    study,
    turned,
)

BASELINES = "--baseline majority --baseline nb --baseline svm-rfe --baseline lasso"


@pytest.mark.parametrize(
    "split", ["--folds 2 --repeats 1", "--test new.tsv --test-samples s.tsv --permutations 99"]
)
@pytest.mark.parametrize("classes", [2, 3])
def test_baselines(sh, split, classes):
    frame, new = (study(60, 30, effect=3, classes=classes, seed=seed) for seed in (0, 1))
    frame.loc[::9, "g0"] = np.nan
    save(frame.assign(sex=["f", "m"] * 30), sh.folder / "d.tsv")
    for part, name in zip(turned(new), ("new.tsv", "s.tsv")):
        save(part, sh.folder / name)
    ran = sh(f"b2s evaluate d.tsv {split} {BASELINES} --size 4")
    own = metric(ran, "balanced_accuracy")
    assert metric(ran, "balanced_accuracy_difference", "majority", column="low") > 0.1
    for method in ("nb", "svm-rfe", "lasso"):
        theirs = metric(ran, "balanced_accuracy", method)
        assert theirs > 0.8 and 2 <= metric(ran, "panel_size", method) <= 4
        assert metric(ran, "balanced_accuracy_difference", method) == pytest.approx(
            own - theirs, abs=2e-6
        )


def test_baselines_get_logarithms_whatever_the_unit(sh):
    frame = study(80, 30, effect=1.2).set_index(["sample", "class"])
    areas = []
    for values in (frame, np.exp(3 * frame) * 1e-9, np.exp(3 * frame) * 1e6):
        save(values.reset_index(), sh.folder / "d.tsv")
        ran = sh("b2s evaluate d.tsv --baseline lasso --size 4 --folds 3 --repeats 1")
        areas.append(metric(ran, "auc", "lasso"))
    assert areas == pytest.approx([areas[0]] * 3, abs=0.02)


def test_the_naive_baseline_is_the_procedure_without_parents(sh, data):
    command = "b2s evaluate d.tsv --preset paper --size 5 --repeats 1"
    both, alone = sh(f"{command} --baseline nb"), sh(f"{command} --classifier nb")
    assert metric(both, "brier", "nb") == metric(alone, "brier") != metric(both, "brier")
