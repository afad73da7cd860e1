"""Rows drawn from a network, parents first."""

import numpy as np

from bayestwostep.data.columns import Columns
from bayestwostep.errors import DataError, option
from bayestwostep.networks.graphs import members, topological_order
from bayestwostep.networks.model import Network
from bayestwostep.networks.variables import Observations, bins_of

MOST_CELLS = 100_000_000  # about 1 GB, of categories


def simulate(network: Network, rows: int, seed: int) -> Columns:
    """A measured variable is drawn as a number, within the range that it was learnt from."""
    variables = network.variables
    if rows * len(variables) > MOST_CELLS:
        raise DataError(
            f"that is more than {MOST_CELLS:,} cells, which is the limit. Ask for fewer "
            f"{option('rows')}."
        )
    rng = np.random.default_rng(seed)
    drawn = Observations(variables, np.zeros((len(variables), rows), np.uint8))
    columns: Columns = {name: [] for name in network.names}
    for child in topological_order(network.graph):
        variable, parents = variables[child], members(network.graph[child])
        if variable.scale and variable.cuts:
            regression = network.regressions[child]
            (means,) = regression.mean(drawn.design(parents))
            drawn.scores[child] = rng.normal(means, np.sqrt(regression.noise.item()))
            values = variable.scale.value_of(drawn.scores[child])
            drawn.codes[child] = bins_of(values, variable.cuts)
            columns[variable.name] = values.tolist()
        else:
            bounds = network.tables[child].cumsum(axis=-1)[tuple(drawn.codes[parents])][..., :-1]
            drawn.codes[child] = (rng.random((rows, 1)) >= bounds).sum(axis=1)
            columns[variable.name] = np.array(variable.states, object)[drawn.codes[child]].tolist()
    return columns
