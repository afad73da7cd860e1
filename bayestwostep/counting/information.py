"""Information measures on count tables, in nats."""

import numpy as np

from bayestwostep.arrays import Floats, Numbers

_TINY = 1e-30  # stands in for zero under a logarithm or a division


def n_log_n(counts: Numbers) -> Floats:
    """n ln n for each cell, with 0 ln 0 = 0."""
    if counts.dtype.kind == "i":
        most = int(counts.max(initial=0))
        if most < counts.size // 4:  # values repeat, and a lookup is quicker than a logarithm
            return n_log_n(np.arange(most + 1.0)).take(counts.astype(np.intp, copy=False))
    result: Floats = np.log(np.maximum(counts, _TINY))
    result *= counts
    return result


def entropy(counts: Numbers, axis: int | tuple[int, ...] = -1) -> Floats:
    """H = -sum p ln p over `axis`. An empty table has none."""
    total = counts.sum(axis)
    result: Floats = (n_log_n(total) - n_log_n(counts).sum(axis)) / np.maximum(total, _TINY)
    return result


def mutual_information(counts: Numbers, axes: tuple[int, int] = (-2, -1)) -> Floats:
    """I(X; Y) = sum p(x, y) ln p(x, y) / p(x) p(y), where `axes` index X and Y."""
    first, second = (counts.sum(axis, keepdims=True) for axis in axes)
    total = first.sum(axes)
    gain = n_log_n(counts).sum(axes) - n_log_n(first).sum(axes) - n_log_n(second).sum(axes)
    result: Floats = np.maximum(gain + n_log_n(total), 0) / np.maximum(total, _TINY)
    return result
