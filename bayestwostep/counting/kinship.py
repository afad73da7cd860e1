"""Pairs of close relatives, by the KING-robust kinship of Manichaikul et al. (2010).

    kinship = (N(both heterozygous) - 2 N(opposite homozygotes)) / (N(Aa in one) + N(Aa in other))

It is 0 for strangers of one population and negative between populations, whatever their allele
frequencies, so that shared ancestry makes no relatives.
"""

from statistics import NormalDist

import numpy as np

from bayestwostep.arrays import Floats, Ints, spans_of

SECOND_DEGREE = 2**-3.5  # KING's limit between half-sibs, at 1/8, and cousins, at 1/16
_ERROR_RATE = 0.01  # that a table of strangers has a pair so alike by chance
_BLOCK_PAIRS = 1 << 20
_MEDIAN_POSITIVE = NormalDist().inv_cdf(3 / 4)  # of a standard normal


def kinship(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """Of genotypes (samples, sites), 0 to 2 or NaN: the kinship and its z-score, (first, second).

    In strangers, a site is twice as often Aa in both as AA in one and aa in the other, which
    gives the numerator a variance of twice the number of such sites.
    """
    ours, theirs = (
        [(own == copies).astype(np.float32) for copies in range(3)] for own in (first, second)
    )
    both, opposite = ours[1] @ theirs[1].T, ours[0] @ theirs[2].T + ours[2] @ theirs[0].T
    if np.isnan(first).any() or np.isnan(second).any():
        heterozygous = ours[1] @ (theirs[0] + theirs[2]).T + (ours[0] + ours[2]) @ theirs[1].T
        heterozygous += 2 * both
    else:
        heterozygous = np.add.outer(ours[1].sum(axis=1), theirs[1].sum(axis=1))
    excess = both - 2 * opposite
    errors = np.sqrt(2 * np.maximum(both + opposite, 1))
    return excess / np.maximum(heterozygous, 1), excess / errors


def related_pairs(genotypes: Floats) -> Ints:
    """Those of the second degree or closer, and beyond chance among all the pairs: (2, pairs).

    Linked sites widen the z-scores of strangers, so the limit widens with their median, as in
    genomic control. Only positive ones count, since the rest may be of different populations.
    """
    samples = len(genotypes)
    limit = -NormalDist().inv_cdf(_ERROR_RATE / max(samples * (samples - 1) / 2, 1))
    pairs, scores, positive = [], [], []
    for span in spans_of(samples, max(_BLOCK_PAIRS // samples, 1)):
        later = kinship(genotypes[span], genotypes[span.start :])
        coefficients, z = (np.triu(own, 1) for own in later)
        are_close = (coefficients > SECOND_DEGREE) & (z > limit)
        pairs.append(span.start + np.argwhere(are_close).T)
        scores.append(z[are_close])
        positive.append(z[z > 0])
    if not len(found := np.concatenate(scores)):
        return np.zeros((2, 0), int)
    inflation = np.median(np.concatenate(positive)) / _MEDIAN_POSITIVE
    return np.hstack(pairs)[:, found > limit * inflation]
