"""Arc confidence from bootstrap replicates, counted over their CPDAGs, and their consensus."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from bayestwostep.arrays import Ints
from bayestwostep.networks.constraints import Constraints
from bayestwostep.networks.equivalence import EdgeMarks, orient_edges
from bayestwostep.networks.graphs import members, with_ancestors
from bayestwostep.records import value_record


def resample(weights: Ints, seed: int, replicate: int, groups: Ints | None = None) -> Ints:
    """How often each distinct row is drawn in one replicate, which depends on no other.

    The rows of a group are drawn together.
    """
    if groups is not None:
        return weights * resample(np.ones(groups.max() + 1, np.int64), seed, replicate)[groups]
    rows = weights.sum()
    return np.random.default_rng([seed, replicate]).multinomial(rows, weights / rows)


@value_record
class Confidence:
    """How many replicates had each edge, by (a, b, mark) as in `equivalence.edge_marks`."""

    replicates: int
    votes: Counter[tuple[int, int, int]]

    @staticmethod
    def of(replicates: Iterable[EdgeMarks]) -> "Confidence":
        listed = list(replicates)
        votes = Counter((*pair, mark) for marks in listed for pair, mark in marks.items())
        return Confidence(len(listed), votes)

    def arcs(self) -> list[tuple[int, int]]:
        """The edges that any replicate had, strongest first, each in its commoner direction."""
        joined = {(a, b) for a, b, _ in self.votes}
        pairs = sorted(joined, key=lambda pair: (-self.strength(*pair), pair))
        return [(a, b) if self.direction(a, b) >= 0.5 else (b, a) for a, b in pairs]

    def tally(self, parent: int, child: int) -> tuple[int, int, int]:
        """The replicates with the edge this way, undirected, and the other way."""
        if parent > child:
            return self.tally(child, parent)[::-1]
        votes = self.votes
        return votes[parent, child, 1], votes[parent, child, 0], votes[parent, child, -1]

    def strength(self, parent: int, child: int) -> float:
        """The share of replicates that join the two."""
        return sum(self.tally(parent, child)) / self.replicates

    def direction(self, parent: int, child: int) -> float:
        """Of those, the share that point this way. An undirected edge counts half."""
        forward, undirected, backward = self.tally(parent, child)
        return (forward + undirected / 2) / (forward + undirected + backward)


def consensus_graph(
    confidence: Confidence, threshold: float, constraints: Constraints
) -> list[int]:
    """The edges of at least this strength, each with the mark that most replicates gave it.

    Edges enter strongest first. One that would close a cycle stays undirected if the constraints
    allow, and undirected ones are oriented last, so the result is always acyclic.
    """
    directed, undirected = list(constraints.required), [0] * len(constraints.required)
    for a, b in confidence.arcs():
        if confidence.strength(a, b) < threshold or directed[a] >> b & 1 or directed[b] >> a & 1:
            continue
        forward, *others = confidence.tally(a, b)
        if forward > max(others) and not with_ancestors(directed, 1 << a) >> b & 1:
            directed[b] |= 1 << a
        elif constraints.allowed[a] >> b & 1 and constraints.allowed[b] >> a & 1:
            undirected[a] |= 1 << b
            undirected[b] |= 1 << a
    graph = orient_edges(directed, undirected)
    for child in range(len(graph)):
        optional = members(graph[child] & ~constraints.required[child])
        surplus = max(0, graph[child].bit_count() - constraints.max_parents)
        for _, parent in sorted((confidence.strength(p, child), p) for p in optional)[:surplus]:
            graph[child] ^= 1 << parent
    return graph
