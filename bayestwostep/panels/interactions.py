"""Whether a few markers give hidden parents anything to find."""

import math

import numpy as np

from bayestwostep.counting import pairs
from bayestwostep.counting.significance import chi_square_quantile
from bayestwostep.counting.strata import class_spans
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.outcome import Classes
from bayestwostep.panels.binning import Binned
from bayestwostep.panels.levels import thirds_of

_ERROR_RATE = 0.05  # that any pair passes by chance, which costs only time


def any_interact(markers: Binned, data: Dataset) -> bool:
    """Whether some two depend on each other differently in different classes."""
    outcome = data.outcome
    if not isinstance(outcome, Classes) or len(markers) < 2:
        return False
    by_class = np.argsort(outcome.labels, kind="stable")
    labels = outcome.labels[by_class]
    codes = thirds_of(markers)[:, by_class]
    contrasts = pairs.level_contrasts(codes, labels, outcome.count)
    statistics = pairs.screen_pairs(contrasts, contrasts, class_spans(labels, outcome.count))
    error_rate = _ERROR_RATE / math.comb(len(markers), 2)
    threshold = chi_square_quantile(error_rate, pairs.freedom(outcome.count))
    return bool(np.triu(statistics, 1).max() > threshold)
