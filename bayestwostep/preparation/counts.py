"""Recognise a table of sequencing counts."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from bayestwostep.arrays import Floats
from bayestwostep.data import vocabulary
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Kind
from bayestwostep.data.matrix import Matrix

FEWEST_FEATURES = 50  # the total of fewer follows the markers as much as the depth
_LEAST_WHOLE_SHARE = 1 / 2  # of the cells above 0: Salmon and RSEM share some reads out
_LARGEST_LEAST_COUNT = 100  # rounded intensities never come near 0
_MANY_ZEROS, _LARGE_COUNT, _LONG_TAIL = 1 / 4, 20, 20  # together they show a limit of detection
_CEILING_CELLS, _CEILING_SHARE = 12, 1e-4  # a bounded scale reaches its top more often than both


def with_counts_found(data: Dataset, kept: Collection[str] = ()) -> Dataset:
    """With any block of counts, and its depths. Those in `kept`, or named like an age, are none."""
    features = data.features
    amounts = features.block(Kind.AMOUNTS)
    if len(amounts) < FEWEST_FEATURES or not _look_like_counts(data):
        return data
    names = features.names_of(amounts)
    rows = amounts[[name not in kept and not vocabulary.names_traits(name) for name in names]]
    if len(rows) < FEWEST_FEATURES or (depths := depths_of(data.matrix.subset(rows))) is None:
        return data
    return replace(data, features=features.with_kind(rows, Kind.COUNTS)).with_design(depths=depths)


def depths_of(counts: Matrix) -> Floats | None:
    """Each sample's total; None if some value is negative or infinite."""
    depths = np.zeros(counts.shape[1])
    for _, block in counts.blocks():
        if ((block < 0) | np.isinf(block)).any():
            return None
        depths += np.nansum(block, axis=0, dtype=float)
    return depths


def _look_like_counts(table: Dataset) -> bool:
    sketch = table.sketch()
    values = table.matrix.take(sketch[~table.features.nominal[sketch]])
    positive = values[values > 0]
    if not positive.size or (values < 0).any():
        return False
    at_top = int((positive == positive.max()).sum())
    has_ceiling = at_top > max(_CEILING_CELLS, _CEILING_SHARE * values.size)
    whole_share = (np.floor(positive) == positive).mean()
    reaches_down = positive.min() <= _LARGEST_LEAST_COUNT
    # Sampling leaves many zeros only if counts are small, or if some features are far above others.
    has_long_tail = positive.max() > _LONG_TAIL * positive.mean()
    if (values == 0).mean() > _MANY_ZEROS and positive.mean() > _LARGE_COUNT and not has_long_tail:
        return False
    return bool(whole_share >= _LEAST_WHOLE_SHARE and reaches_down and not has_ceiling)
