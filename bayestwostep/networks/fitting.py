"""Give a learned graph its families, and measure how well they fit new rows."""

import functools
from dataclasses import replace

import numpy as np

from bayestwostep.arrays import MISSING, Floats
from bayestwostep.networks.families.fitted import (
    Family,
    LinearFamily,
    RegressionFamily,
    TableFamily,
    fit_family,
)
from bayestwostep.networks.families.regression import bin_probabilities
from bayestwostep.networks.graphs import Graph, members
from bayestwostep.networks.learning import Structure
from bayestwostep.networks.model import Network, network_of, refuse_large_tables
from bayestwostep.networks.searches.structural_em import imputations
from bayestwostep.networks.variables import Observations


def fit_families(
    data: Observations, graph: Graph, prior_rows: float = 1.0, seed: int = 0
) -> tuple[Family, ...]:
    """With missing cells, each is pooled over several imputations."""
    refuse_large_tables(data.variables, graph, with_bins=False)
    fits: list[list[Family]] = [[] for _ in graph]
    for filled in imputations(data, graph, seed):
        for child, own in enumerate(fits):
            terms = own[0].terms if own and isinstance(own[0], RegressionFamily) else None
            family = fit_family(filled, child, graph[child], prior_rows, terms)
            if filled.groups is not None:
                family = family.clustered(filled.unless_set(child), child, filled.groups)
            own.append(family)
    return tuple(first.pooled_with(others) if others else first for first, *others in fits)


def fit_network(structure: Structure, prior_rows: float = 1.0) -> Network:
    data = replace(structure.observations, curves=structure.filled.curves).canonical()
    graph = structure.graph
    families = fit_families(data, graph, prior_rows, structure.seed)
    return network_of(data.variables, graph, families, structure.compelled)


def with_raw_noise(network: Network, raw: Observations) -> Network:
    """A new sample's batch is not known, so the differences between batches are noise to it."""
    families, raw = list(network.families), raw.canonical()
    for child, family in enumerate(families):
        own = members(network.graph[child] | 1 << child)
        is_shown = (raw.codes[own] != MISSING).all(axis=0) & (raw.unless_set(child).weights > 0)
        if isinstance(family, LinearFamily) and is_shown.any():
            cells = {member: raw.cells[member][is_shown] for member in own}
            variance = float(np.mean((cells[child] - family.mean(cells)) ** 2))
            families[child] = replace(family, variance=max(variance, family.variance))
    return network.with_families(families)


def binned_network(network: Network, filled: Observations, prior_rows: float = 1.0) -> Network:
    """With a table for every node, over the bins of measured ones, which is all that BIF holds."""
    refuse_large_tables(network.variables, network.graph)

    def table_of(child: int, family: Family) -> Floats:
        if isinstance(family, LinearFamily):
            return _binned_table(filled, child, family)
        parents = network.graph[child]
        if isinstance(family, TableFamily) and list(family.parents) == members(parents):
            return family.table
        return TableFamily.fit(filled, child, parents, prior_rows).table

    tables = tuple(table_of(*numbered) for numbered in enumerate(network.families))
    return Network(network.variables, network.graph, tables)


def _binned_table(data: Observations, child: int, family: LinearFamily) -> Floats:
    """What the regression implies for bins, of which a table has far too many to count.

    A parent's bin stands for its mean effect, and the spread within it adds to the noise.
    """
    means: list[Floats] = [family.weights[0, 0]]
    variances: list[Floats] = [np.array(family.variance)]
    for parent in sorted({term.parent for term in family.terms}):
        codes, (effects,) = data.codes[parent], family.effects_of(parent, data.cells[parent])
        sizes = np.maximum(np.bincount(codes, minlength=data.levels[parent]), 1)
        means.append(np.bincount(codes, effects, len(sizes)) / sizes)
        variances.append(np.bincount(codes, (effects - means[-1][codes]) ** 2, len(sizes)) / sizes)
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
        cells = {member: data.cells[member][is_shown] for member in family}
        total += float(network.families[child].log_density(cells[child], cells).mean())
    return total
