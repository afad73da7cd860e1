"""Recognise a table of sequencing counts."""

from collections.abc import Collection

import numpy as np

from bayestwostep.data import vocabulary
from bayestwostep.data.design import Reads
from bayestwostep.data.table import Measurements

FEWEST_FEATURES = 50  # the total of fewer follows the markers as much as the depth
_LEAST_WHOLE_SHARE = 1 / 2  # of the cells above 0: Salmon and RSEM share some reads out
_LARGEST_LEAST_COUNT = 100  # rounded intensities never come near 0
_MANY_ZEROS, _LARGE_COUNT, _LONG_TAIL = 1 / 4, 20, 20  # together they show a limit of detection
_CEILING_CELLS, _CEILING_SHARE = 12, 1e-4  # a bounded scale reaches its top more often than both


def find_reads(table: Measurements, kept: Collection[str] = ()) -> Reads | None:
    """None unless the table is counts. Features in `kept`, or named like an age, are no counts."""
    features = table.features
    if features.genotypes or len(features) - len(features.levels) < FEWEST_FEATURES:
        return None
    if not _look_like_counts(table):
        return None
    counted = [
        name
        for name in features.ordered_names
        if name not in kept and not vocabulary.names_traits(name)
    ]
    rows = np.array([features.positions[name] for name in counted], int)
    depths = np.zeros(table.matrix.shape[1])
    for _, block in table.matrix.subset(rows).blocks():
        if ((block < 0) | np.isinf(block)).any():
            return None
        depths += np.nansum(block, axis=0, dtype=float)
    return Reads(sorted(counted), depths) if len(counted) >= FEWEST_FEATURES else None


def _look_like_counts(table: Measurements) -> bool:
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
