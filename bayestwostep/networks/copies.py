"""Measured variables that are one quantity, in other units or rounded otherwise."""

import numpy as np

from bayestwostep.arrays import Bools
from bayestwostep.networks.graphs import Graph, arcs_of, members
from bayestwostep.networks.variables import Observations

_FEWEST_ROWS = 12  # of which two rankings agree by chance once in 200 million
_LEAST_CORRELATION = 0.99  # of their scores; with many ties, different things may never disagree


def are_copies(data: Observations, observed: Bools | None, first: int, second: int) -> bool:
    """Whether no two rows that show both are ranked one way by one, and the other by the other.

    `observed` is (variables, rows), or None if every cell was. A falling copy counts too.
    """
    if first not in data.scores or second not in data.scores:
        return False
    rows = slice(None) if observed is None else observed[first] & observed[second]
    one, other = data.scores[first][rows], data.scores[second][rows]
    if len(one) < _FEWEST_ROWS:
        return False
    one, other = one - one.mean(), other - other.mean()
    if (one @ other) ** 2 <= _LEAST_CORRELATION**2 * (one @ one) * (other @ other):
        return False
    other *= np.sign(one @ other)
    return bool((np.diff(other[np.lexsort((other, one))]) >= 0).all())


def without_arcs_beside_copies(
    graph: Graph, data: Observations, observed: Bools | None, required: Graph
) -> list[int]:
    """A child of its own copy needs no other parent, which could explain only rounding."""
    kept = list(graph)
    for child in (child for child in data.scores if graph[child].bit_count() > 1):
        parents = members(required[child]) + members(graph[child] & ~required[child])
        copy = next((p for p in parents if are_copies(data, observed, p, child)), None)
        if copy is not None:
            kept[child] = required[child] | 1 << copy
    return kept


def copy_groups(graph: Graph, data: Observations, observed: Bools | None) -> list[list[int]]:
    """The sets of copies that the graph's arcs join."""
    groups: dict[int, int] = {}
    for parent, child in arcs_of(graph):
        if are_copies(data, observed, parent, child):
            joined = groups.get(parent, 1 << parent) | groups.get(child, 1 << child)
            groups |= dict.fromkeys(members(joined), joined)
    return sorted(map(members, set(groups.values())))
