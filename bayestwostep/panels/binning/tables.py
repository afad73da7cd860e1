"""A table as bin numbers, and the limits of those bins."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from bayestwostep.arrays import Ints
from bayestwostep.data.columns import Columns, columns_of
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.storage import RowStore
from bayestwostep.panels.binning.bins import Binning


def binned_table(
    data: Dataset, binning: Binning, features: Ints | None = None, with_cuts: bool = False
) -> Dataset:
    """Some features, or all, as bin numbers and in the order of the file."""
    chosen = np.arange(len(data.features)) if features is None else features
    store, cuts = RowStore(len(data), len(chosen)), {}
    for span in data.matrix.subset(chosen).spans():
        binned = binning.apply(data, chosen[span])
        store.append(binned.codes)
        if with_cuts:
            names = data.features.names_of(binned.features)
            for row in np.flatnonzero(~binned.bins.categorical).tolist():
                cuts[names[row]] = tuple(binned.bins.listed_cuts(row))
        data.matrix.release()
    if features is not None:
        data = data.with_features(features.tolist())
    with_limits = replace(data.features, cuts=cuts)
    return replace(data, matrix=Matrix.of(store.finish()), features=with_limits).in_file_order()


def cut_table(binned: Dataset) -> Columns:
    """A row for each bin: the values above `lower` up to and including `upper`, or a category."""
    rows: list[tuple[object, ...]] = []
    for position, name in enumerate(binned.features.names):
        if name in binned.features.cuts:
            limits = pairwise((-np.inf, *binned.features.cuts[name], np.inf))
            rows += [(name, i, lower, upper, None) for i, (lower, upper) in enumerate(limits)]
        else:
            levels = binned.features.describe(position).levels
            rows += [(name, i, None, None, level) for i, level in enumerate(levels)]
    return columns_of("feature bin lower upper category", rows)
