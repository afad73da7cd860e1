"""Evaluate methods by fitting them afresh inside every training fold."""

from dataclasses import dataclass, replace

from bayestwostep.arrays import Bools
from bayestwostep.data.dataset import Dataset
from bayestwostep.evaluation.methods import OWN_METHOD, Fitted, Method, Tested
from bayestwostep.evaluation.metrics import balanced_accuracy
from bayestwostep.evaluation.permutations import Replay, Shuffler
from bayestwostep.evaluation.results import Evaluation, positive_class
from bayestwostep.evaluation.splits import all_folds, leaked_share, splitter_for
from bayestwostep.options.evaluation import Plan
from bayestwostep.tasks.runner import SERIAL, Runner


@dataclass(frozen=True)
class Comparison:
    """Methods, and the data that they learn from."""

    methods: dict[str, Method]
    data: Dataset
    plan: Plan
    seed: int = 0
    with_sizes: bool = False  # also predict with every panel size


def validate(comparison: Comparison, runner: Runner = SERIAL) -> Evaluation:
    data, plan, seed = comparison.data, comparison.plan, comparison.seed
    splitter = splitter_for(plan, data, seed)
    folds = all_folds(splitter, data)
    positive = positive_class(data.outcome.names, plan.positive)
    shuffler = Shuffler.of(data, plan) if plan.permutations else None

    tasks = [(method, fold.test) for method in comparison.methods for fold in folds]
    done = iter(runner.map(_test_fold, comparison, tasks, "Folds"))
    result = Evaluation(
        splitting=splitter.description,
        ids=data.ids,
        outcome=data.outcome,
        units=data.units,
        batches=data.strata,
        positive=positive,
        candidates=len(data.features),
        folds=folds,
        tested={method: [next(done) for _ in folds] for method in comparison.methods},
        seed=seed,
        leaked_share=leaked_share(folds, data),
    )
    if shuffler is None:
        return result
    first_split = result.pooled()[0]
    observed = balanced_accuracy(
        first_split.labels, first_split.prediction.calls, first_split.batches
    )
    replay = Replay(comparison.methods[OWN_METHOD], data, splitter, shuffler, seed)
    test = replay.test(observed, plan.permutations, runner)
    return replace(result, permutation=test, notes=shuffler.notes)


def _test_fold(comparison: Comparison, task: tuple[str, Bools]) -> Tested:
    method, test = task
    training = comparison.data.with_samples(~test)
    fitted = Fitted.of(comparison.methods[method], training, comparison.with_sizes)
    return fitted.test(comparison.data.measurements_of(test))
