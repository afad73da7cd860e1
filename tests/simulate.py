"""Small synthetic studies."""

import numpy as np
import pandas as pd

from bayestwostep.arrays import MISSING
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Features
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.outcomes.classes import Classes
from bayestwostep.data.samples import Samples
from bayestwostep.options.tables import ReadOptions
from bayestwostep.preparation.design import designed
from bayestwostep.preparation.outcomes import with_outcome
from bayestwostep.preparation.preparation import FittedPreparation


def study(samples=60, features=50, markers=4, effect=1.5, classes=2, seed=0):
    """A frame with samples in rows. The first `markers` features are shifted in one class each."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(samples) % classes)
    values = rng.normal(size=(samples, features))
    for marker in range(markers):
        values[:, marker] += effect * (labels == marker % classes)
    frame = pd.DataFrame(values.round(3), columns=[f"g{i}" for i in range(features)])
    frame.insert(0, "class", [f"c{label}" for label in labels])
    frame.insert(0, "sample", [f"s{seed}x{i}" for i in range(samples)])
    return frame


def save(frame, path, **options):
    frame.to_csv(path, sep="\t", index=False, **options)


def turned(frame):
    """The matrix with features in rows, and its sample sheet."""
    matrix = frame.drop(columns="class").set_index("sample").T
    return matrix.rename_axis("gene").rename_axis(None, axis=1).reset_index(), frame[
        ["sample", "class"]
    ]


def table_of(values, labels, **annotations):
    """From (features, samples)."""
    columns = {"class": labels} | annotations
    cells = {name: list(map(str, column)) for name, column in columns.items()}
    return Dataset.of(
        name="simulated",
        matrix=Matrix.of(np.asarray(values, float)),
        features=Features.of([f"g{i}" for i in range(len(values))]),
        samples=Samples([f"s{i:05}" for i in range(len(labels))], file_columns=cells),
        label="class",
    )


def dataset_with(values, labels, **annotations):
    return with_outcome(table_of(values, labels, **annotations), ReadOptions(), is_needed=False)


def dataset(values, labels, groups=None):
    if groups is None:
        return dataset_with(values, labels)
    return designed(dataset_with(values, labels, group=groups), group="group")


def outcome(labels):
    return Classes("class", list(map(str, range(labels.max() + 1))), labels)


def random_codes(rng, features=5, samples=40, levels=3, classes=3):
    labels = np.arange(samples) % classes
    codes = (
        rng.integers(levels, size=(features, samples))
        + labels * rng.integers(2, size=(features, samples))
    ) % levels
    codes[rng.random(codes.shape) < rng.choice([0, 0.25])] = MISSING
    return codes.astype(np.uint8), labels


def columns(table):
    """Each feature's values, with categories by name."""
    found = {}
    for position, values in enumerate(table.matrix.take().tolist()):
        levels = dict(enumerate(table.features.levels.get(position, ())))
        found[table.features.names[position]] = [
            None if v != v else levels.get(v, v) for v in values
        ]
    return found


def metric(ran, name, method="nb-hnb", label="", column="estimate"):
    (row,) = (
        r for r in ran.rows if (r["method"], r["metric"], r["class"]) == (method, name, label)
    )
    return float(row[column])


def replicated(patients=30, copies=3, features=300, seed=0, **options):
    """Several nearly equal samples of each patient, who is named in the column `patient`."""
    people = study(patients, features, seed=seed, **{"markers": 0} | options)
    frame = pd.concat([people] * copies, ignore_index=True)
    frame.iloc[:, 2:] += np.random.default_rng(seed).normal(0, 0.2, (len(frame), features))
    return frame.assign(patient=frame["sample"], sample=[f"r{seed}x{i}" for i in frame.index])


def graded(kind, samples=120, features=60, effect=1.0, seed=0):
    """Three features drive a skewed number or a hazard. Also the options that name the outcome."""
    frame = study(samples, features, markers=0, seed=seed).drop(columns="class").set_index("sample")
    rng = np.random.default_rng([seed, 1])
    signal = effect * (frame["g0"] + frame["g1"] - frame["g2"]).to_numpy() / 3**0.5
    if kind == "continuous":
        return frame.assign(level=np.exp(signal + rng.normal(0, 0.5, samples))), {
            "outcome": "level"
        }
    lifetimes, ends = rng.exponential(10 * np.exp(-1.5 * signal)), rng.uniform(0, 40, samples)
    followed = frame.assign(
        months=np.minimum(lifetimes, ends).round(1), dead=1 * (lifetimes <= ends)
    )
    return followed, {"time": "months", "event": "dead"}


def figure(metrics, name, method="nb-hnb", column="estimate"):
    """From the frame that `api.evaluate` returns."""
    rows = metrics[(metrics["method"] == method) & (metrics["metric"] == name)]
    return rows[rows["class"].isna()][column].item()


def select(data, procedure):
    return procedure.select(data, FittedPreparation())
