"""Evaluate methods: fitted afresh inside every training fold, or locked, on a second cohort."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayestwostep.arrays import Bools
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.outcomes.outcome import OutcomeKind
from bayestwostep.evaluation.baselines import LinearBaseline
from bayestwostep.evaluation.class_results import ClassEvaluation
from bayestwostep.evaluation.methods import OWN_METHOD, Fitted, Method, Tested
from bayestwostep.evaluation.permutations import STREAM, Shuffler
from bayestwostep.evaluation.regression_results import ContinuousEvaluation, SurvivalEvaluation
from bayestwostep.evaluation.results import AnyEvaluation, PermutationTest, falls_short
from bayestwostep.evaluation.splits import Fold, Splitter, all_folds, splitter_for
from bayestwostep.options.commands import Plan
from bayestwostep.panels.panel import Panel
from bayestwostep.records import record
from bayestwostep.tasks.runner import SERIAL, Runner


@record
class Comparison:
    """Methods, and the data that they learn from."""

    methods: dict[str, Method]
    data: Dataset
    plan: Plan
    seed: int = 0
    for_figures: bool = False  # which need every panel size, and every permutation finished


_EVALUATIONS: dict[OutcomeKind, type[AnyEvaluation]] = {
    "label": ClassEvaluation,
    "outcome": ContinuousEvaluation,
    "time": SurvivalEvaluation,
}


def _kind_of_evaluation(data: Dataset, plan: Plan) -> type[AnyEvaluation]:
    """It also refuses a plan that does not fit the outcome."""
    kind = _EVALUATIONS[data.outcome.kind]
    kind.check_plan(plan, data.outcome)
    return kind


def _refuse_limits(comparison: Comparison, training_samples: int) -> None:
    """Before any fold, as the baselines come last."""
    for method in comparison.methods.values():
        if isinstance(method, LinearBaseline):
            method.refuse_too_many_cells(comparison.data.features.measured_count, training_samples)


def validate(comparison: Comparison, runner: Runner = SERIAL) -> AnyEvaluation:
    data, plan, seed = comparison.data, comparison.plan, comparison.seed
    kind, splitter = _kind_of_evaluation(data, plan), splitter_for(plan, data, seed)
    folds = all_folds(splitter, data)
    shuffler = Shuffler.of(data, plan) if plan.permutations else None

    _refuse_limits(comparison, max(int((~fold.test).sum()) for fold in folds))
    tasks = [(method, fold.test) for method in comparison.methods for fold in folds]
    done = iter(runner.map(_test_fold, comparison, tasks, "Folds"))
    result = kind(
        splitting=splitter.description,
        data=data,
        plan=plan,
        folds=folds,
        tested={method: [next(done) for _ in folds] for method in comparison.methods},
        seed=seed,
    )
    result = replace(result, warnings=result.cautions)
    if shuffler is None:
        return result
    observed = result.statistic()
    replay = _Replay(comparison, splitter, shuffler, observed)
    null = runner.map(_shuffled_statistic, replay, range(plan.permutations), "Permutations")
    test = PermutationTest(observed, np.array(null))
    return replace(result, permutation=test, notes=shuffler.notes)


def _test_fold(comparison: Comparison, task: tuple[str, Bools]) -> Tested:
    method, test = task
    training = comparison.data.with_samples(~test)
    fitted = Fitted(*comparison.methods[method].fit(training, comparison.for_figures))
    return fitted.test(comparison.data, test)


class _Replay(NamedTuple):
    real: Comparison
    splitter: Splitter
    shuffler: Shuffler
    observed: float


def _shuffled_statistic(replay: _Replay, number: int) -> float:
    """The procedure's first split again, with folds that are stratified on a shuffled outcome.

    It stops once perfect predictions in the other folds would fall short, which changes no p-value.
    """
    real, splitter, shuffler, observed = replay
    rng = np.random.default_rng([real.seed, STREAM, number])
    data = shuffler.with_shuffled_outcome(real.data, rng)
    folds = splitter.folds(data, 0)
    if any(fold.scarce_stratum(data) is not None for fold in folds):
        return float("nan")
    shuffled = replace(real, data=data, for_figures=False)
    kind = _EVALUATIONS[data.outcome.kind]
    tested: list[Tested] = []
    for fold in folds:
        tested.append(_test_fold(shuffled, (OWN_METHOD, fold.test)))
        so_far = kind(
            splitting="", data=data, plan=real.plan, folds=folds, tested={OWN_METHOD: tested}
        )
        may_stop = len(tested) < len(folds) and not real.for_figures
        if may_stop and falls_short(highest := so_far.highest_statistic(), observed):
            return highest
    return so_far.statistic()


def lock_models(comparison: Comparison, runner: Runner) -> dict[str, Fitted]:
    """Each method, fitted to all of the training data."""
    _refuse_limits(comparison, len(comparison.data))
    names = list(comparison.methods)
    return dict(zip(names, runner.map(_lock, comparison, names, "Methods")))


def _lock(comparison: Comparison, method: str) -> Fitted:
    return Fitted(*comparison.methods[method].fit(comparison.data, comparison.for_figures))


def score_cohort(
    panel: Panel, locked: Mapping[str, Fitted], cohort: Dataset, plan: Plan, seed: int
) -> AnyEvaluation:
    """The cohort's classes must be among the panel's, and spelt alike."""
    cohort = replace(cohort, outcome=cohort.outcome.with_class_names(panel.classes))
    cohort = panel.inputs.with_covariates(cohort)
    result = _kind_of_evaluation(cohort, plan)(
        splitting=f"a locked model on the {len(cohort):,} samples of {cohort.name}",
        data=cohort,
        plan=plan,
        folds=[Fold("test", "1", np.ones(len(cohort), bool))],
        tested={method: [fitted.test(cohort)] for method, fitted in locked.items()},
        seed=seed,
        is_locked=True,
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
