"""How often the 95% interval of an effect covers the truth, in simulated confounded studies.

    python benchmarks/effects.py [STUDIES [FIRST_SEED]] [--learn | --require]

Two measured confounders and a binary one act on both the treatment and the outcome. Each of those
is binary or measured, and a measured outcome is skewed in half of the studies. The true graph is
given, as the interval assumes; with --learn, only the order of the tiers is; and with --require,
the tiers and the arc from treatment to outcome.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from bayestwostep import api

CONFOUNDERS = ["age", "severity", "smoker"]
ARCS = pd.DataFrame(
    [*((c, to) for c in CONFOUNDERS for to in ("treatment", "outcome")), ("treatment", "outcome")],
    columns=["from", "to"],
)
TIERS = pd.DataFrame({"variable": [*CONFOUNDERS, "treatment", "outcome"], "tier": [1, 1, 1, 2, 3]})
KNOWLEDGE = {"": {"structure": ARCS}, "--learn": {}, "--require": {"require": ARCS[-1:]}}
POPULATION = 400_000


def study(seed):
    """Its kind, its table, the two settings of the treatment, and the true effect."""
    rng = np.random.default_rng(seed)
    binary_treatment, binary_outcome, is_skewed = seed % 2, seed // 2 % 2, seed // 4 % 2
    on_treatment, on_outcome = rng.uniform(0.3, 0.9, (2, 3)) * rng.choice([-1, 1], (2, 3))
    effect, rows = rng.uniform(-1, 1), rng.choice([300, 1000, 3000])

    def confounders(size):
        return np.vstack([rng.normal(size=(2, size)), rng.random(size) < 0.4])

    def chance(log_odds):
        return 1 / (1 + np.exp(-log_odds))

    def yes_or_no(log_odds):
        return np.where(rng.random(len(log_odds)) < chance(log_odds), "yes", "no")

    def mean_outcome(linear):
        if binary_outcome:
            return chance(linear - 0.5).mean()
        return np.exp(linear / 2 + 1 / 8).mean() if is_skewed else 10 * linear.mean()

    causes = confounders(rows)
    if binary_treatment:
        treatment = yes_or_no(on_treatment @ causes)
        dose, settings, doses = treatment == "yes", ("yes", "no"), (1, 0)
    else:
        dose, settings, doses = on_treatment @ causes + rng.normal(size=rows), (60, 40), (1, -1)
        treatment = 50 + 10 * dose
    linear = on_outcome @ causes + effect * dose
    noisy = linear + rng.normal(size=rows)
    measured = np.exp(noisy / 2) if is_skewed else 100 + 10 * noisy
    table = pd.DataFrame(
        {
            "age": 60 + 10 * causes[0],
            "severity": np.exp(causes[1]),
            "smoker": np.where(causes[2], "yes", "no"),
            "treatment": treatment,
            "outcome": yes_or_no(linear - 0.5) if binary_outcome else measured,
        }
    )
    baseline = on_outcome @ confounders(POPULATION)
    first, second = (mean_outcome(baseline + effect * own) for own in doses)
    kind = ["binary" if flag else "measured" for flag in (binary_treatment, binary_outcome)]
    return kind, table, settings, first - second


def result(seed, model, knowledge):
    kind, table, (first, second), truth = study(seed)
    api.learn_structure(table, tiers=TIERS, model=model, **knowledge)
    do, versus = {"treatment": first}, {"treatment": second}
    found = api.query(model, target="outcome", do=do, versus=versus).iloc[-1]
    return *kind, found["low"] <= truth <= found["high"]


def main(arguments):
    numbers = [int(word) for word in arguments if word not in KNOWLEDGE]
    knowledge = KNOWLEDGE[next((word for word in arguments if word in KNOWLEDGE), "")]
    studies, first = [*numbers, *[200, 0][len(numbers) :]]
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.json")
        rows = [result(seed, model, knowledge) for seed in range(first, first + studies)]
    results = pd.DataFrame(rows, columns=["treatment", "outcome", "covered"])
    print(results.groupby(["treatment", "outcome"])["covered"].agg(["size", "mean"]))
    print(f"All {studies} studies: {results['covered'].mean():.3f}")


if __name__ == "__main__":
    main(sys.argv[1:])
