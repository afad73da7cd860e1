"""Rows drawn from a network, parents first."""

import numpy as np

from bayestwostep.arrays import Numbers
from bayestwostep.data.columns import Columns
from bayestwostep.errors import DataError, option
from bayestwostep.networks.graphs import topological_order
from bayestwostep.networks.margins import Margin, values_of_scores
from bayestwostep.networks.model import Network

MOST_CELLS = 100_000_000  # about 1 GB, of categories
_RANKING_ROWS = 100_000  # which give each share to within 0.005
_RANKING_CELLS = 30_000_000  # 240 MB


def simulate(network: Network, rows: int, seed: int) -> Columns:
    """A measured variable keeps the distribution that it was learnt from, ties included."""
    variables = network.variables
    if rows * len(variables) > MOST_CELLS:
        raise DataError(
            f"that is more than {MOST_CELLS:,} cells, which is the limit. Ask for fewer "
            f"{option('rows')}."
        )
    rng, cells = np.random.default_rng(seed), dict[int, Numbers]()
    further = _further_rows(network)
    columns: Columns = {name: [] for name in network.names}
    for child in topological_order(network.graph):
        variable = variables[child]
        drawn = cells[child] = network.families[child].draw(cells, rng, rows + further)
        if variable.scale:
            scores = np.asarray(drawn, float)
            values = values_of_scores(variable.scale, scores, np.sort(scores[rows:]))
            if further:  # its children were fitted to scores with the same ties
                cells[child] = variable.scale.score_of(values)
            is_whole = isinstance(variable.scale, Margin) and variable.scale.is_whole
            listed = values[:rows].tolist()
            columns[variable.name] = list(map(int, listed)) if is_whole else listed
        else:
            codes = np.asarray(drawn[:rows], int)
            columns[variable.name] = np.array(variable.states, object)[codes].tolist()
    return columns


def _further_rows(network: Network) -> int:
    """Those among which the scores are ranked, so that the rows that are kept stay independent."""
    if not any(isinstance(variable.scale, Margin) for variable in network.variables):
        return 0
    return min(_RANKING_ROWS, _RANKING_CELLS // len(network.variables))
