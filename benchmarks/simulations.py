"""Interval coverage and the permutation test's error rate, on data whose truth is known.

python benchmarks/simulations.py
"""

import numpy as np

from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Features
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.samples import Samples
from bayestwostep.evaluation.methods import OWN_METHOD
from bayestwostep.evaluation.metrics import measure
from bayestwostep.evaluation.validation import Comparison, validate
from bayestwostep.options.commands import Plan
from bayestwostep.options.tables import ReadOptions
from bayestwostep.panels.procedure import DEFAULT
from bayestwostep.preparation.design import designed
from bayestwostep.preparation.outcomes import with_outcome

METRICS = (
    "accuracy",
    "balanced_accuracy",
    "auc",
    "pr_auc",
    "sensitivity",
    "specificity",
    "mcc",
    "brier",
)


def draw(rng, samples, features, effect, share=0.5, replicates=1):
    """Five markers among normal noise. Replicates share most of their patient's values."""
    labels = np.repeat(np.arange(samples) < share * samples, replicates) * 1
    values = np.repeat(rng.normal(size=(features, samples)), replicates, axis=1)
    values[:5] += effect * labels
    return values + rng.normal(0, 0.3, values.shape), labels


def dataset_of(values, labels, replicates=1):
    samples = np.arange(len(labels))
    columns = {"class": labels, "patient": samples // replicates}
    annotations = {name: list(map(str, cells)) for name, cells in columns.items()}
    table = Dataset.of(
        name="simulation",
        matrix=Matrix.of(values),
        features=Features.of([f"g{i}" for i in range(len(values))]),
        samples=Samples(list(map(str, samples)), identified=False, file_columns=annotations),
        label="class",
    )
    return designed(with_outcome(table, ReadOptions()))


def evaluate(data, plan):
    return validate(Comparison({OWN_METHOD: DEFAULT}, data, plan))


def coverage(samples, effect, runs, features=200, share=0.5, replicates=1, **plan):
    """How often each interval holds what the final panel scores on 4,000 new samples."""
    held = []
    for run in range(runs):
        rng = np.random.default_rng(run)
        data = dataset_of(*draw(rng, samples, features, effect, share, replicates), replicates)
        found = evaluate(data, Plan(**plan)).estimates[OWN_METHOD]
        panel = DEFAULT.fit(data)[0]
        values, labels = draw(rng, 4000, features, effect, share)
        truth = measure(labels, panel.predict(dataset_of(values, labels)), np.ones(4000), 1)
        pairs = ((found[name, None], truth[name, None].value) for name in METRICS)
        held.append([ours.low - 1e-9 <= real <= ours.high + 1e-9 for ours, real in pairs])
    return dict(zip(METRICS, np.mean(held, 0)))


def null_p_values(runs, permutations, samples=30, features=100, replicates=1):
    studies = (
        dataset_of(
            *draw(np.random.default_rng(run), samples, features, 0, 0.5, replicates), replicates
        )
        for run in range(runs)
    )
    plan = Plan(folds=3, repeats=1, permutations=permutations)
    return np.array([evaluate(study, plan).permutation.p for study in studies])


def main():
    print("scenario", *METRICS, sep="\t")
    for scenario in (
        {"samples": 24, "effect": 1.5},
        {"samples": 40, "effect": 0},
        {"samples": 40, "effect": 1},
        {"samples": 40, "effect": 3},
        {"samples": 120, "effect": 0.6},
        {"samples": 100, "effect": 1.2, "share": 0.1},
        {"samples": 30, "effect": 1, "replicates": 3},
        {"samples": 100, "effect": 1, "holdout": 0.25},
    ):
        print(
            scenario,
            *(f"{share:.2f}" for share in coverage(runs=100, **scenario).values()),
            sep="\t",
            flush=True,
        )
    for replicates, runs in ((1, 300), (2, 300)):
        found = null_p_values(runs, 19, replicates=replicates)
        print(f"null, {replicates} per patient: p <= 0.05 in {(found <= 0.05).mean():.1%}")


if __name__ == "__main__":
    main()
