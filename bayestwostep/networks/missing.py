"""Missing cells: stochastic structural EM fills them, and the observed cells confirm each arc.

Filled cells let every row count, but they also echo the arcs that they were drawn from. So an arc
stays only if it pays for itself on cells that were really observed.
"""

from collections.abc import Sequence

import numpy as np

from bayestwostep.arrays import MISSING, Bools, Codes, Floats, Ints
from bayestwostep.counting.families import joint_counts, table_keys
from bayestwostep.networks.constraints import no_constraints
from bayestwostep.networks.graphs import Graph, children_of, members, topological_order
from bayestwostep.networks.mdl_score import MdlScore
from bayestwostep.networks.order_search import SAMPLE_ROWS, search_orders
from bayestwostep.networks.parameters import smooth_counts

# The sampler starts from each variable's own distribution, and needs a dozen sweeps to forget it.
_ROUNDS, _SWEEPS_PER_ROUND = 8, 3
_SETTLING_SWEEPS, _AVERAGED_SWEEPS = 12, 12
_LEAST_PENALTY_SHARE = 0.4  # with less, arcs of noise would fill the cells


class Imputation:
    """A filled copy of a table, whose missing cells a Gibbs sampler redraws."""

    def __init__(self, codes: Codes, levels: Sequence[int], seed: int) -> None:
        self.codes, self._levels = codes.copy(), levels
        self._random = np.random.default_rng(seed)
        self._gaps = [np.flatnonzero(column == MISSING).astype(np.int32) for column in codes]
        for column, gaps in zip(self.codes, self._gaps, strict=True):
            observed = column[column != MISSING]
            column[gaps] = self._random.choice(observed, len(gaps)) if len(observed) else 0

    def sweep(self, graph: Graph) -> list[Ints]:
        """Fit tables to the cells as they are, and redraw each missing one given its blanket.

        Returns the counts behind the tables.
        """
        codes, levels = self.codes, self._levels
        families = [[*members(parents), child] for child, parents in enumerate(graph)]
        counts = [joint_counts(codes, levels, family) for family in families]
        # One imaginary row per configuration lets the sampler cross near-deterministic tables.
        logarithms = [
            np.log(smooth_counts(table, table.size / table.shape[-1]), dtype=np.float32)
            for table in counts
        ]
        children = children_of(graph)
        for variable in topological_order(graph):
            gaps = self._gaps[variable]
            evidence = np.zeros((levels[variable], len(gaps)), np.float32)
            for child in members(children[variable] | 1 << variable) if len(gaps) else ():
                family = families[child]
                others = [member for member in family if member != variable]
                keys = table_keys(codes, levels, others, gaps)
                table = np.moveaxis(logarithms[child], family.index(variable), 0)
                evidence += table.reshape(levels[variable], -1).take(keys, axis=1)
            running = np.exp(evidence - evidence.max(axis=0)).cumsum(axis=0)
            draws = self._random.random(len(gaps), np.float32) * running[-1]
            codes[variable, gaps] = (running[:-1] <= draws).sum(axis=0)
        return counts


def fill_missing(codes: Codes, levels: Sequence[int], seed: int) -> tuple[Codes, Graph]:
    """A filled table, and the network that filled it, found by alternating the two."""
    rows = codes.shape[1]
    if rows > 2 * SAMPLE_ROWS:
        sample = np.random.default_rng(seed).choice(rows, SAMPLE_ROWS, replace=False)
        graph = fill_missing(codes.take(sample, axis=1), levels, seed)[1]
        return _settled(codes, levels, graph, seed).codes, graph

    imputation, observed = Imputation(codes, levels, seed), codes != MISSING
    # Until an arc is in the network, filled cells dilute its gain; so the bar for trying is lower.
    penalty_share = max(float(observed.mean()) ** 2, _LEAST_PENALTY_SHARE)
    constraints, weights = no_constraints(levels), np.ones(rows, np.int64)
    graph = constraints.required
    for _ in range(_ROUNDS):
        score = MdlScore(imputation.codes, levels, weights, penalty_share)
        graph = search_orders(score, constraints, effort=0, seed=seed, start=graph)
        graph = confirmed_arcs(graph, score, observed, constraints.required)
        for _ in range(_SWEEPS_PER_ROUND):
            imputation.sweep(graph)
    return imputation.codes, graph


def expected_counts(codes: Codes, levels: Sequence[int], graph: Graph, seed: int) -> list[Floats]:
    """Each family's counts, with the missing cells averaged over draws from this network."""
    imputation = _settled(codes, levels, graph, seed)
    totals = imputation.sweep(graph)
    for _ in range(_AVERAGED_SWEEPS - 1):
        for total, counts in zip(totals, imputation.sweep(graph), strict=True):
            total += counts
    return [total / _AVERAGED_SWEEPS for total in totals]


def _settled(codes: Codes, levels: Sequence[int], graph: Graph, seed: int) -> Imputation:
    imputation = Imputation(codes, levels, seed)
    for _ in range(_SETTLING_SWEEPS):
        imputation.sweep(graph)
    return imputation


def confirmed_arcs(graph: Graph, score: MdlScore, observed: Bools, required: Graph) -> list[int]:
    """Drop, weakest first, arcs that do not lower the MDL of the rows that show their whole family.

    `observed` is (variables, rows), like the filled codes in `score`.
    """
    confirmed = list(graph)
    for child in range(len(graph)):
        while optional := members(confirmed[child] & ~required[child]):
            gains = _observed_gains(score, observed, child, confirmed[child])
            weakest = min(optional, key=gains.__getitem__)
            if gains[weakest] > 0:
                break
            confirmed[child] ^= 1 << weakest
    return confirmed


def _observed_gains(score: MdlScore, observed: Bools, child: int, parents: int) -> dict[int, float]:
    family = [child, *members(parents)]
    rows = np.flatnonzero(observed[family].all(axis=0) & (score.weights > 0))
    if len(rows) < 2:  # no evidence, so the parent that is observed least has to go
        return {parent: -float((~observed[parent]).sum()) for parent in family[1:]}
    levels = [score.levels[member] for member in family]
    seen = MdlScore(score.codes[family].take(rows, axis=1), levels, score.weights[rows])
    everyone = (1 << len(family)) - 2
    cost = seen.cost(0, everyone)
    return {family[i]: seen.cost(0, everyone ^ 1 << i) - cost for i in range(1, len(family))}
