"""The one path from observations to a network, which every bootstrap replicate follows too."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayestwostep.arrays import MISSING, Bools, Codes, Ints, Numbers
from bayestwostep.counting.families import distinct_rows, joint_counts
from bayestwostep.errors import DataError, option
from bayestwostep.networks import exact_search, mi_mdl_search
from bayestwostep.networks.bootstrap import Confidence, EdgeMarks, consensus_graph, resample
from bayestwostep.networks.constraints import Constraints, Knowledge, resolve_knowledge
from bayestwostep.networks.equivalence import compelled_parents, edge_marks
from bayestwostep.networks.graphs import Graph, members
from bayestwostep.networks.mdl_score import MdlScore
from bayestwostep.networks.missing import confirmed_arcs, expected_counts, fill_missing
from bayestwostep.networks.model import Network, refuse_large_tables
from bayestwostep.networks.order_search import search_orders
from bayestwostep.networks.parameters import smooth_counts
from bayestwostep.networks.variables import Observations
from bayestwostep.options.networks import Search, SearchOptions
from bayestwostep.tasks.runner import SERIAL, Runner

_MOST_VARIABLES = {"exact": exact_search.MOST_VARIABLES, "mi-mdl": mi_mdl_search.MOST_VARIABLES}
DEFAULT_THRESHOLD = 0.5  # a majority of the replicates
_REPLICATE_SAVING = 25  # replicates start from the best network known, so need less effort
NO_KNOWLEDGE = Knowledge()


@dataclass(frozen=True)
class Structure:
    """A learned graph, with the evidence for it."""

    observations: Observations
    seed: int
    threshold: float
    constraints: Constraints
    graph: Graph
    compelled: Graph
    score: MdlScore  # on the filled table, if cells were missing
    survivors: mi_mdl_search.Survivors | None
    confidence: Confidence | None


@dataclass(frozen=True)
class _Problem:
    """What a search needs, and all that is sent to a worker."""

    codes: Codes
    levels: list[int]
    weights: Ints
    observed: Bools | None  # None if no cell was filled
    constraints: Constraints
    search: Search
    effort: float
    seed: int
    start: Graph | None


def learn_structure(
    observations: Observations,
    options: SearchOptions,
    knowledge: Knowledge = NO_KNOWLEDGE,
    *,
    seed: int = 0,
    record_decisions: bool = False,
    runner: Runner = SERIAL,
) -> Structure:
    """Search for a graph; with `bootstrap`, return the replicates' consensus instead."""
    levels = observations.levels
    if len(levels) > (most := _MOST_VARIABLES.get(options.search, len(levels))):
        raise DataError(
            f"{option('search', options.search)} takes at most {most:,} variables, and there are "
            f"{len(levels):,}. Use the default search, or fewer columns."
        )
    constraints = resolve_knowledge(knowledge, observations.names, levels, options.max_parents)
    codes, weights = distinct_rows(observations.codes, levels)
    observed = start = None
    if codes.max() == MISSING:
        codes = codes.repeat(weights, axis=1)  # equal rows may be filled differently
        weights, observed = np.ones(codes.shape[1], np.int64), codes != MISSING
        codes, filler = fill_missing(codes, levels, seed)
        start = filler if all(map(constraints.permits, range(len(levels)), filler)) else None
    effort = 1 if options.effort is None else options.effort
    problem = _Problem(
        codes, levels, weights, observed, constraints, options.search, effort, seed, start
    )
    graph, score, survivors = _solve(problem, record_decisions)

    confidence, threshold = None, options.threshold or DEFAULT_THRESHOLD
    if options.bootstrap:
        lighter = replace(problem, effort=effort / _REPLICATE_SAVING, start=graph)
        marks = runner.map(_replicate, lighter, range(options.bootstrap), "Bootstrap")
        confidence = Confidence.of(marks)
        graph = consensus_graph(confidence, threshold, constraints)
    compelled = compelled_parents(graph, constraints)
    return Structure(
        observations, seed, threshold, constraints, graph, compelled, score, survivors, confidence
    )


def _solve(
    problem: _Problem, record_decisions: bool = False
) -> tuple[Graph, MdlScore, mi_mdl_search.Survivors | None]:
    score = MdlScore(problem.codes, problem.levels, problem.weights)
    constraints, survivors = problem.constraints, None
    match problem.search:
        case "order":
            graph = search_orders(
                score, constraints, effort=problem.effort, seed=problem.seed, start=problem.start
            )
        case "exact":
            graph = exact_search.search_exactly(score, constraints)
        case "mi-mdl":
            survivors = mi_mdl_search.search_mi_mdl(score, constraints, record=record_decisions)
            graph = next(survivors.graphs())
    if problem.observed is not None:
        graph = confirmed_arcs(graph, score, problem.observed, constraints.required)
    return graph, score, survivors


def _replicate(problem: _Problem, number: int) -> EdgeMarks:
    weights = resample(problem.weights, problem.seed, number)
    graph, _, _ = _solve(replace(problem, weights=weights, seed=problem.seed + 1 + number))
    return edge_marks(graph, problem.constraints)


def fit_network(structure: Structure, prior_rows: float = 1.0) -> Network:
    """Give a learned graph its smoothed probability tables."""
    observations, graph = structure.observations, structure.graph
    codes, levels = observations.codes, observations.levels
    refuse_large_tables(observations.variables, graph)
    counts: Sequence[Numbers]
    if codes.max() == MISSING:
        in_fixed_order = np.repeat(*distinct_rows(codes, levels), axis=1)
        counts = expected_counts(in_fixed_order, levels, graph, structure.seed)
    else:
        counts = [joint_counts(codes, levels, [*members(p), v]) for v, p in enumerate(graph)]
    tables = tuple(smooth_counts(table, prior_rows) for table in counts)
    return Network(observations.variables, graph, tables)
