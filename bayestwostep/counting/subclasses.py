"""Strata that balance several factors at once, without crossing them."""

import heapq
from collections.abc import Sequence

import numpy as np

from bayestwostep.arrays import Floats, Ints

_DECIMALS = 9  # so that rounding error parts no equal values


def additive_fit(responses: Floats, factors: Sequence[Ints], cells: Ints) -> tuple[Floats, int]:
    """The least-squares fit of response = factor + factor + ..., and its number of parameters.

    Responses and fit are (responses, samples). `cells` numbers the factors' combinations from 0.
    """
    _, firsts, sizes = np.unique(cells, return_index=True, return_counts=True)
    terms = np.hstack([np.equal.outer(own[firsts], np.arange(own.max() + 1)) for own in factors])
    sums = np.stack([np.bincount(cells, response) for response in responses], axis=1)
    roots = np.sqrt(sizes)[:, None]
    effects, _, rank, _ = np.linalg.lstsq(terms * roots, sums / roots, rcond=None)
    return (terms @ effects).round(_DECIMALS)[cells].T, int(rank)


def subclasses(scores: Floats, most: int) -> Ints:
    """Up to so many strata of like scores, (scores, samples). Equal scores share a stratum.

    The stratum with the greatest sum of squares is cut at its mean, again and again.
    """

    def entry(members: Ints) -> tuple[float, int, int, Ints]:
        squares = (scores[:, members].var(axis=1) * len(members)).round(_DECIMALS)
        return -float(squares.max()), int(members[0]), int(squares.argmax()), members

    heap = [entry(np.arange(scores.shape[1]))]
    while len(heap) < most and heap[0][0] < 0:
        _, _, widest, members = heapq.heappop(heap)
        is_high = scores[widest, members] > scores[widest, members].mean()
        heapq.heappush(heap, entry(members[is_high]))
        heapq.heappush(heap, entry(members[~is_high]))
    codes = np.empty(scores.shape[1], int)
    for code, (*_, members) in enumerate(heap):
        codes[members] = code
    return codes
