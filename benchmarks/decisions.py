"""Thresholds, added value, and the null for numbers and survival, all on simulations.

python benchmarks/decisions.py
"""

import warnings

import numpy as np
import pandas as pd

from bayestwostep import api

FEATURES = 500


def measurements(rng, samples):
    names = [f"s{rng.integers(1 << 40)}" for _ in range(samples)]
    return pd.DataFrame(rng.normal(size=(samples, FEATURES)), names).add_prefix("g")


def cases(rng, samples, effect):
    """Five features are shifted."""
    frame, is_case = measurements(rng, samples), np.arange(samples) % 2 == 1
    frame.iloc[:, :5] += effect * is_case[:, None]
    return frame.assign(**{"class": np.where(is_case, "case", "control")})


def rates_reached(samples, effect, wanted, runs=60):
    rng, reached = np.random.default_rng(0), []
    controls = cases(rng, 4000, effect)[::2]
    for _ in range(runs):
        model = api.select_panel(cases(rng, samples, effect), specificity=wanted)
        reached.append(
            (api.predict(controls, model, call_all=True)["predicted"] == "control").mean()
        )
    return np.mean(reached), np.std(reached)


def row(metrics, method, metric):
    return metrics.query("method == @method and metric == @metric").iloc[0][
        ["estimate", "low", "high"]
    ]


def added_value(effect, runs=10):
    """Age drives the class and 20 genes. Three more differ by `effect` whatever the age."""
    gains = []
    for rng in map(np.random.default_rng, range(runs)):
        frame, age = measurements(rng, 200), rng.normal(60, 10, 200)
        is_case = rng.random(200) < 1 / (1 + np.exp((60 - age) / 5))
        frame.iloc[:, :20] += (age[:, None] - 60) / 10
        frame.iloc[:, 20:23] += effect * is_case[:, None]
        metrics = api.evaluate(frame.assign(age=age, **{"class": is_case}), covariates="age")
        gains.append(row(metrics, "covariates", "auc_difference"))
    gains = pd.DataFrame(gains)
    return gains["estimate"].mean(), (gains["low"] > 0).mean()


def null(metric, samples, runs=100):
    """The mean figure on noise, and how often its interval holds chance."""
    found, chance = [], 0.5 if metric == "concordance" else 0
    for rng in map(np.random.default_rng, range(runs)):
        frame = measurements(rng, samples).assign(y=rng.exponential(size=samples))
        if metric == "concordance":
            metrics = api.evaluate(frame.assign(e=rng.random(samples) < 0.4), time="y", event="e")
        else:
            metrics = api.evaluate(frame, outcome="y")
        found.append(row(metrics, "nb-hnb", metric))
    found = pd.DataFrame(found)
    return found["estimate"].mean(), ((found["low"] < chance) & (found["high"] > chance)).mean()


def main():
    for given in (
        (60, 1.5, 0.9),
        (100, 0.8, 0.95),
        (100, 1.5, 0.95),
        (300, 0.8, 0.95),
        (300, 0, 0.8),
    ):
        print(
            "samples, effect, specificity",
            given,
            "mean {:.3f}, sd {:.3f}".format(*rates_reached(*given)),
        )
    for effect in (0, 1):
        print(
            "beyond age, effect",
            effect,
            "gain {:.3f}, shown in {:.0%}".format(*added_value(effect)),
        )
    for metric in ("concordance", "spearman"):
        for samples in (60, 150):
            print(
                "noise",
                metric,
                samples,
                "mean {:.3f}, covered in {:.0%}".format(*null(metric, samples)),
            )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()
