"""The permutation test of the whole procedure."""

from dataclasses import dataclass

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.counting.strata import shuffled_within
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.samples import numbered
from bayestwostep.errors import some
from bayestwostep.evaluation.methods import Method
from bayestwostep.evaluation.metrics import balanced_accuracy
from bayestwostep.evaluation.splits import Splitter
from bayestwostep.guards.batches import named_like_batches
from bayestwostep.options.evaluation import Plan
from bayestwostep.options.steps import means_none
from bayestwostep.tasks.runner import Runner

_STREAM = 1 << 21  # keeps these random numbers apart from those of the folds
_TIE = 1e-12


@dataclass(frozen=True)
class PermutationTest:
    observed: float
    null: Floats  # NaN where the permuted labels could not be evaluated

    @property
    def p(self) -> float:
        worse = int((self.null < self.observed - _TIE).sum())
        return (len(self.null) - worse + 1) / (len(self.null) + 1)


@dataclass(frozen=True)
class Shuffler:
    """Shuffles labels between the groups that have one label, and within those that have several.

    No label leaves its stratum. A group that spans strata trades only with its like.
    """

    units: Ints  # (samples,)
    strata: Ints  # (samples,)
    columns: tuple[str, ...] = ()  # that make the strata

    @staticmethod
    def of(data: Dataset, plan: Plan) -> "Shuffler":
        batches = data.design.batches
        within = plan.permute_within or (batches and batches.column) or _batch_like_column(data)
        columns = [within] if within and not means_none(within) else []
        columns = list(dict.fromkeys([*columns, *plan.fold_by[:1]]))
        if not columns:
            return Shuffler(data.units, np.zeros(len(data), int))
        _, strata = numbered(["\t".join(row) for row in zip(*map(data.annotation, columns))])
        return Shuffler(data.units, strata, tuple(columns))

    @property
    def notes(self) -> tuple[str, ...]:
        return (f"Labels are permuted within {some(self.columns)}.",) if self.columns else ()

    def shuffled(self, labels: Ints, rng: np.random.Generator) -> Ints:
        units, strata = self.units, self.strata
        unit_count, stratum_count = units.max() + 1, strata.max() + 1
        lowest, highest = np.full(unit_count, labels.max()), np.zeros(unit_count, int)
        np.minimum.at(lowest, units, labels)
        np.maximum.at(highest, units, labels)
        has_one_label = lowest == highest

        in_stratum = np.zeros((unit_count, stratum_count), bool)
        in_stratum[units, strata] = True
        kinds = np.unique(in_stratum, axis=0, return_inverse=True)[1].ravel()
        unit_labels = lowest.copy()
        unit_labels[has_one_label] = shuffled_within(
            lowest[has_one_label], kinds[has_one_label], rng
        )
        within_units = shuffled_within(labels, units * stratum_count + strata, rng)
        return np.where(has_one_label[units], unit_labels[units], within_units)


def _batch_like_column(data: Dataset) -> str | None:
    """For a procedure that compares across batches, whose test still should not."""
    columns = (name for name in named_like_batches(data) if name in data.table_samples.annotations)
    return min(columns, default=None)


@dataclass(frozen=True)
class Replay:
    """The whole cross-validation of a method, to be run again on shuffled labels."""

    method: Method
    data: Dataset
    splitter: Splitter
    shuffler: Shuffler
    seed: int

    def test(self, observed: float, count: int, runner: Runner) -> PermutationTest:
        null = runner.map(_shuffled_statistic, self, range(count), "Permutations")
        return PermutationTest(observed, np.array(null))


def _shuffled_statistic(replay: Replay, number: int) -> float:
    """Balanced accuracy on the first split, with folds stratified on the shuffled labels."""
    rng = np.random.default_rng([replay.seed, _STREAM, number])
    data = replay.data.with_labels(replay.shuffler.shuffled(replay.data.outcome.labels, rng))
    folds = replay.splitter.folds(data, 0)
    if any(fold.absent_class(data) is not None for fold in folds):
        return float("nan")
    calls = []
    for fold in folds:
        model = replay.method.fit(data.with_samples(~fold.test))
        calls.append(model.predict(data.measurements_of(fold.test)).calls)
    tested = np.concatenate([np.flatnonzero(fold.test) for fold in folds])
    labels, batches = data.outcome.labels[tested], data.strata_of(tested)
    return balanced_accuracy(labels, np.concatenate(calls), batches)


def locked_test(
    labels: Ints, calls: Ints, batches: Ints | None, shuffler: Shuffler, count: int, seed: int
) -> PermutationTest:
    """For a second cohort, whose labels the model never saw: shuffle them against fixed calls."""
    rng = np.random.default_rng([seed, _STREAM])
    null = [balanced_accuracy(shuffler.shuffled(labels, rng), calls, batches) for _ in range(count)]
    return PermutationTest(balanced_accuracy(labels, calls, batches), np.array(null))
