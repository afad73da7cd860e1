"""Features that could stand in for a marker that a lab cannot assay."""

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.data.columns import Columns, columns_of
from bayestwostep.data.dataset import Dataset
from bayestwostep.panels.binning import Binning
from bayestwostep.panels.contrasts import normal_scores
from bayestwostep.panels.ranking import best_first

PER_MARKER = 5
_DECIMALS = 4
_HEADER = "marker substitute correlation"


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
        closest = best_first(
            data.features, np.flatnonzero(strength), PER_MARKER, strength, strength
        )
        for other in closest.tolist():
            rows.append((names[marker], names[other], round(float(with_marker[other]), _DECIMALS)))
    return columns_of(_HEADER, rows)


def _unit_rows(data: Dataset, binning: Binning, features: slice | Ints) -> Floats:
    """Centred scores of unit length, whose products are correlations; zeros for a constant."""
    cells = normal_scores(binning.apply(data, features)).cells.astype(float)
    lengths: Floats = np.linalg.norm(cells, axis=1, keepdims=True)
    rows: Floats = cells / np.where(lengths > 0, lengths, 1)
    return rows
