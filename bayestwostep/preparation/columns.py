"""Columns that might describe the samples, whether they came as annotations or as features."""

from collections.abc import Collection, Sequence

import numpy as np

from bayestwostep.arrays import Ints
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Kind
from bayestwostep.data.samples import numbered
from bayestwostep.data.spelling import folded

_SCREENED_SAMPLES = 8  # a measurement is hardly ever whole in so many


def whole_numbered(table: Dataset, kept: Collection[str] = ()) -> Ints:
    """The features that could be codes: categories, and those that are whole in a few samples.

    Those in `kept` were called features by the user.
    """
    if table.features.has(Kind.GENOTYPES):
        return np.empty(0, int)
    first = table.matrix.subset(samples=slice(_SCREENED_SAMPLES))
    has_fraction = [(np.floor(block) < block).any(axis=1) for _, block in first.blocks()]
    whole = np.flatnonzero(~np.concatenate(has_fraction))
    if not kept:
        return whole
    return whole[[name not in kept for name in table.features.names_of(whole)]]


def codes_of(cells: Sequence[str]) -> Ints:
    """A number for each value, and a number of its own for each empty cell."""
    distinct, places = numbered(cells)
    _, codes_of_distinct = numbered(list(map(folded, distinct)))
    codes = codes_of_distinct[places]
    if not distinct[0]:  # the empty cell sorts first
        codes = np.where(places == 0, len(cells) + np.arange(len(cells)), codes)
    return np.unique(codes, return_inverse=True)[1]


def distinct_values(cells: Sequence[str]) -> int:
    return len({folded(cell) for cell in set(cells) if cell})
