"""Evaluate locked models on a second cohort."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from bayestwostep.data.dataset import Dataset
from bayestwostep.data.outcome import Classes
from bayestwostep.evaluation.methods import OWN_METHOD, Fitted
from bayestwostep.evaluation.permutations import STREAM, Shuffler
from bayestwostep.evaluation.results import Evaluation, PermutationTest
from bayestwostep.evaluation.splits import Fold
from bayestwostep.evaluation.validation import Comparison, kind_of_evaluation
from bayestwostep.options.evaluation import Plan
from bayestwostep.panels.cohort import with_covariates_for
from bayestwostep.panels.panel import Panel
from bayestwostep.tasks.runner import Runner


def lock_models(comparison: Comparison, runner: Runner) -> dict[str, Fitted]:
    """Each method, fitted to all of the training data."""
    names = list(comparison.methods)
    return dict(zip(names, runner.map(_lock, comparison, names, "Methods")))


def _lock(comparison: Comparison, method: str) -> Fitted:
    return Fitted.of(comparison.methods[method], comparison.data, comparison.with_sizes)


def score_cohort(
    locked: Mapping[str, Fitted], cohort: Dataset, plan: Plan, seed: int
) -> Evaluation:
    """The cohort's classes must be among the panel's, and spelt alike."""
    panel, outcome = locked[OWN_METHOD].model, cohort.outcome
    assert isinstance(panel, Panel)
    if isinstance(outcome, Classes):
        labels = np.array(list(map(panel.classes.index, outcome.names)))[outcome.labels]
        cohort = replace(cohort, outcome=Classes(outcome.column, panel.classes, labels))
    samples = panel.inputs.transformed(with_covariates_for(panel.inputs, cohort).measurements_of())
    result = kind_of_evaluation(cohort, plan)(
        splitting=f"a locked model on the {len(cohort):,} samples of {cohort.name}",
        data=cohort,
        plan=plan,
        candidates=len(cohort.features),
        folds=[Fold("test", "1", np.ones(len(cohort), bool))],
        tested={method: [fitted.test(samples)] for method, fitted in locked.items()},
        seed=seed,
        is_locked=True,
        covariates=tuple(feature.name for feature in panel.inputs.covariates),
    )
    if not plan.permutations:
        return result
    # The model never saw this outcome, so it is shuffled against fixed predictions.
    shuffler, rng = Shuffler.of(cohort, plan), np.random.default_rng([seed, STREAM])
    shuffles = (shuffler.with_shuffled_outcome(cohort, rng) for _ in range(plan.permutations))
    null = np.array([replace(result, data=shuffled).statistic() for shuffled in shuffles])
    return replace(
        result, permutation=PermutationTest(result.statistic(), null), notes=shuffler.notes
    )
