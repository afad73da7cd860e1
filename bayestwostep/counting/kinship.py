"""Pairs of close relatives, by the KING-robust kinship of Manichaikul et al. (2010).

    kinship = (N(both heterozygous) - 2 N(opposite homozygotes)) / (N(Aa in one) + N(Aa in other))

It is 0 for strangers of one population and negative between populations, whatever their allele
frequencies, so that shared ancestry makes no relatives.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints, Numbers, spans_of
from bayestwostep.counting.scales import NORMAL_MAD

SECOND_DEGREE = 2**-3.5  # KING's limit between half-sibs, at 1/8, and cousins, at 1/16
_ERROR_RATE = 0.01  # that a table of strangers has a pair so alike by chance
_BLOCK_PAIRS, _BLOCK_SITES = 1 << 20, 2000
_FEW_GAPS = 0.02  # of the calls; so few are quicker to subtract than to multiply out


class _Calls(NamedTuple):
    """Each is (sites, samples)."""

    is_called: Bools
    is_heterozygous: Bools
    centred: Ints  # -1 for aa, 1 for AA, and otherwise 0

    @staticmethod
    def of(genotypes: Numbers) -> "_Calls":
        none, one, two = (np.ascontiguousarray(copies == genotypes.T) for copies in range(3))
        return _Calls(none | one | two, one, two.view(np.int8) - none.view(np.int8))

    def called_among(self, flags: Bools) -> Floats:
        """How many of each other sample's flagged sites each of these has: (these, others)."""
        if self.is_called.all():
            return np.asarray(flags.sum(axis=0, dtype=np.float32))[None]  # one row stands for all
        if np.count_nonzero(self.is_called) < (1 - _FEW_GAPS) * self.is_called.size:
            return _products(self.is_called, flags)
        counts = np.tile(flags.sum(axis=0, dtype=np.float32), (self.is_called.shape[1], 1))
        (with_gaps,) = np.nonzero(~self.is_called.all(axis=0))
        for sample, is_called in zip(with_gaps.tolist(), self.is_called.T[with_gaps]):
            at_gaps = flags.view(np.uint8).take(np.flatnonzero(~is_called), axis=0)
            counts[sample] -= at_gaps.sum(axis=0, dtype=np.min_scalar_type(len(at_gaps)))
        return counts


def _products(first: Ints | Bools, second: Ints | Bools) -> Floats:
    """first' second. That of an array with itself takes half the work."""
    products = np.zeros((first.shape[1], second.shape[1]), np.float32)
    for sites in spans_of(len(first), _BLOCK_SITES):
        ours = first[sites].astype(np.float32)
        products += ours.T @ (ours if second is first else second[sites].astype(np.float32))
    return products


def kinship(first: Numbers, second: Numbers) -> tuple[Floats, Floats]:
    """Of genotypes (samples, sites), 0 to 2 or missing: kinship and its z-score, (first, second).

    In strangers, a site is twice as often Aa in both as AA in one and aa in the other, which
    gives the numerator a variance of twice the number of such sites.

    Among the sites that both have, N(AA or aa in both) = N - N(Aa in one) - N(Aa in other) +
    N(both Aa), and the product of the genotypes less 1 is that less 2 N(opposite).
    """
    ours = _Calls.of(first)
    theirs = ours if second is first else _Calls.of(second)
    both = _products(ours.is_heterozygous, theirs.is_heterozygous)
    of_theirs = ours.called_among(theirs.is_heterozygous)
    of_ours = of_theirs if theirs is ours else theirs.called_among(ours.is_heterozygous)
    heterozygous = of_theirs + of_ours.T
    homozygous = ours.called_among(theirs.is_called) - heterozygous + both
    opposite = (homozygous - _products(ours.centred, theirs.centred)) / 2
    excess = both - 2 * opposite
    errors = np.sqrt(2 * np.maximum(both + opposite, 1))
    return excess / np.maximum(heterozygous, 1), excess / errors


def related_pairs(genotypes: Numbers) -> Ints:
    """Those of the second degree or closer, and beyond chance among all the pairs: (2, pairs).

    Linked sites widen the z-scores of strangers, so the limit widens with their median, as in
    genomic control. Only positive ones count, since the rest may be of different populations.
    """
    samples = len(genotypes)
    limit = -NormalDist().inv_cdf(_ERROR_RATE / max(samples * (samples - 1) / 2, 1))
    pairs, scores, positive = [], [], []
    for span in spans_of(samples, max(_BLOCK_PAIRS // samples, 1)):
        block = genotypes[span]
        coefficients, z = kinship(block, block if span.stop == samples else genotypes[span.start :])
        z[:, : len(block)] = np.triu(z[:, : len(block)], 1)  # each pair once
        close = np.flatnonzero((coefficients > SECOND_DEGREE) & (z > limit))
        pairs.append(span.start + np.array(np.divmod(close, z.shape[1])))
        scores.append(z.take(close))
        positive.append(z.take(np.flatnonzero(z > 0)))  # several times as quick as a mask
    if not len(found := np.concatenate(scores)):
        return np.zeros((2, 0), int)
    inflation = np.median(np.concatenate(positive)) / NORMAL_MAD
    return np.hstack(pairs)[:, found > limit * inflation]
