"""Order features by what each adds to those before it."""

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.panels import scores
from bayestwostep.panels.bin_scores import UNIT

SHRINKAGE = 13.0  # times the root of the number of samples
SAME_MARKER = 0.97  # the correlation past which a feature only repeats another


def conditional_order(
    cells: Floats, present: Bools, owners: Ints, labels: Ints, classes: int, count: int
) -> list[int]:
    """The first `count` owners of the rows of `cells`, (rows, samples). Ties go to the first row.

    The residuals R are what a ridge fit on the chosen rows leaves of the class indicators, with
    classes weighted equally. The next row u is the one with the largest |u R|^2: the one whose
    own Naive Bayes log-odds best separate the samples that are still confused.
    """
    samples = len(labels)
    weights = (samples / classes / np.bincount(labels, minlength=classes))[labels].astype("f4")
    root = np.sqrt(weights)
    mean = (cells @ weights) / np.maximum(present @ weights, 1e-6)
    rows = (cells - mean[:, None]) * (present * root)
    squares = np.einsum("rs,rs->r", rows, rows)
    scale = 1 / np.sqrt(squares / samples + np.float32(scores.VARIANCE_FLOOR * UNIT**2))
    rows *= scale[:, None]
    lengths = np.sqrt(squares) * scale
    indicators = (labels == np.arange(classes)[:, None]) - np.float32(1 / classes)
    agreement = (indicators * root)[classes == 2 :] @ rows.T  # two classes mirror each other
    ridge = SHRINKAGE * samples**0.5
    explained = np.zeros((count, samples), np.float32)  # R = (1 - explained' explained) indicators
    open_rows = (squares > 0).astype(np.float32)
    order: list[int] = []
    taken = np.zeros((count, samples), np.float32)  # the chosen rows, at unit length
    while len(order) < count:
        gain = (np.einsum("cr,cr->r", agreement, agreement) + np.float32(1e-12)) * open_rows
        best, step = gain.argmax(), len(order)
        if not open_rows[best]:
            break
        row, open_rows[best] = rows[best], 0
        if int(owners[best]) in order or (abs(taken @ row) > SAME_MARKER * lengths[best]).any():
            continue
        order.append(int(owners[best]))
        taken[step] = row / lengths[best]
        fresh = row - (explained[:step] @ row) @ explained[:step]
        norm = ridge + float(row @ fresh)
        explained[step] = fresh / norm**0.5
        agreement -= (agreement[:, best, None] / norm) * (rows @ fresh)
    return order
