"""A measured target in a model of version 2, which takes every column for normal."""

import numpy as np

from bayestwostep.arrays import MISSING, Floats, Ints
from bayestwostep.networks.graphs import members
from bayestwostep.networks.model import Network
from bayestwostep.networks.variables import Observations


def conditional_scores(network: Network, target: int, data: Observations) -> tuple[Floats, Floats]:
    """Each row's mean and standard deviation. The target must be missing in `data`."""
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
