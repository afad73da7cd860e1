"""How samples are divided into training and test sets."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from bayestwostep.arrays import Bools, Ints
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.sampling import stratified_folds
from bayestwostep.errors import DataError, option, some
from bayestwostep.options.commands import Plan
from bayestwostep.records import record

DEFAULT_FOLDS = 5
DEFAULT_REPEATS = 3  # enough to steady the estimate; more bring no new samples


@record
class Fold:
    split: str  # the folds of one split test each sample at most once
    name: str
    test: Bools  # (samples,)

    def scarce_stratum(self, data: Dataset) -> int | None:
        """One of the outcome's that training lacks, or that leaves its inner folds no comparison.

        They can test only a stratum that has a second sample or group to learn from.
        """
        units = data.units[~self.test]
        members = data.outcome.subset(~self.test).strata_members
        sizes = np.array([np.count_nonzero(np.bincount(units[own])) for own in members])
        is_enough = sizes.all() and np.count_nonzero(sizes > 1) != 1
        return None if is_enough else int(sizes.argmin())


class Splitter(NamedTuple):
    description: str
    splits: int
    folds: Callable[[Dataset, int], list[Fold]]  # of one split; a permutation draws them afresh


def splitter_for(plan: Plan, data: Dataset, seed: int) -> Splitter:
    if columns := list(dict.fromkeys(plan.fold_by)):
        way = f"cross-validation over the values of {', '.join(columns)}"
        return Splitter(way, len(columns), partial(_fixed, [_folds_by(c, data) for c in columns]))
    if plan.holdout:
        way, splits = f"a stratified {plan.holdout:.0%} holdout", plan.repeats or 1
        draw = partial(_holdout, plan.holdout, seed)
    else:
        count, splits = plan.folds or DEFAULT_FOLDS, plan.repeats or DEFAULT_REPEATS
        # More folds ask for no more: as many as samples is leave-one-out.
        _refuse_small_classes(data, min(count, DEFAULT_FOLDS))
        way, draw = f"stratified {count}-fold cross-validation", partial(_k_folds, count, seed)
    return Splitter(way if splits == 1 else f"{splits} repeats of {way}", splits, draw)


def all_folds(splitter: Splitter, data: Dataset) -> list[Fold]:
    folds = [fold for split in range(splitter.splits) for fold in splitter.folds(data, split)]
    for fold in folds:
        absent = fold.scarce_stratum(data)
        # Several samples of one group can still be fitted, if without inner folds.
        if absent is not None and data.outcome.subset(~fold.test).strata_sizes[absent] < 2:
            raise _too_few_in_training(fold, absent, data)
    if (batches := data.design.batches) is not None:
        for split in dict.fromkeys(fold.split for fold in folds):
            tested = np.any([fold.test for fold in folds if fold.split == split], axis=0)
            if data.outcome.subset(tested).classes_apart(batches.codes[tested]):
                raise DataError(
                    f"{data.name}: the classes of the held-out samples share no value of "
                    f"{batches.column!r}, so they cannot be compared. Use {option('folds')}."
                )
    return folds


def _too_few_in_training(fold: Fold, stratum: int, data: Dataset) -> DataError:
    classes, where = data.outcome.class_names, f"fold {fold.name!r} of {fold.split!r}"
    training = data.outcome.subset(~fold.test)
    advice = f"Split the samples differently, such as with more {option('folds')}, or add samples."
    if not training.strata_sizes[stratum]:
        if classes:
            return DataError(
                f"{data.name}: the class {classes[stratum]!r} is too small to split: {where} "
                f"holds all of it. Leave it out with {option('classes')}, or split the samples "
                "differently."
            )
        return DataError(f"{data.name}: the outcome does not vary outside {where}. {advice}")
    lack = f"only one sample differs from the rest in its outcome ({training.summary})"
    if classes:
        lack = f"only one sample is of the class {classes[stratum]!r}"
    return DataError(
        f"{data.name}: a training set has too few cases: outside {where}, {lack}, and the inner "
        f"folds need two. {advice}"
    )


def leaked_share(folds: list[Fold], data: Dataset) -> float:
    """Of the tested samples, those whose group is also in training. Only fixed folds have any."""
    if (groups := data.design.groups) is None:
        return 0
    leaked = (np.isin(groups.codes[fold.test], groups.codes[~fold.test]) for fold in folds)
    return float(np.concatenate(list(leaked)).mean())


def _k_folds(count: int, seed: int, data: Dataset, split: int) -> list[Fold]:
    fold_of = stratified_folds(data, count, np.random.default_rng([seed, split]))
    return [Fold(str(split + 1), str(k + 1), fold_of == k) for k in np.unique(fold_of)]


def _holdout(share: float, seed: int, data: Dataset, split: int) -> list[Fold]:
    """That share of each class's samples or groups, and at least one."""
    rng, units = np.random.default_rng([seed, split]), data.units
    unit_classes = np.zeros(units.max() + 1, int)
    np.maximum.at(unit_classes, units, data.outcome.strata)
    held_out = np.zeros(len(unit_classes), bool)
    for label in np.unique(unit_classes):
        members = rng.permutation(np.flatnonzero(unit_classes == label))
        count = min(round(share * len(members)), len(members) - 1)
        held_out[_spread_over_batches(members, max(count, 1), data)] = True
    return [Fold(str(split + 1), "1", held_out[units])]


def _spread_over_batches(units: Ints, count: int, data: Dataset) -> Ints:
    """So many of these shuffled units."""
    if (batches := data.batch_codes) is None:
        return units[:count]
    unit_batches = batches[np.unique(data.units, return_index=True)[1]]
    by_batch = units[np.argsort(unit_batches[units], kind="stable")]
    evenly_spaced: Ints = ((np.arange(count) + 1 / 2) * len(units) / count).astype(int)
    return by_batch[evenly_spaced]


def _fixed(by_split: list[list[Fold]], data: Dataset, split: int) -> list[Fold]:
    return by_split[split]


def _refuse_small_classes(data: Dataset, fewest: int) -> None:
    outcome = data.outcome
    if small := [
        name for name, size in zip(outcome.class_names, outcome.strata_sizes) if size < fewest
    ]:
        raise DataError(
            f"{data.name}: the label column {outcome.column!r} has a class too small to split, "
            f"with fewer than {fewest} samples: {some(small)}. "
            f"Leave it out with {option('classes')}, or use fewer {option('folds')}."
        )


def _folds_by(column: str, data: Dataset) -> list[Fold]:
    """One test fold for each value of the column."""
    cells = np.array(data.annotation(column), object)
    where = f"{data.name}: {option('fold_by', column)}"
    if (cells == "").any():
        empty = some(data.samples.subset(cells == "").ids)
        raise DataError(f"{where} is empty for {empty}. Give every sample a fold.")
    values = sorted(set(cells), key=lambda cell: (len(cell), cell))  # so 10 follows 9
    if len(values) < 2:
        raise DataError(f"{where} has only one value, so nothing is left to train on.")
    folds = [Fold(column, value, cells == value) for value in values]
    if (groups := data.design.groups) is None or groups.named_by_user is None:
        return folds
    for fold in folds:
        left_behind = np.isin(groups.named_by_user, groups.named_by_user[fold.test]) & ~fold.test
        if left_behind.any():
            name = data.annotation(groups.columns[0])[left_behind.argmax()]
            raise DataError(
                f"{where} splits the group {name!r} of {groups.columns[0]!r}, which would leak. "
                f"Keep each group in one fold, or use {option('group', 'none')} if the samples "
                "are independent."
            )
    return folds
