"""Questions to a network in the user's terms: names, states and raw values."""

from collections.abc import Mapping, Sequence

import numpy as np

from bayestwostep.arrays import MISSING, Codes, Floats
from bayestwostep.data.columns import Columns, columns_of
from bayestwostep.data.matching import check_cohort
from bayestwostep.data.table import Table
from bayestwostep.errors import DataError, option, some
from bayestwostep.networks.constraints import number_names
from bayestwostep.networks.graphs import markov_blanket
from bayestwostep.networks.inference import posterior
from bayestwostep.networks.model import Network
from bayestwostep.networks.variables import encode_table, features_of


def query_network(network: Network, targets: Sequence[str], given: Mapping[str, str]) -> Columns:
    """Each target's posterior. The default targets are all the nodes that are not given."""
    names, evidence = network.names, _evidence(network, given)
    asked = targets or [name for name in names if name not in given] or names
    rows = []
    for target in number_names(dict.fromkeys(asked), names, option("target")):
        if (probabilities := _distribution(network, target, evidence)) is None:
            stated = some((f"{name}={text}" for name, text in given.items()), 8)
            raise DataError(
                f"the evidence is impossible: this network gives probability 0 to {stated}. "
                "Check it, or leave some out."
            )
        states = network.variables[target].states
        rows += [(names[target], *pair) for pair in zip(states, probabilities.tolist())]
    return columns_of("node state probability", rows)


def _evidence(network: Network, given: Mapping[str, str]) -> Codes:
    evidence = np.full((len(network.variables), 1), MISSING, np.uint8)
    for number, text in zip(number_names(given, network.names, option("given")), given.values()):
        variable = network.variables[number]
        if (code := variable.code_of(text)) is None:
            or_a_number = "" if variable.cuts is None else "a number or "
            raise DataError(
                f"{option('given')}: {variable.name!r} has no state {text!r}. "
                f"Give {or_a_number}one of {some(variable.states, 12)}."
            )
        evidence[number] = code
    return evidence


def _distribution(network: Network, target: int, evidence: Codes) -> Floats | None:
    """None if the evidence is impossible. A target that is itself given is certain."""
    probabilities, state = posterior(network, target, evidence).ravel(), evidence[target, 0]
    if np.isnan(probabilities).any():
        return None
    if state == MISSING:
        return probabilities
    certain: Floats = np.eye(len(probabilities))[state]
    return certain if probabilities[state] > 0 else None


def blanket_table(network: Network, targets: Sequence[str] = ()) -> Columns:
    """The Markov blanket of each target; by default, of every node."""
    names = network.names
    rows = (
        (names[target], names[member], role)
        for target in number_names(dict.fromkeys(targets or names), names, option("target"))
        for member, role in markov_blanket(network.graph, target).items()
    )
    return columns_of("node member role", rows)


def predict_node(
    network: Network, target: int, table: Table, allow_absent: bool = False
) -> tuple[Columns, list[str]]:
    """Each row's most probable state of the target, given its other cells; and warnings."""
    variable, features = network.variables[target], features_of(network.variables)
    blanket = [features[member] for member in markov_blanket(network.graph, target)]
    warnings = check_cohort(blanket, table, allow_absent)
    if not blanket:
        warnings.append(f"{variable.name!r} has no arcs, so every row gets its prior.")
    if variable.name in table.features.positions:
        table = table.without_features([table.features.positions[variable.name]])
    evidence, about_cells = encode_table(table, network.variables)
    warnings += about_cells

    probabilities = posterior(network, target, evidence)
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
