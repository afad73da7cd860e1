"""--preset paper against Weka's own output."""

import numpy as np
import pandas as pd
import pytest
from shell import FILES
from simulate import metric

from bayestwostep.io.reading import read_table
from bayestwostep.io.stored.panels import panel_document, panel_from_document
from bayestwostep.options.steps import SelectOptions
from bayestwostep.options.tables import ReadOptions
from bayestwostep.panels.procedure import procedure_of
from bayestwostep.preparation.outcomes import with_outcome

WEKA = FILES / "weka"


def reference(name):
    return pd.read_csv(WEKA / f"{name}.tsv", sep="\t")


def saved_model(name, size, classifier="hnb"):
    training, test = (read_table(str(WEKA / f"{name}.{part}.tsv")) for part in ("train", "test"))
    markers = training.features.names[:size]
    options = SelectOptions(preset="paper", classifier=classifier, features=markers)
    panel, _ = procedure_of(options).fit(with_outcome(training, ReadOptions()))
    return panel_from_document(panel_document(panel)), test


def test_bins():
    model, test = saved_model("continuous", 40)
    expected = reference("continuous.bins").set_index("sample")
    assert (expected.to_numpy() == model.bins.assign(test.matrix.take()).T).all()


@pytest.mark.parametrize("name", ["continuous", "categorical"])
def test_single_feature_accuracy(sh, name):
    sh(f"b2s rank {WEKA}/{name}.train.tsv --preset paper --scores s.tsv")
    samples = len(reference(f"{name}.train"))
    found = {
        r["feature"]: round(float(r["training_accuracy"]) * samples) for r in sh.table("s.tsv")
    }
    assert found == dict(reference(f"{name}.correct").to_numpy())


@pytest.mark.parametrize("name", ["continuous", "categorical"])
def test_posteriors(name):
    groups = reference(f"{name}.posterior").groupby(["model", "size"])
    assert {classifier for classifier, _ in groups.groups} == {"nb", "hnb"}
    for (classifier, size), expected in groups:
        model, test = saved_model(name, size, classifier)
        found = model.predict(test).probabilities
        np.testing.assert_allclose(found.T, expected.iloc[:, 3:], atol=1e-9)


def test_honest_accuracy_on_colon(sh):
    ran = sh(
        "b2s discretize sample_data/colon.tsv --preset paper | b2s rank"
        " | b2s hnb-select --model panel.json | b2s evaluate"
    )
    assert metric(ran, "accuracy") == pytest.approx(0.77, abs=0.06)
    assert len(sh("b2s predict sample_data/colon.tsv --model panel.json").rows) == 62
