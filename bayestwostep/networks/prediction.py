"""Predict one node of a network for each row of a table."""

import numpy as np

from bayestwostep.data.columns import Columns
from bayestwostep.data.matching import check_cohort
from bayestwostep.data.table import Table
from bayestwostep.errors import some
from bayestwostep.networks.graphs import markov_blanket
from bayestwostep.networks.inference import posterior
from bayestwostep.networks.measured_targets import predict_measured
from bayestwostep.networks.model import Network
from bayestwostep.networks.variables import encode_table, features_of


def predict_node(
    network: Network, target: int, table: Table, allow_absent: bool = False
) -> tuple[Columns, list[str]]:
    """Each row's likeliest state or value of the target, given its other cells; and warnings."""
    variable, features = network.variables[target], features_of(network.variables)
    blanket = [features[member] for member in markov_blanket(network.graph, target)]
    warnings = check_cohort(blanket, table, allow_absent)
    if not blanket:
        warnings.append(f"{variable.name!r} has no arcs, so every row gets its prior.")
    if variable.name in table.features.positions:
        table = table.without_features([table.features.positions[variable.name]])
    seen = encode_table(table, network.variables)
    warnings += seen.warnings
    if variable.scale:
        return predict_measured(network, target, seen), warnings

    probabilities = posterior(network, target, seen.codes)
    calls: list[str | None] = [variable.states[state] for state in probabilities.argmax(axis=1)]
    if impossible := np.flatnonzero(np.isnan(probabilities[:, 0])).tolist():
        rows = some(table.samples.ids[row] for row in impossible)
        warnings.append(f"No prediction for rows that the network calls impossible: {rows}.")
        for row in impossible:
            calls[row] = None
    chances = {
        f"p_{state}": column.tolist() for state, column in zip(variable.states, probabilities.T)
    }
    return {"predicted": calls, **chances}, warnings
