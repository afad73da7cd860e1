"""Comparing classes within strata, such as batches.

`labels` and `strata` are (samples,). Strata of None are a single one.
"""

from itertools import pairwise

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints

_FEW_STRATA = 40  # for which matrix products are faster than sorting
_NO_INFORMATION = 1e-9  # relative to the best compared pair of classes: only rounding error


def cross_table(labels: Ints, strata: Ints, classes: int = 0) -> Ints:
    """Samples by (stratum, class)."""
    classes = max(classes, int(labels.max()) + 1)
    cells = np.bincount(strata * classes + labels, minlength=(strata.max() + 1) * classes)
    return cells.reshape(-1, classes)


def members_of(strata: Ints | None, samples: int) -> list[Ints]:
    """The samples of each stratum that has any."""
    if strata is None:
        return [np.arange(samples)]
    order = np.argsort(strata, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(strata[order])) + 1)


def class_spans(labels: Ints, classes: int) -> list[slice]:
    """The samples of each class, from labels that are sorted."""
    edges = np.searchsorted(labels, np.arange(classes + 1)).tolist()
    return [slice(start, stop) for start, stop in pairwise(edges)]


def level_tops(values: Floats, count: int) -> Floats:
    """What divides a quantity into so many strata of equal size. Tied values share one."""
    return np.sort(values)[len(values) * np.arange(1, count) // count - 1]


def is_mixed(labels: Ints, strata: Ints) -> Bools:
    """Whether each sample's stratum has another class to compare it with."""
    mixed: Bools = np.count_nonzero(cross_table(labels, strata), axis=1) > 1
    return mixed[strata]


def unlinked_classes(labels: Ints, strata: Ints) -> Ints:
    """The classes that no chain of shared strata links with the best linked class."""
    occurs = cross_table(labels, strata) > 0
    linked = occurs.T @ occurs
    for _ in range(len(linked).bit_length()):  # each squaring doubles the length of the chains
        linked = linked @ linked
    return np.flatnonzero(occurs.any(axis=0) & ~linked[linked.sum(axis=1).argmax()])


def balancing_weights(labels: Ints, strata: Ints | None) -> Floats:
    """Weights under which the classes of a stratum weigh alike, so that it tells nothing of them.

    A class in a stratum weighs the harmonic mean of that stratum's class sizes, which for two
    classes is Mantel and Haenszel's weight. A stratum of one class weighs nothing. Each class is
    then scaled back to its own size. If a class cannot be compared at all, every weight is 1.
    """
    if strata is None:
        return np.ones(len(labels))
    table = cross_table(labels, strata)
    present = np.count_nonzero(table, axis=1)
    inverses = np.divide(1, table, out=np.zeros(table.shape), where=table > 0)
    harmonic = np.divide(present, inverses.sum(axis=1), out=np.zeros(len(table)), where=present > 1)
    weights = harmonic[strata] * inverses[strata, labels]
    class_totals = np.bincount(labels, weights)[labels]
    if not class_totals.all():
        return np.ones(len(labels))
    scaled: Floats = weights * np.bincount(labels)[labels] / class_totals
    return scaled


def chance_accuracy(labels: Ints, strata: Ints | None) -> float:
    """The best balanced accuracy, under those weights, of a call from the stratum alone.

    That is 1 / K, unless some strata lack some of three or more classes.
    """
    sizes = np.bincount(labels)
    if strata is None:
        return 1 / int(np.count_nonzero(sizes))
    shares = np.zeros((strata.max() + 1, len(sizes)))
    np.add.at(shares, (strata, labels), balancing_weights(labels, strata) / sizes[labels])
    return float(shares.max(axis=1).sum() / np.count_nonzero(sizes))


def class_precision(table: Ints) -> Floats:
    """The pseudo-inverse of Y Y', for class indicators Y that are centred within the strata."""
    sizes = np.maximum(table.sum(axis=1, keepdims=True), 1)
    products = np.diag(table.sum(axis=0)) - table.T @ (table / sizes)
    if products.max() < _NO_INFORMATION:
        return np.zeros(products.shape)
    return np.linalg.pinv(products, _NO_INFORMATION, hermitian=True)


def class_averaging(labels: Ints, classes: int, strata: Ints | None) -> Floats:
    """A, (classes, samples), such that A x is each class's mean of x.

    With strata it is the least-squares fit of x = class + stratum, at the average stratum.
    """
    indicators = labels == np.arange(classes)[:, None]
    sizes = indicators.sum(axis=1)
    if strata is None:
        plain: Floats = indicators / sizes[:, None]
        return plain
    table = cross_table(labels, strata, classes)
    stratum_shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
    effects = class_precision(table) @ (indicators - stratum_shares[strata].T)
    adjusted: Floats = (1 - sizes @ effects) / len(labels) + effects
    return adjusted


def centred_within(cells: Floats, strata: Ints) -> Floats:
    """Each row less its mean in each stratum: (rows, samples)."""
    if strata.max() < _FEW_STRATA:
        indicators = np.equal.outer(np.arange(strata.max() + 1), strata).astype(cells.dtype)
        by_stratum = cells @ indicators.T / np.maximum(indicators.sum(axis=1), 1)
        return np.asarray(cells - by_stratum @ indicators)
    order = np.argsort(strata, kind="stable")
    _, starts, numbers, sizes = np.unique(strata[order], True, True, True)
    means = np.add.reduceat(cells[:, order], starts, axis=1) / sizes.astype(cells.dtype)
    centred: Floats = cells - means.take(numbers[np.argsort(order)], axis=1)
    return centred


def matched(labels: Ints, strata: Ints | None, among: Bools) -> Bools:
    """As many of these samples as leave every stratum the same mix of classes.

    It serves whatever counts samples and cannot weigh them. If no stratum has every class, all
    the samples are kept.
    """
    if strata is None:
        return among
    samples = np.flatnonzero(among)
    table = cross_table(labels[samples], strata[samples], int(labels.max()) + 1)
    shares = table.sum(axis=0) / len(samples)
    stratum_sizes = (table[:, shares > 0] / shares[shares > 0]).min(axis=1, keepdims=True)
    quotas = np.ceil((stratum_sizes * shares).round(9)).ravel()
    if not quotas.any():
        return among
    cells = strata[samples] * len(shares) + labels[samples]
    order = np.argsort(cells, kind="stable")
    places = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    kept = np.zeros(len(labels), bool)
    kept[samples[order]] = places < quotas[cells[order]]
    return kept


def shuffled_within(values: Ints, strata: Ints | None, rng: np.random.Generator) -> Ints:
    if strata is None:
        return rng.permutation(values)
    in_order = np.argsort(strata, kind="stable")
    at_random = np.lexsort((rng.random(len(values)), strata))
    result = np.empty_like(values)
    result[in_order] = values[at_random]
    return result
