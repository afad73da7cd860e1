"""Every feature's rank and score, as a table."""

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.data.columns import Columns
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.outcome import Classes
from bayestwostep.panels.procedure import Procedure
from bayestwostep.panels.ranking import Ranking, best_first, counts_and_accuracy

_NO_CLASS = -1


def score_table(data: Dataset, procedure: Procedure, ranking: Ranking) -> Columns:
    """Best first; for classes, each with the one that its high values point to."""
    features = data.features
    rest = np.setdiff1d(np.arange(len(features) - features.covariate_count), ranking.order)
    rest = best_first(features, rest, len(rest), ranking.scores, ranking.tiebreak)
    order = np.concatenate([ranking.order, rest])
    table: Columns = {
        "rank": list(range(1, len(order) + 1)),
        "feature": features.names_of(order),
        "score": ranking.scores[order].tolist(),
    }
    if not isinstance(data.outcome, Classes):
        return table
    accuracy, points_to = [], []
    for span in data.matrix.spans():
        counts, of_span = counts_and_accuracy(procedure.counted_binning.apply(data, span), data)
        accuracy.append(of_span)
        points_to.append(_pointed_class(counts, features.nominal[span]))
        data.matrix.release()
    class_names = dict(enumerate(data.outcome.names))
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
