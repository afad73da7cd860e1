"""Hidden Naive Bayes (Jiang, Zhang and Cai 2009), for every prefix of an order of features.

Each feature i has one hidden parent, a mixture of the others:
P(a_i | parent, c) = sum_j W_ij P(a_i | a_j, c), with W_ij in proportion to I(A_i; A_j | C).

`evidence` is (features, levels, samples): how much each cell counts towards each level.
It is zero throughout for a missing cell.
"""

from dataclasses import dataclass

import numpy as np

from bayestwostep.arrays import Bools, Codes, Floats, Ints, Numbers
from bayestwostep.counting.bins import class_counts
from bayestwostep.counting.information import n_log_n
from bayestwostep.data.matrix import spans_of
from bayestwostep.data.outcome import Classes
from bayestwostep.errors import DataError, option

MOST_PAIR_CELLS = 100_000_000  # 0.8 GB a copy
_INFORMATION_TOLERANCE = 1e-10  # less is rounding error
_ORPHAN_WEIGHT = 2.0**-80  # invisible beside any weight above that tolerance, and exact
_COUNTED_CELLS = 1 << 22  # at a time, so that single precision counts exactly
_MIXED_CELLS = 1 << 19  # at a time, which stay in the processor's cache
_FEW_LEVELS = 3  # up to here, it is quicker to weight the tables than the samples' terms


@dataclass(frozen=True)
class Counts:
    classes: Floats  # N(c): (classes,)
    single: Floats  # N(a_i, c): (classes, features, levels)
    pairs: Floats | None  # N(a_i, a_j, c): (classes, features, levels, features, levels); not NB


@dataclass(frozen=True)
class Parents:
    probabilities: Floats  # P(a_i | a_j, c), shaped like Counts.pairs
    information: Floats  # I(A_i; A_j | C): (features, features), with a zero diagonal


@dataclass(frozen=True)
class Tables:
    single: Floats  # P(a_i | c): (classes, features, levels)
    parents: Parents | None  # None for Naive Bayes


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
    """The evidence of plain codes."""
    evidence: Floats = (codes[:, None] == np.arange(levels, dtype=np.uint8)[:, None]).astype(
        precision
    )
    return evidence


def present_in(evidence: Floats) -> Bools:
    return np.asarray(evidence.any(axis=1))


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
        return Counts(outcome.sizes.astype(float), single, None)
    cells = features * levels
    pairs = np.zeros((classes, cells, cells))
    for members, of_class in zip(outcome.indicators, pairs):
        own = codes.compress(members, axis=1)
        for block in spans_of(own.shape[1], _COUNTED_CELLS // cells):
            flat = one_hot(own[:, block], levels, np.float32).reshape(cells, -1)
            of_class += flat @ flat.T.copy()  # the copy avoids numpy's slow mirroring
    shape = classes, features, levels, features, levels
    return Counts(outcome.sizes.astype(float), single, pairs.reshape(shape))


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


def log_factors(tables: Tables, evidence: Floats, sizes: Ints) -> Floats:
    """ln P(a_i | parent, c): (sizes, classes, features, samples).

    In a panel of each size, the parents are its other features that the sample has. A feature that
    is missing, or outside the panel, gets 0. Features past the largest size are left out.
    """
    largest, precision = int(sizes[-1]), evidence.dtype
    evidence = evidence[:largest]
    present = present_in(evidence)
    inside = np.arange(largest) < sizes[:, None]  # (sizes, features)
    alone = np.einsum("cil,ils->cis", tables.single[:, :largest].astype(precision), evidence)
    alone += ~present  # any factor will do that has a logarithm
    if (parents := tables.parents) is None:
        factors = np.repeat(np.log(alone)[None], len(sizes), axis=0)
    else:
        weights = parents.information[:largest, :largest] * inside[:, None]  # (sizes, i, j)
        given = parents.probabilities[:, :largest, :, :largest].astype(precision, copy=False)
        weights = weights.astype(precision)
        total_weights = (weights @ present.astype(precision))[:, None]
        factors = log_factor(_mixtures(given, weights, evidence), alone, total_weights)
    factors *= (inside[:, :, None] & present)[:, None]
    return factors


def _mixtures(given: Floats, weights: Floats, evidence: Floats) -> Floats:
    """sum_j weight_ij P(a_i | a_j, c) for each size's weights: (sizes, classes, i, samples)."""
    classes, features, levels = given.shape[:3]
    given = given.reshape(classes, features, levels, features * levels)
    if levels <= _FEW_LEVELS:
        return _by_weighted_tables(given, weights, evidence)
    samples = evidence.shape[2]
    mixtures = np.empty((len(weights), classes, features, samples), evidence.dtype)
    block_samples = max(4, _MIXED_CELLS // (classes * features * features * levels))
    for block in spans_of(samples, block_samples):
        terms = _parent_terms(given, evidence[:, :, block])
        mixtures[..., block] = (weights.swapaxes(0, 1) @ terms).transpose(2, 0, 1, 3)
    return mixtures


def _by_weighted_tables(given: Floats, weights: Floats, evidence: Floats) -> Floats:
    features, levels, samples = evidence.shape
    weighted = given * weights.repeat(levels, axis=2)[:, None, :, None]
    of_each_level = weighted.reshape(-1, features * levels) @ evidence.reshape(-1, samples)
    of_each_level = of_each_level.reshape(len(weights), len(given), *evidence.shape)
    mixtures: Floats = np.einsum("zcils,ils->zcis", of_each_level, evidence)
    return mixtures


def _parent_terms(given: Floats, evidence: Floats) -> Floats:
    """P(a_i | a_j, c) at each sample's own levels: (classes, i, j, samples)."""
    features, levels, samples = evidence.shape
    at_own_level = evidence.swapaxes(1, 2) @ given
    at_own_level = at_own_level.reshape(len(given), features, samples, features, levels)
    by_sample = np.ascontiguousarray(evidence.transpose(2, 0, 1))
    terms: Floats = np.einsum("cisjl,sjl->cijs", at_own_level, by_sample)
    return terms
