"""Hidden Naive Bayes (Jiang, Zhang and Cai 2009), for every prefix of an order of features.

Each feature i has one hidden parent, a mixture of the others:
P(a_i | parent, c) = sum_j W_ij P(a_i | a_j, c), with W_ij in proportion to I(A_i; A_j | C).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayestwostep.arrays import MISSING, Codes, Floats, Ints, Numbers, spans_of
from bayestwostep.counting.bins import class_counts
from bayestwostep.counting.information import n_log_n
from bayestwostep.data.outcomes.classes import Classes
from bayestwostep.errors import DataError, option

MOST_PAIR_CELLS = 100_000_000  # 0.8 GB a copy
_INFORMATION_TOLERANCE = 1e-10  # less is rounding error
_ORPHAN_WEIGHT = 2.0**-80  # invisible beside any weight above that tolerance, and exact
_COUNTED_CELLS = 1 << 22  # at a time, so that single precision counts exactly


@dataclass(frozen=True, eq=False)
class Counts:
    classes: Floats  # N(c): (classes,)
    single: Floats  # N(a_i, c): (classes, features, levels)
    pairs: Floats | None  # N(a_i, a_j, c): (classes, features, levels, features, levels); not NB


@dataclass(frozen=True, eq=False)
class Parents:
    probabilities: Floats  # P(a_i | a_j, c), shaped like Counts.pairs
    information: Floats  # I(A_i; A_j | C): (features, features), with a zero diagonal


@dataclass(frozen=True, eq=False)
class Tables:
    single: Floats  # P(a_i | c): (classes, features, levels)
    parents: Parents | None  # None for Naive Bayes

    @cached_property
    def alone(self) -> Floats:
        """P(a_i | c): (cells, classes), where a cell is a feature's level."""
        return np.stack([of_class.ravel() for of_class in self.single], axis=1)

    @cached_property
    def parent_terms(self) -> Floats:
        """I_ij P(a_i | a_j, c): (cells of i x cells of j, classes)."""
        assert self.parents is not None
        _, features, levels = self.single.shape
        information = self.parents.information.repeat(levels, axis=1)[:, None]
        by_class = self.parents.probabilities.reshape(-1, features, levels, features * levels)
        return np.stack([(of_class * information).ravel() for of_class in by_class], axis=1)


def smoothed(count: Numbers, total: Numbers, prior: Floats | float, strength: float = 1) -> Floats:
    """The m-estimate of a probability: (count + m prior) / (total + m), where m is `strength`."""
    probability: Floats = count + strength * prior
    probability /= total + strength
    return probability


def information_from_sums(
    joint: Floats, first: Floats, second: Floats, classes: Floats, samples: Floats | float
) -> Floats:
    """I(A; B | C), from the sums of n ln n over the tables ABC, AC, BC and C."""
    information: Floats = (joint - first - second + classes) / np.maximum(samples, 1)
    information[information < _INFORMATION_TOLERANCE] = 0
    return information


def log_factor(mixture: Floats, alone: Floats, total_weight: Floats | None = None) -> Floats:
    """ln P(a_i | parent, c), in place of `mixture`, which is sum_j I_ij P(a_i | a_j, c).

    For a feature with no parent, the trace of P(a_i | c) that is added here is all that remains.
    `total_weight`, sum_j I_ij, is the same for every class, so a call does not need it.
    """
    mixture += _ORPHAN_WEIGHT * alone
    if total_weight is not None:
        mixture /= total_weight + _ORPHAN_WEIGHT
    return np.log(mixture, out=mixture)


def one_hot(codes: Codes, levels: int, precision: type[np.floating] = np.float64) -> Floats:
    """(features, levels, samples), which is zero throughout for a missing cell."""
    indicators: Floats = (codes[:, None] == np.arange(levels, dtype=np.uint8)[:, None]).astype(
        precision
    )
    return indicators


def count(codes: Codes, levels: int, outcome: Classes, hidden: bool) -> Counts:
    features, classes = len(codes), outcome.count
    if hidden and classes * (features * levels) ** 2 > MOST_PAIR_CELLS:
        raise DataError(
            f"{features} candidates with up to {levels} bins and {classes} classes need too large "
            f"a table of pairs. Use a smaller {option('top')} or {option('bins')}, "
            f"or {option('classifier', 'nb')}."
        )
    single = class_counts(codes, levels, outcome.labels, classes).transpose(2, 0, 1)
    if not hidden:
        return Counts(outcome.strata_sizes.astype(float), single, None)
    cells = features * levels
    pairs = np.zeros((classes, cells, cells))
    for members, of_class in zip(outcome.strata_members, pairs):
        own = codes.compress(members, axis=1)
        for block in spans_of(own.shape[1], _COUNTED_CELLS // cells):
            flat = one_hot(own[:, block], levels, np.float32).reshape(cells, -1)
            # Numpy works out half of A A', and mirrors that slowly: good only for many samples.
            of_class += flat @ (flat.T if flat.shape[1] > cells else flat.T.copy())
    shape = classes, features, levels, features, levels
    return Counts(outcome.strata_sizes.astype(float), single, pairs.reshape(shape))


def conditional_information(pairs: Numbers) -> Floats:
    """I(A_i; A_j | C) from unsmoothed counts, over the samples that have both features."""
    parent_counts = pairs.sum(axis=2)  # N(a_j, c): (classes, i, j, levels)
    class_counts = np.einsum("cijl->cij", parent_counts)
    parent_sums = np.einsum("cijl->ij", n_log_n(parent_counts))
    joint_sums = np.einsum("ijl->ij", n_log_n(pairs).sum(axis=0).sum(axis=1))
    class_sums = n_log_n(class_counts).sum(axis=0)
    information = information_from_sums(
        joint_sums, parent_sums, parent_sums.T, class_sums, class_counts.sum(axis=0)
    )
    np.fill_diagonal(information, 0)
    return information


def log_factors(tables: Tables, codes: Codes, sizes: Ints) -> Floats:
    """ln P(a_i | parent, c) of each panel's features in turn: (sum of sizes, samples, classes).

    The parents are the panel's other features that the sample has. A missing cell gets 0.
    """
    present = codes != MISSING
    cells = np.arange(len(codes))[:, None] * tables.single.shape[2] + codes * present
    is_inside = np.arange(len(codes)) < sizes[:, None]  # (panels, features)
    panels, features = is_inside.nonzero()
    alone = tables.alone.take(cells[features], axis=0)
    if tables.parents is None:
        factors: Floats = np.log(alone)
    else:
        terms = tables.parent_terms.take(cells * len(tables.alone) + cells[:, None], axis=0)
        if not present.all():
            terms *= present[:, None, :, None]
        mixtures = (is_inside @ terms.reshape(len(codes), -1)).reshape(-1, *terms.shape[1:])
        weights = tables.parents.information[features] * is_inside[panels]
        factors = log_factor(mixtures[panels, features], alone, (weights @ present)[:, :, None])
    if not present.all():
        factors *= present[features, :, None]
    return factors
