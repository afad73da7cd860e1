"""Tables of features: each one's rank and score, and those that could stand in for a marker."""

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.data.columns import Columns, columns_of
from bayestwostep.data.dataset import Dataset
from bayestwostep.panels.binning.bins import Binning
from bayestwostep.panels.binning.contrasts import normal_scores
from bayestwostep.panels.ranking.ranker import Ranking, counts_and_accuracy

_NO_CLASS = -1
PER_MARKER = 5  # substitutes
_DECIMALS = 4
_HEADER = "marker substitute correlation"


def score_table(data: Dataset, counted: Binning, ranking: Ranking) -> Columns:
    """Best first; for classes, each with the one that its high values point to."""
    features, (scores, tiebreak) = data.features, ranking.alone
    rest = np.setdiff1d(np.arange(features.measured_count), ranking.order)
    rest = features.best_first(rest, len(rest), scores, tiebreak)
    order = np.concatenate([ranking.order, rest])
    table: Columns = {
        "rank": list(range(1, len(order) + 1)),
        "feature": features.names_of(order),
        "score": scores[order].tolist(),
    }
    if not data.outcome.class_names:
        return table
    accuracy, points_to = [], []
    for span in data.matrix.spans():
        counts, of_span = counts_and_accuracy(counted.apply(data, span), data)
        accuracy.append(of_span)
        points_to.append(_pointed_class(counts, features.nominal[span]))
        data.matrix.release()
    class_names = dict(enumerate(data.outcome.class_names))
    return table | {
        "training_accuracy": np.concatenate(accuracy)[order].tolist(),
        "points_to": list(map(class_names.get, np.concatenate(points_to)[order].tolist())),
    }


def _pointed_class(counts: Floats, nominal: Bools) -> Ints:
    """The class with the highest mean rank; for categories, the most distinct."""
    bin_sizes = counts.sum(axis=2, keepdims=True)
    class_shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    overall_shares = bin_sizes / np.maximum(bin_sizes.sum(axis=1, keepdims=True), 1)
    middle_ranks = bin_sizes.cumsum(axis=1) - bin_sizes / 2
    mean_rank = (class_shares * middle_ranks).sum(axis=1)
    distinctness = np.abs(class_shares - overall_shares).sum(axis=1)
    best = np.where(nominal[:, None], distinctness, mean_rank).argmax(axis=1)
    varies = (bin_sizes > 0).sum(axis=(1, 2)) > 1
    return np.where(varies, best, _NO_CLASS)


def substitute_table(data: Dataset, binning: Binning, markers: Ints) -> Columns:
    """For each marker, the features outside the panel whose bin scores follow its own best."""
    names = data.features.names
    if not len(markers):
        return columns_of(_HEADER, [])
    own = _unit_rows(data, binning, markers)
    correlations = np.empty((len(markers), len(names)), np.float32)
    for span in data.matrix.spans():
        correlations[:, span] = (own @ _unit_rows(data, binning, span).T).round(_DECIMALS)
        data.matrix.release()
    correlations[:, markers] = correlations[:, data.features.covariates] = 0
    rows = []
    for marker, with_marker in zip(markers.tolist(), correlations):
        strength = np.abs(with_marker)
        closest = data.features.best_first(np.flatnonzero(strength), PER_MARKER, strength, strength)
        for other in closest.tolist():
            rows.append((names[marker], names[other], round(float(with_marker[other]), _DECIMALS)))
    return columns_of(_HEADER, rows)


def _unit_rows(data: Dataset, binning: Binning, features: slice | Ints) -> Floats:
    """Centred scores of unit length, whose products are correlations; zeros for a constant."""
    cells = normal_scores(binning.apply(data, features)).cells.astype(float)
    lengths: Floats = np.linalg.norm(cells, axis=1, keepdims=True)
    rows: Floats = cells / np.where(lengths > 0, lengths, 1)
    return rows
