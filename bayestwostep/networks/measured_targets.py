"""Predict a measured variable from the other cells of its row.

The regressions together give all the columns one normal distribution, whose precision is
(I - B)' Psi^-1 (I - B) for weights B and noise Psi. Given some columns, the others are normal too.
"""

from statistics import NormalDist

import numpy as np

from bayestwostep.arrays import MISSING, Floats, Ints
from bayestwostep.data.columns import Columns
from bayestwostep.networks.cases import Cases
from bayestwostep.networks.graphs import members
from bayestwostep.networks.linear import bin_probabilities
from bayestwostep.networks.model import Network
from bayestwostep.networks.variables import Observations

COVERAGE = 0.9


def predict_measured(network: Network, target: int, seen: Observations) -> Columns:
    """The median, each bin's probability, and an interval. The target must be missing in `seen`."""
    variable = network.variables[target]
    assert variable.scale
    means, deviations = _conditional_scores(network, target, seen)
    reach = NormalDist().inv_cdf((1 + COVERAGE) / 2) * deviations
    median, low, high = (
        variable.scale.value_of(means + side).tolist() for side in (0, -reach, reach)
    )
    by_bin = zip(variable.states, bin_probabilities(variable, means, deviations).T.tolist())
    return {
        "predicted": median,
        **{f"p_{state}": own for state, own in by_bin},
        "low": low,
        "high": high,
    }


def _conditional_scores(network: Network, target: int, seen: Observations) -> tuple[Floats, Floats]:
    precision, potential, owners = _information_form(network)
    columns = Cases.in_file_order(seen).columns(range(len(network.graph)))
    patterns, pattern_of = np.unique(seen.codes == MISSING, axis=1, return_inverse=True)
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
    """The precision, its product with the mean, and the variable of each column."""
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
