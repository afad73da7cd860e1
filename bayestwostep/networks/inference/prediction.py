"""Predict one node of a network for each row of a table."""

from statistics import NormalDist

import numpy as np

from bayestwostep.arrays import MISSING, Floats, Ints
from bayestwostep.data.columns import Columns
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.matching import check_cohort
from bayestwostep.errors import some
from bayestwostep.networks.encoding import encode_table, features_of
from bayestwostep.networks.families.regression import bin_probabilities
from bayestwostep.networks.graphs import markov_blanket, members
from bayestwostep.networks.inference.elimination import posterior
from bayestwostep.networks.model import Network
from bayestwostep.networks.variables import Observations, Variable

_COVERAGE = 0.9


def predict_node(
    network: Network, target: int, table: Dataset, allow_absent: bool = False
) -> tuple[Columns, list[str]]:
    """Each row's likeliest state or value of the target, given its other cells; and warnings."""
    variable, features = network.variables[target], features_of(network.variables)
    blanket = [features[member] for member in markov_blanket(network.graph, target)]
    warnings = check_cohort(blanket, table, allow_absent)
    if not blanket:
        warnings.append(f"{variable.name!r} has no arcs, so every row gets its prior.")
    if variable.name in table.features.positions:
        table = table.without_features([table.features.positions[variable.name]])
    data = encode_table(table, network.variables)
    warnings += data.warnings
    if variable.scale:
        return _predict_measured(network, target, data), warnings

    probabilities = posterior(network, target, data.codes)
    calls: list[str | None] = [variable.states[state] for state in probabilities.argmax(axis=1)]
    if impossible := np.flatnonzero(np.isnan(probabilities[:, 0])).tolist():
        rows = some(table.samples.ids[row] for row in impossible)
        warnings.append(f"No prediction for rows that the network calls impossible: {rows}.")
        for row in impossible:
            calls[row] = None
    return {"predicted": calls, **_by_state(variable, probabilities)}, warnings


def _by_state(variable: Variable, probabilities: Floats) -> Columns:
    return {f"p_{state}": own for state, own in zip(variable.states, probabilities.T.tolist())}


def _predict_measured(network: Network, target: int, data: Observations) -> Columns:
    """The median, each bin's probability, and an interval. The target must be missing in `data`."""
    variable = network.variables[target]
    assert variable.scale
    means, deviations = _conditional_scores(network, target, data)
    half_width = NormalDist().inv_cdf((1 + _COVERAGE) / 2) * deviations
    median, low, high = (
        variable.scale.value_of(means + side).tolist() for side in (0, -half_width, half_width)
    )
    by_bin = _by_state(variable, bin_probabilities(variable, means, deviations))
    return {"predicted": median, **by_bin, "low": low, "high": high}


def _conditional_scores(network: Network, target: int, data: Observations) -> tuple[Floats, Floats]:
    precision, potential, owners = _information_form(network)
    columns = data.design(range(len(network.graph)))
    patterns, pattern_of = np.unique(data.codes == MISSING, axis=1, return_inverse=True)
    means, deviations = np.empty((2, columns.shape[1]))
    for pattern, is_missing in enumerate(patterns.T):
        rows, hidden = np.flatnonzero(pattern_of.ravel() == pattern), is_missing[owners]
        is_target = owners[hidden] == target
        covariances = np.linalg.solve(precision[np.ix_(hidden, hidden)], is_target.astype(float))
        pull = covariances @ precision[np.ix_(hidden, ~hidden)]
        means[rows] = covariances @ potential[hidden] - pull @ columns[np.ix_(~hidden, rows)]
        deviations[rows] = np.sqrt(covariances[is_target])
    return means, deviations


def _information_form(network: Network) -> tuple[Floats, Floats, Ints]:
    """The precision, its product with the mean, and the variable of each column.

    The regressions together give all the columns one normal distribution, whose precision is
    (I - B)' Psi^-1 (I - B) for weights B and noise Psi. Given some, the others are normal too.
    """
    widths = [variable.width for variable in network.variables]
    owners = np.repeat(np.arange(len(widths)), widths)
    precision, potential = np.zeros((len(owners), len(owners))), np.zeros(len(owners))
    for child, regression in enumerate(network.regressions):
        family = [child, *members(network.graph[child])]
        places = np.concatenate([np.flatnonzero(owners == member) for member in family])
        to_noise = np.hstack([np.eye(widths[child]), -regression.weights])
        weighted = np.linalg.solve(regression.noise, to_noise)
        precision[np.ix_(places, places)] += to_noise.T @ weighted
        potential[places] += regression.intercepts @ weighted
    return precision, potential, owners
