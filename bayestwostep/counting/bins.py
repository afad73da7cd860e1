"""Bin numbers and counts of bins. Arrays are (features, ...) throughout."""

import numpy as np

from bayestwostep.arrays import MISSING, Codes, Floats, Ints

MANY_SAMPLES = 500  # numpy is fastest along the longer axis; from here on, that is the samples


def assign_bins(values: Floats, cuts: Floats) -> Codes:
    """bin = the number of cuts below the value, so a value on a cut goes to the lower bin.

    values is (features, samples), and cuts (features, bins - 1), padded with +inf.
    """
    used = int((cuts < np.inf).any(axis=0).sum())
    cut_by_cut = np.ascontiguousarray(cuts.T[:used])
    if values.shape[1] >= MANY_SAMPLES:
        return _cuts_below(values, cut_by_cut[:, :, None])
    return np.ascontiguousarray(_cuts_below(np.ascontiguousarray(values.T), cut_by_cut).T)


def _cuts_below(values: Floats, cut_by_cut: Floats) -> Codes:
    codes = np.zeros(values.shape, np.uint8)
    above = np.empty(values.shape, bool)
    for cut in cut_by_cut:
        np.greater(values, cut, out=above)
        codes += above.view(np.uint8)
    codes[np.isnan(values)] = MISSING
    return codes


def cell_keys(codes: Codes, levels: int) -> Ints:
    """Each cell's position in a flat (features, levels + 1) table, whose last level is missing."""
    limited = np.minimum(codes, np.full(codes.shape[1], levels, np.uint8))  # faster than a scalar
    keys: Ints = limited.astype(np.intp)
    keys += np.arange(len(codes))[:, None] * (levels + 1)
    return keys


def class_counts(codes: Codes, levels: int, labels: Ints, classes: int) -> Floats:
    """N(bin, class) for each feature: (features, levels, classes), leaving out missing cells."""
    keys = cell_keys(codes, levels)
    cells = len(codes) * (levels + 1)
    keys += labels.astype(np.intp) * cells
    counts = np.bincount(keys.ravel(), minlength=classes * cells)
    by_class = counts.reshape(classes, len(codes), levels + 1)[:, :, :levels]
    # In this order, numpy runs along the many features and not the few bins or classes.
    return by_class.transpose(1, 2, 0).astype(float, order="F")


def bin_counts(keys: Ints, levels: int, weights: Floats | None = None) -> Floats:
    """N(bin) for each feature, from `cell_keys`: (features, levels + 1), with 0 for missing."""
    of_cells = None if weights is None else np.broadcast_to(weights, keys.shape).ravel()
    counts = np.bincount(keys.ravel(), of_cells, minlength=len(keys) * (levels + 1))
    table = counts.reshape(len(keys), levels + 1).astype(np.float32)
    table[:, levels] = 0
    return table


def recoded(codes: Codes, new_codes: Ints) -> Codes:
    """new_codes[feature, code] for each cell that is not missing."""
    features, width = new_codes.shape
    lookup = np.full((features, width + 1), MISSING, np.uint8)
    lookup[:, :width] = new_codes
    return lookup.take(cell_keys(codes, width))
