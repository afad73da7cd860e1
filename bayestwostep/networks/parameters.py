"""Conditional probability tables. Each has one axis per parent, in rising order, then the child."""

import math

import numpy as np

from bayestwostep.arrays import Floats, Numbers
from bayestwostep.counting.families import table_keys
from bayestwostep.networks.cases import Cases
from bayestwostep.networks.graphs import members


def family_counts(cases: Cases, child: int, parents: int) -> Floats:
    """Over the complete rows in which the child was not set."""
    family = [*members(parents), child]
    shape = [cases.levels[member] for member in family]
    keys = table_keys(cases.codes, cases.levels, family)
    counts = np.bincount(keys, cases.natural_for(child).weights, math.prod(shape))
    return counts.reshape(shape).astype(float)


def smooth_counts(counts: Numbers, prior_rows: float = 1.0) -> Floats:
    """P(k | s) = (N_sk + a / qr) / (N_s + a / q): `a` imaginary rows spread over the whole table.

    This is bnlearn's `method = "bayes"` with `iss = a`. Equivalent graphs get one distribution.
    """
    smoothed = counts + prior_rows / counts.size
    probabilities: Floats = smoothed / np.sum(smoothed, axis=-1, keepdims=True)
    return probabilities
