"""The scikit-learn door."""

import json

import numpy as np
import pandas as pd
import pytest
from simulate import replicated, save, study
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from bayestwostep.estimator import TwoStepClassifier

pytestmark = pytest.mark.filterwarnings("ignore::bayestwostep.errors.BayesTwoStepWarning")


def split(frame):
    indexed = frame.set_index("sample")
    return indexed.drop(columns="class"), indexed["class"]


@pytest.mark.filterwarnings("default")
@parametrize_with_checks([TwoStepClassifier()])
def test_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("options", [{}, {"preset": "paper"}, {"size": 3, "per_sample": "rank"}])
def test_it_gives_the_commands_panel(sh, options):
    frame = study(classes=3).assign(colour=["red", "blue"] * 30)
    frame.loc[::7, "g1"] = np.nan
    save(frame, sh.folder / "d.tsv")
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in options.items())
    sh(f"b2s hnb-select d.tsv {flags} --model m.json; b2s predict d.tsv --model m.json -o p.tsv")
    X, y = split(frame)
    fitted = TwoStepClassifier(**options).fit(X, y)
    assert fitted.model_ == json.loads((sh.folder / "m.json").read_text())
    expected = pd.read_csv(sh.folder / "p.tsv", sep="\t")
    assert list(fitted.predict(X)) == list(expected["predicted"])
    np.testing.assert_allclose(fitted.predict_proba(X), expected.filter(like="p_"), atol=1e-9)
    assert set(X.columns[fitted.get_support()]) == set(fitted.markers_)
    assert list(fitted.get_feature_names_out()) == [name for name in X if name in fitted.markers_]


def test_groups_reach_the_inner_folds(sh):
    frame = replicated(features=60)
    save(frame, sh.folder / "d.tsv")
    sh("b2s hnb-select d.tsv --model m.json")
    expected = json.loads((sh.folder / "m.json").read_text())
    X, y = split(frame.drop(columns="patient"))
    grouped = TwoStepClassifier().fit(X, y, groups=frame["patient"]).model_
    assert grouped | {"options": None} == expected | {"options": None}
    assert (
        TwoStepClassifier(group="none").fit(X, y).model_["calibration"] != expected["calibration"]
    )


def test_arrays_and_classes_that_sort_otherwise_as_text():
    X, y = split(study(90, classes=3, markers=3, effect=5))
    X, y = X.to_numpy(), y.map({"c0": 10, "c1": 2, "c2": 9}).to_numpy()
    fitted = TwoStepClassifier(size=3).fit(X, y)
    assert list(fitted.get_support(indices=True)) == [0, 1, 2] and fitted.score(X, y) > 0.95
    assert (fitted.classes_[fitted.predict_proba(X).argmax(axis=1)] == fitted.predict(X)).all()
    np.testing.assert_array_equal(fitted.transform(X), X[:, :3])


def test_pipelines_and_searches():
    X, y = split(study(80, 500, effect=2))
    selecting = make_pipeline(TwoStepClassifier(size=4), LogisticRegression())
    assert cross_val_score(selecting, X, y).mean() > 0.9
    search = GridSearchCV(TwoStepClassifier(), {"size": np.array([1, 4])}, scoring="roc_auc")
    assert search.fit(X, y).best_params_ == {"size": 4}
    X, y = split(study(80, 2000, markers=0))
    assert cross_val_score(TwoStepClassifier(), X, y).mean() < 0.65


def test_parameters_are_checked_by_fit():
    with pytest.raises(ValueError, match="`bins` must be a whole number"):
        TwoStepClassifier(bins=1).fit(*split(study()))
