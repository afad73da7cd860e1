"""Weighted sums over the samples, which most of a panel's arithmetic comes down to."""

import numpy as np

from bayestwostep.arrays import Floats

FEW_SUMS = 3  # a matrix product first copies the cells, which takes as long as so many passes


def sums(weights: Floats, cells: Floats) -> Floats:
    """(..., rows), from weights (..., samples) and cells (rows, samples)."""
    flat = weights.reshape(-1, weights.shape[-1])
    totals = cells @ flat[:, :, None] if len(flat) <= FEW_SUMS else flat @ cells.T
    return np.reshape(totals, (*weights.shape[:-1], len(cells)))
