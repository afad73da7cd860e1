"""Stratified folds that never split a group."""

import numpy as np

from bayestwostep.arrays import Bools, Ints
from bayestwostep.data.dataset import Dataset

_TIE = 1e-9  # shares that differ by less are equal


def stratified_folds(data: Dataset, folds: int, rng: np.random.Generator) -> Ints:
    """The fold of each sample. Classes are spread as evenly as the groups allow.

    Without groups, so are the batches of each class.
    """
    labels = data.outcome.labels
    if data.design.groups is not None:
        return _fold_of_each_group(labels, data.units, folds, rng)[data.units]
    shuffled = rng.permutation(len(labels))
    if (batches := data.strata) is not None:
        shuffled = shuffled[np.argsort(batches[shuffled], kind="stable")]
    class_by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    fold_of = np.empty(len(labels), int)
    fold_of[class_by_class] = np.arange(len(labels)) % folds
    return fold_of


def _fold_of_each_group(labels: Ints, groups: Ints, folds: int, rng: np.random.Generator) -> Ints:
    """Largest first, each group joins the fold that has least of its classes so far."""
    class_shares = np.zeros((groups.max() + 1, labels.max() + 1))
    np.add.at(class_shares, (groups, labels), 1 / np.bincount(labels)[labels])
    shuffled = rng.permutation(len(class_shares))
    sizes = class_shares[shuffled].sum(axis=1).round(9)
    fold_shares = np.zeros((folds, class_shares.shape[1]))
    fold_of = np.empty(len(class_shares), int)
    for group in shuffled[np.argsort(-sizes, kind="stable")]:
        overlap = fold_shares @ class_shares[group]
        fold_of[group] = (overlap + _TIE * fold_shares.sum(axis=1)).argmin()  # ties to the smallest
        fold_shares[fold_of[group]] += class_shares[group]
    return fold_of


def inner_trainings(data: Dataset, folds: int) -> Bools:
    """The training samples of each inner fold that has every class: (folds, samples).

    The seed is fixed, so that a panel depends on its data and options alone.
    """
    fold_of = stratified_folds(data, folds, np.random.default_rng(0))
    trainings: Bools = fold_of != np.unique(fold_of)[:, None]
    has_class = trainings @ data.outcome.indicators.T
    return trainings[np.flatnonzero(has_class.all(axis=1))]
