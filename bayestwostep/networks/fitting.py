"""Give a learned graph its probabilities, and measure how well they fit new rows."""

import functools

import numpy as np

from bayestwostep.arrays import MISSING, Floats
from bayestwostep.networks.families.multinomial import family_counts, smooth_counts
from bayestwostep.networks.families.regression import Regression, bin_probabilities
from bayestwostep.networks.graphs import members
from bayestwostep.networks.learning import Structure
from bayestwostep.networks.model import Network, refuse_large_tables
from bayestwostep.networks.searches.structural_em import imputations
from bayestwostep.networks.variables import Observations


def fit_network(structure: Structure, prior_rows: float = 1.0, with_bins: bool = True) -> Network:
    """With missing cells, the parameters are the mean of those of several imputations.

    Without `with_bins`, measured variables get no tables, which only queries need.
    """
    variables, graph = structure.observations.variables, structure.graph
    has_table = [with_bins or not variable.scale for variable in variables]
    refuse_large_tables(variables, [parents * has for parents, has in zip(graph, has_table)])
    data, draws = structure.observations.canonical(), 0
    counts = {child: np.zeros(1) for child in range(len(graph)) if child not in data.scores}
    fits = []
    for filled in imputations(data, graph, structure.seed):
        draws += 1
        counts = {v: total + family_counts(filled, v, graph[v]) for v, total in counts.items()}
        if data.scores:
            fits.append([Regression.fit(filled, *family) for family in enumerate(graph)])
    regressions = tuple(map(Regression.mean_of, zip(*fits)))

    def table_of(child: int) -> Floats:
        if child in counts:
            return smooth_counts(counts[child] / draws, prior_rows)
        if not with_bins:
            return np.empty(0)
        return _binned_table(structure.filled, child, members(graph[child]), regressions[child])

    tables = tuple(map(table_of, range(len(graph))))
    return Network(variables, graph, tables, regressions, structure.compelled)


def _binned_table(
    data: Observations, child: int, parents: list[int], regression: Regression
) -> Floats:
    """What the regression implies for bins, of which a table has far too many to count.

    A measured parent's bin stands for its mean score, and its spread adds to the noise.
    """
    means, variances, start = [regression.intercepts[0]], [regression.noise[0, 0]], 0
    for parent in parents:
        weights = regression.weights[0, start : start + data.variables[parent].width]
        start += len(weights)
        if parent in data.scores:
            codes, effects = data.codes[parent], weights[0] * data.scores[parent]
            sizes = np.maximum(np.bincount(codes, minlength=data.levels[parent]), 1)
            means.append(np.bincount(codes, effects, len(sizes)) / sizes)
            variances.append(
                np.bincount(codes, (effects - means[-1][codes]) ** 2, len(sizes)) / sizes
            )
        else:
            means.append(np.append(0, weights))
            variances.append(np.zeros(len(weights) + 1))
    mean, variance = (
        np.asarray(functools.reduce(np.add.outer, parts)) for parts in (means, variances)
    )
    return bin_probabilities(data.variables[child], mean, np.sqrt(variance))


def log_likelihood(network: Network, data: Observations) -> float:
    """The mean over rows, in nats; of a measured variable, the density of its normal score.

    Each family is averaged over the rows that show all of it, and did not set its child.
    """
    total = 0.0
    for child, parents in enumerate(network.graph):
        family = [*members(parents), child]
        is_shown = (data.codes[family] != MISSING).all(axis=0)
        is_shown &= data.unless_set(child).weights > 0
        if not is_shown.any():
            return float("nan")
        if child in data.scores:
            columns = data.design(family[:-1], is_shown)
            terms = network.regressions[child].log_density(data.scores[child][is_shown], columns)
        else:
            terms = np.log(network.tables[child][tuple(data.codes[family][:, is_shown])])
        total += float(terms.mean())
    return total
