"""Conditional probability tables. Each has one axis per parent, in rising order, then the child."""

import numpy as np

from bayestwostep.arrays import Floats, Numbers


def smooth_counts(counts: Numbers, prior_rows: float = 1.0) -> Floats:
    """P(k | s) = (N_sk + a / qr) / (N_s + a / q): `a` imaginary rows spread over the whole table.

    This is bnlearn's `method = "bayes"` with `iss = a`. Equivalent graphs get one distribution.
    """
    smoothed = counts + prior_rows / counts.size
    probabilities: Floats = smoothed / np.sum(smoothed, axis=-1, keepdims=True)
    return probabilities
