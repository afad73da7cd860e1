"""Evaluate locked models on a second cohort."""

from dataclasses import replace

import numpy as np

from bayestwostep.data.dataset import Dataset
from bayestwostep.data.outcome import Classes
from bayestwostep.evaluation.methods import OWN_METHOD, Fitted
from bayestwostep.evaluation.permutations import Shuffler, locked_test
from bayestwostep.evaluation.results import Evaluation, positive_class
from bayestwostep.evaluation.splits import Fold
from bayestwostep.evaluation.validation import Comparison
from bayestwostep.tasks.runner import Runner


def lock_models(comparison: Comparison, runner: Runner) -> dict[str, Fitted]:
    """Each method, fitted to all of the training data."""
    names = list(comparison.methods)
    return dict(zip(names, runner.map(_lock, comparison, names, "Methods")))


def _lock(comparison: Comparison, method: str) -> Fitted:
    return Fitted.of(comparison.methods[method], comparison.data, comparison.with_sizes)


def score_cohort(comparison: Comparison, locked: dict[str, Fitted], cohort: Dataset) -> Evaluation:
    """The cohort's classes must be among those of training, and spelt alike."""
    training, plan = comparison.data, comparison.plan
    classes = training.outcome.names
    labels = np.array([classes.index(name) for name in cohort.outcome.names])[cohort.outcome.labels]
    result = Evaluation(
        splitting=f"a locked model on the {len(cohort):,} samples of {cohort.name}",
        ids=cohort.ids,
        outcome=Classes(training.outcome.column, classes, labels),
        units=cohort.units,
        batches=cohort.strata,
        positive=positive_class(classes, plan.positive),
        candidates=len(training.features),
        folds=[Fold("test", "1", np.ones(len(cohort), bool))],
        tested={method: [fitted.test(cohort)] for method, fitted in locked.items()},
        seed=comparison.seed,
    )
    if not plan.permutations:
        return result
    shuffler, calls = Shuffler.of(cohort, plan), result.tested[OWN_METHOD][0].prediction.calls
    test = locked_test(labels, calls, cohort.strata, shuffler, plan.permutations, comparison.seed)
    return replace(result, permutation=test, notes=shuffler.notes)
