"""Evaluate locked models on a second cohort, having made sure that it is new."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Features
from bayestwostep.data.outcome import Classes
from bayestwostep.data.spelling import find
from bayestwostep.data.table import Table
from bayestwostep.errors import DataError, some
from bayestwostep.evaluation.methods import OWN_METHOD, Fitted
from bayestwostep.evaluation.permutations import Shuffler, locked_test
from bayestwostep.evaluation.results import Evaluation, positive_class
from bayestwostep.evaluation.splits import Fold
from bayestwostep.evaluation.validation import Comparison
from bayestwostep.tasks.runner import Runner

_FINGERPRINT_FEATURES = 300  # compared to find a sample under another name
_FEWEST_COARSE_FEATURES = 100  # with fewer genotypes or categories, different people may agree
_DISTINCT_SHARE = 0.98  # of the training samples, if the features tell people apart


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
        positive=positive_class(classes, plan.positive),
        candidates=len(training.features),
        folds=[Fold("test", "1", np.ones(len(cohort), bool))],
        tested={method: [fitted.test(cohort)] for method, fitted in locked.items()},
        seed=comparison.seed,
    )
    if not plan.permutations:
        return result
    shuffler, calls = Shuffler.of(cohort, plan), result.tested[OWN_METHOD][0].prediction.calls
    test = locked_test(labels, calls, shuffler, plan.permutations, comparison.seed)
    return replace(result, permutation=test, notes=shuffler.notes)


def fingerprint_features(training: Features) -> Sequence[str]:
    """Those to read from a cohort beside the models' own, for `refuse_shared_samples`."""
    return training.names[:: 1 + len(training) // _FINGERPRINT_FEATURES]


def refuse_shared_samples(training: Table, cohort: Table, group: str | None) -> None:
    shared = {}
    if training.samples.identified and cohort.samples.identified:
        shared["sample IDs"] = sorted(set(training.samples.ids) & set(cohort.samples.ids))
    if group and find(group, cohort.samples.annotations):
        in_both = set(training.samples.column(group)) & set(cohort.samples.column(group))
        shared[f"values of {group!r}"] = sorted(in_both - {""})
    shared["samples (the same values)"] = _renamed_samples(training, cohort)
    for what, names in shared.items():
        if names:
            raise DataError(
                f"{cohort.name} shares {len(names):,} {what} with the training data: "
                f"{some(names)}. A test cohort must be new; remove them from one side."
            )


def _renamed_samples(training: Table, cohort: Table) -> list[str]:
    features = training.features
    common = sorted(set(features.names) & set(cohort.features.names))[:_FINGERPRINT_FEATURES]
    all_coarse = features.level_counts.all()
    if all_coarse and len(common) < _FEWEST_COARSE_FEATURES:
        return []
    known = set(_fingerprints(training, common))
    if len(known) <= _DISTINCT_SHARE * len(training.samples):
        return []
    by_sample = zip(cohort.samples.ids, _fingerprints(cohort, common))
    return [name for name, values in by_sample if values in known]


def _fingerprints(table: Table, names: list[str]) -> list[tuple[str, ...]]:
    """Each sample's values as text, to five digits."""
    rows = [table.features.positions[name] for name in names]
    columns = []
    for row, values in zip(rows, table.matrix.take(np.array(rows, int)).tolist()):
        levels = dict(enumerate(table.features.levels.get(row, ())))
        columns.append([levels.get(value) or f"{value:.5g}" for value in values])
    return list(zip(*columns))
