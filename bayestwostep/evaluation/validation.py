"""Evaluate methods by fitting them afresh inside every training fold."""

from dataclasses import dataclass, replace

import numpy as np

from bayestwostep.arrays import Bools
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.labels import positive_class, required_positive
from bayestwostep.data.outcome import Classes, Survival
from bayestwostep.evaluation.class_results import ClassEvaluation
from bayestwostep.evaluation.graded_results import GradedEvaluation
from bayestwostep.evaluation.methods import OWN_METHOD, Fitted, Method, Tested
from bayestwostep.evaluation.permutations import STREAM, Shuffler
from bayestwostep.evaluation.results import Evaluation, PermutationTest
from bayestwostep.evaluation.splits import Splitter, all_folds, leaked_share, splitter_for
from bayestwostep.options.evaluation import Plan
from bayestwostep.panels.forecasts import refuse_late_horizon
from bayestwostep.tasks.runner import SERIAL, Runner


@dataclass(frozen=True, eq=False)
class Comparison:
    """Methods, and the data that they learn from."""

    methods: dict[str, Method]
    data: Dataset
    plan: Plan
    seed: int = 0
    with_sizes: bool = False  # also predict with every panel size


def kind_of_evaluation(data: Dataset, plan: Plan) -> type[ClassEvaluation | GradedEvaluation]:
    """It also refuses a plan that does not fit the outcome."""
    outcome = data.outcome
    if isinstance(outcome, Survival):
        refuse_late_horizon(plan.horizon, outcome.times.max())
    else:
        plan.refuse(["horizon"], "is for survival")
    if not isinstance(outcome, Classes):
        plan.refuse(["positive", "prevalence"], "is for classes")
        return GradedEvaluation
    positive_class(outcome.names, plan.positive)
    if plan.prevalence is not None:
        required_positive(outcome.names, plan.positive, "prevalence")
    return ClassEvaluation


def validate(comparison: Comparison, runner: Runner = SERIAL) -> Evaluation:
    data, plan, seed = comparison.data, comparison.plan, comparison.seed
    kind, splitter = kind_of_evaluation(data, plan), splitter_for(plan, data, seed)
    folds = all_folds(splitter, data)
    shuffler = Shuffler.of(data, plan) if plan.permutations else None

    tasks = [(method, fold.test) for method in comparison.methods for fold in folds]
    done = iter(runner.map(_test_fold, comparison, tasks, "Folds"))
    result = kind(
        splitting=splitter.description,
        data=data,
        plan=plan,
        candidates=len(data.features),
        folds=folds,
        tested={method: [next(done) for _ in folds] for method in comparison.methods},
        seed=seed,
        covariates=tuple(data.covariates.features.names) if data.covariates else (),
        leaked_share=leaked_share(folds, data),
    )
    if shuffler is None:
        return result
    own = Comparison({OWN_METHOD: comparison.methods[OWN_METHOD]}, data, plan, seed)
    replay = _Replay(own, splitter, shuffler, kind)
    null = runner.map(_shuffled_statistic, replay, range(plan.permutations), "Permutations")
    test = PermutationTest(result.statistic(), np.array(null))
    return replace(result, permutation=test, notes=shuffler.notes)


def _test_fold(comparison: Comparison, task: tuple[str, Bools]) -> Tested:
    method, test = task
    training = comparison.data.with_samples(~test)
    fitted = Fitted.of(comparison.methods[method], training, comparison.with_sizes)
    return fitted.test_fold(comparison.data, test)


@dataclass(frozen=True, eq=False)
class _Replay:
    """The procedure's first split, to be run again on a shuffled outcome."""

    comparison: Comparison
    splitter: Splitter
    shuffler: Shuffler
    kind: type[ClassEvaluation | GradedEvaluation]


def _shuffled_statistic(replay: _Replay, number: int) -> float:
    """The folds are stratified on the shuffled outcome."""
    real = replay.comparison
    rng = np.random.default_rng([real.seed, STREAM, number])
    data = replay.shuffler.with_shuffled_outcome(real.data, rng)
    folds = replay.splitter.folds(data, 0)
    if any(fold.absent_class(data) is not None for fold in folds):
        return float("nan")
    shuffled = replace(real, data=data)
    tested = {OWN_METHOD: [_test_fold(shuffled, (OWN_METHOD, fold.test)) for fold in folds]}
    return replay.kind(
        splitting="", data=data, plan=real.plan, candidates=0, folds=folds, tested=tested, seed=0
    ).statistic()
