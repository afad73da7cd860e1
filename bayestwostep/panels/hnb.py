"""Hidden Naive Bayes (Jiang, Zhang and Cai 2009), for every prefix of an order of features.

Each feature i has one hidden parent, a mixture of the others:
P(a_i | parent, c) = sum_j W_ij P(a_i | a_j, c), with W_ij in proportion to I(A_i; A_j | C).

`evidence` is (features, levels, samples): how much each cell counts towards each level.
It is zero throughout for a missing cell.
"""

from dataclasses import dataclass

import numpy as np

from bayestwostep.arrays import Bools, Codes, Floats, Ints, Numbers
from bayestwostep.counting.bins import cell_keys
from bayestwostep.counting.information import n_log_n
from bayestwostep.data.matrix import spans_of
from bayestwostep.data.outcome import Classes
from bayestwostep.errors import DataError, option

MOST_PAIR_CELLS = 100_000_000  # 0.8 GB a copy
_INFORMATION_TOLERANCE = 1e-10  # less is rounding error
_ORPHAN_WEIGHT = 2.0**-80  # invisible beside any weight above that tolerance, and exact
_BLOCK_CELLS = 1 << 19
_FEW_LEVELS = 3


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


def evidence_of(codes: Codes, memberships: Floats) -> Floats:
    """Look up each cell's bin in `memberships`, (features, bins, levels)."""
    features, bins, levels = memberships.shape
    padded = np.concatenate([memberships, np.zeros((features, 1, levels))], axis=1)
    cells = padded.reshape(-1, levels).take(cell_keys(codes, bins), axis=0)
    return np.ascontiguousarray(cells.transpose(0, 2, 1))


def present_in(evidence: Floats) -> Bools:
    return np.asarray(evidence.any(axis=1))


def count(evidence: Floats, outcome: Classes, hidden: bool) -> Counts:
    features, levels, _ = evidence.shape
    classes = outcome.count
    if hidden and classes * (features * levels) ** 2 > MOST_PAIR_CELLS:
        raise DataError(
            f"{features} candidates with up to {levels} bins and {classes} classes need too large "
            f"a table of pairs. Use a smaller {option('top')} or {option('bins')}, "
            f"or {option('classifier', 'nb')}."
        )
    flat = evidence.reshape(features * levels, -1)
    by_class = [flat.compress(members, axis=1) for members in outcome.indicators]
    single = np.stack([part.sum(axis=1) for part in by_class]).reshape(classes, features, levels)
    if not hidden:
        return Counts(outcome.sizes.astype(float), single, None)
    pairs = np.empty((classes, len(flat), len(flat)))
    for part, out in zip(by_class, pairs):
        np.matmul(part, part.T.copy(), out=out)  # the copy avoids numpy's slow mirroring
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


def _mixtures(pairs: Floats, weights: Floats, evidence: Floats) -> Floats:
    """Weight x table x evidence, summed over j and both features' levels in the cheaper order."""
    classes, features, levels = pairs.shape[:3]
    flat = evidence.reshape(features * levels, -1)
    pairs = pairs.reshape(classes, features, levels, -1)
    if levels <= _FEW_LEVELS:
        weighted = pairs * weights.repeat(levels, 2)[:, None, :, None]
        given = weighted.reshape(-1, len(flat)) @ flat
        given = given.reshape(len(weights), classes, *evidence.shape)
        mixtures: Floats = np.einsum("zcils,ils->zcis", given, evidence)
        return mixtures
    mixtures = np.empty((len(weights), classes, features, flat.shape[1]), flat.dtype)
    for block in spans_of(flat.shape[1], max(4, _BLOCK_CELLS // (classes * features * len(flat)))):
        part = evidence[:, :, block]
        given = (part.swapaxes(1, 2) @ pairs).reshape(classes, features, -1, features, levels)
        terms = np.einsum("cisjl,sjl->cijs", given, np.ascontiguousarray(part.transpose(2, 0, 1)))
        mixtures[..., block] = (weights.swapaxes(0, 1) @ terms).transpose(2, 0, 1, 3)
    return mixtures
