"""The permutation test of the whole procedure."""

from dataclasses import dataclass

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.data import names
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.samples import numbered
from bayestwostep.errors import some
from bayestwostep.evaluation.methods import Method
from bayestwostep.evaluation.metrics import balanced_accuracy
from bayestwostep.evaluation.splits import Splitter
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
        within = plan.permute_within or _cohort_column(data)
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
        unit_labels[has_one_label] = _shuffled_within(
            lowest[has_one_label], kinds[has_one_label], rng
        )
        within_units = _shuffled_within(labels, units * stratum_count + strata, rng)
        return np.where(has_one_label[units], unit_labels[units], within_units)


def _cohort_column(data: Dataset) -> str | None:
    """The first column named like cohort or batch that has several values."""
    for name, cells in data.table_samples.annotations.items():
        if names.names_cohorts(name) and name != data.outcome.column and len(set(cells)) > 1:
            return name
    return None


def _shuffled_within(values: Ints, blocks: Ints, rng: np.random.Generator) -> Ints:
    in_order = np.argsort(blocks, kind="stable")
    at_random = np.lexsort((rng.random(len(values)), blocks))
    result = np.empty_like(values)
    result[in_order] = values[at_random]
    return result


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
    labels, calls = [], []
    for fold in folds:
        model = replay.method.fit(data.with_samples(~fold.test))
        calls.append(model.predict(data.measurements_of(fold.test)).calls)
        labels.append(data.outcome.labels[fold.test])
    return balanced_accuracy(np.concatenate(labels), np.concatenate(calls))


def locked_test(
    labels: Ints, calls: Ints, shuffler: Shuffler, count: int, seed: int
) -> PermutationTest:
    """For a second cohort, whose labels the model never saw: shuffle them against fixed calls."""
    rng = np.random.default_rng([seed, _STREAM])
    null = [balanced_accuracy(shuffler.shuffled(labels, rng), calls) for _ in range(count)]
    return PermutationTest(balanced_accuracy(labels, calls), np.array(null))
