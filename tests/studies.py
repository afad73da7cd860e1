"""Studies as DataFrames, and their results, for tests that use the public interface alone."""

import numpy as np
import pandas as pd
import pytest

ignores_notes = pytest.mark.filterwarnings("ignore::bayestwostep.errors.BayesTwoStepWarning")

OUTCOME_OPTIONS = {
    "classes": {"label": "class"},
    "continuous": {"outcome": "level"},
    "survival": {"time": "months", "event": "dead"},
}


def frame_of(values, prefix="s"):
    """From (samples, features). The IDs sort in the order of the rows."""
    ids = pd.Index([f"{prefix}{row:04}" for row in range(len(values))], name="sample")
    return pd.DataFrame(values, ids, [f"g{column}" for column in range(values.shape[1])])


def class_names(is_case):
    return np.where(is_case, "case", "control")


def outcome_columns(outcome, signal, rng):
    """A higher signal makes a case, a higher level or an earlier death."""
    noisy = signal + rng.normal(0, 0.7, len(signal))
    if outcome == "classes":
        return {"class": class_names(noisy > np.median(noisy))}
    if outcome == "continuous":
        return {"level": noisy.round(2)}
    lifetimes, ends = rng.exponential(10 * np.exp(-signal)), rng.uniform(5, 60, len(signal))
    return {"months": np.minimum(lifetimes, ends).round(1) + 0.5, "dead": 1 * (lifetimes <= ends)}


def measurements(outcome, samples=80, features=6, seed=0):
    """g0 and g1 drive the outcome."""
    rng = np.random.default_rng(seed)
    frame = frame_of(rng.normal(size=(samples, features)).round(3), f"s{seed}x")
    return frame.assign(**outcome_columns(outcome, (frame["g0"] + frame["g1"]) * 0.6, rng))


def counts(depth_ratio, depth_spread=0.3, effect=1.6, samples=80, seed=0):
    """Cases are `depth_ratio` times as deep, and have `effect` times as much of g0 to g3."""
    rng, is_case = np.random.default_rng(seed), np.arange(samples) % 2
    abundances = np.exp(np.linspace(0, -5, 60))
    shares = rng.gamma(4, 1, (samples, len(abundances))) * abundances
    shares[:, :4] *= effect ** is_case[:, None]
    depths = 500 * depth_ratio**is_case * np.exp(rng.normal(0, depth_spread, samples))
    reads = rng.multinomial(depths.astype(int), shares / shares.sum(axis=1, keepdims=True))
    return frame_of(reads, f"s{seed}x").assign(**{"class": class_names(is_case)})


def repeated(frame, copies):
    """Each row becomes a patient with so many identical samples."""
    samples = frame.assign(patient="p" + frame.index).iloc[np.arange(len(frame)).repeat(copies)]
    ids = [f"{patient}r{copy}" for patient in frame.index for copy in range(copies)]
    return samples.set_axis(pd.Index(ids, name="sample"))


def read_tsv(path):
    return pd.read_csv(path, sep="\t", index_col=0)


def overall(metrics):
    """What `api.evaluate` returns, without the rows of single classes, by method and metric."""
    rows = metrics[metrics["class"].isna()].set_index(["method", "metric"])
    return rows[["estimate", "low", "high"]].astype(float).sort_index()
