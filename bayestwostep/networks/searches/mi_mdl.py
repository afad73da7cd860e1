"""The published heuristic: one pass over the pairs by falling mutual information, ties all kept.

Each pair triples every surviving structure (a -> b, b -> a, no arc), and those of least MDL
survive. Survivors are held for each connected component, and the whole set is their product.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import field

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.networks.constraints import Constraints
from bayestwostep.networks.families.score import FamilyScore, description_length
from bayestwostep.networks.graphs import arcs_of, members, with_ancestors
from bayestwostep.records import mutable_record, record

MOST_VARIABLES = 3000  # each of their 4.5 million pairs is visited in Python
MOST_TIES = 4096
"""The most tied structures that one component keeps."""

_MOST_FAMILIES = 128 * MOST_TIES  # so a component of over 128 variables keeps fewer

CHOICES = ("a->b", "b->a", "none")

Subgraph = dict[int, int]
"""The parents of each variable in a component."""


@record
class Decision:
    """What one pair did. The lengths follow CHOICES; inf where no survivor allows the choice."""

    pair: tuple[int, int]
    lengths: tuple[float, ...]
    kept: tuple[str, ...]
    survivors: int


@record
class Survivors:
    """The tied networks. `capped` says that some were dropped for lack of room."""

    components: list[list[Subgraph]]
    capped: bool
    decisions: list[Decision]

    @property
    def count(self) -> int:
        return math.prod(map(len, self.components))

    def graphs(self) -> Iterator[list[int]]:
        """Each survivor. The first is canonical: its sorted arcs come first in each component."""
        for parts in itertools.product(*self.components):
            merged = {child: parents for part in parts for child, parents in part.items()}
            yield [merged[child] for child in range(len(merged))]


def pairs_by_information(information: Floats) -> tuple[Ints, Ints]:
    """The pairs a < b, by falling mutual information and then by number."""
    first, second = np.triu_indices(len(information), 1)
    order = np.argsort(-information[first, second].round(12), kind="stable")
    return first[order], second[order]


def search_mi_mdl(
    score: FamilyScore, constraints: Constraints, *, record: bool = False
) -> Survivors:
    """Run the pass, starting from the required arcs. `record` keeps every pair's decision."""
    search = _Pass(score, constraints)
    decisions = []
    first, second = pairs_by_information(score.mutual_information())
    for a, b in zip(first.tolist(), second.tolist(), strict=True):
        if record or search.may_gain(a, b) or search.may_gain(b, a):
            lengths, kept = search.decide(a, b)
            if record:
                count = math.prod(len(part.structures) for part in search.components)
                decisions.append(Decision((a, b), lengths, kept, count))
    components = [sorted(part.structures, key=_sorted_arcs) for part in search.components]
    return Survivors(components, search.capped, decisions)


def _sorted_arcs(structure: Subgraph) -> list[tuple[int, int]]:
    return sorted((p, child) for child, parents in structure.items() for p in members(parents))


@mutable_record
class _Component:
    structures: list[Subgraph]
    parent_sets: dict[int, set[int]] = field(default_factory=dict)

    def parent_sets_of(self, child: int) -> set[int]:
        if child not in self.parent_sets:
            self.parent_sets[child] = {structure[child] for structure in self.structures}
        return self.parent_sets[child]


class _Pass:
    def __init__(self, score: FamilyScore, constraints: Constraints) -> None:
        self.score, self.constraints = score, constraints
        self.tolerance = score.tolerance
        self.length = description_length(score, constraints.required)
        self.capped = False
        self._changes: list[dict[int, Floats]] = [{} for _ in range(score.size)]
        self._component_of = [_Component([{v: p}]) for v, p in enumerate(constraints.required)]
        self.components = dict.fromkeys(self._component_of)  # an ordered set
        for parent, child in arcs_of(constraints.required):
            structure = self._component_of[parent].structures[0]
            self._replace(parent, child, [structure | self._component_of[child].structures[0]])

    def change(self, parent: int, child: int, parents: int) -> float:
        """What the arc adds to the MDL, if the child has these parents."""
        if parents >> parent & 1 or not self.constraints.permits(child, parents | 1 << parent):
            return math.inf
        if not self.score.can_grow(child, parents):
            return self.score.cost(child, parents | 1 << parent) - self.score.cost(child, parents)
        known = self._changes[child]
        if parents not in known:
            costs = self.score.neighbours(child, members(parents)).costs[0]
            known[parents] = costs[:-1] - costs[-1]
        return float(known[parents][parent])

    def may_gain(self, parent: int, child: int) -> bool:
        """A quick test that spares most pairs a visit to every survivor."""
        return any(
            self.change(parent, child, parents) <= self.tolerance
            for parents in self._component_of[child].parent_sets_of(child)
        )

    def decide(self, a: int, b: int) -> tuple[tuple[float, ...], tuple[str, ...]]:
        """Keep the best candidates. Returns the least MDL of each choice, and those that tied."""
        forward, backward = self._candidates(a, b), self._candidates(b, a)
        changes = [min(side, default=math.inf) for side in (forward, backward)] + [0.0]
        lengths = tuple(self.length + change for change in changes)
        bar = min(changes) + self.tolerance
        kept = tuple(name for name, change in zip(CHOICES, changes, strict=True) if change <= bar)
        if kept != ("none",):
            self.length = min(lengths)
            survivors = itertools.chain(
                self._joined(a, b, self._component_of[b].structures, 0) if bar >= 0 else (),
                *(self._joined(a, b, forward[c], 1 << a) for c in forward if c <= bar),
                *(self._joined(b, a, backward[c], 1 << b) for c in backward if c <= bar),
            )
            first = next(survivors)
            room = min(MOST_TIES, _MOST_FAMILIES // len(first))
            structures = [first, *itertools.islice(survivors, room - 1)]
            self.capped |= next(survivors, None) is not None
            self._replace(a, b, structures)
        return lengths, kept

    def _candidates(self, parent: int, child: int) -> dict[float, list[Subgraph]]:
        """The structures of the child's component that can take the arc, by its change in MDL."""
        component = self._component_of[child]
        changes = {s: self.change(parent, child, s) for s in component.parent_sets_of(child)}
        found: dict[float, list[Subgraph]] = {}
        for structure in component.structures:
            change = changes[structure[child]]
            if change > self.tolerance and change in found:
                continue  # one example gives the length of a choice that has lost already
            if parent not in structure or not with_ancestors(structure, 1 << parent) >> child & 1:
                found.setdefault(change, []).append(structure)
        return found

    def _joined(
        self, parent: int, child: int, structures: list[Subgraph], new_parent: int
    ) -> Iterator[Subgraph]:
        """The structures with the new parent, each beside every one of the parent's component."""
        others = [{}] if parent in structures[0] else self._component_of[parent].structures
        for structure, other in itertools.product(structures, others):
            yield {**structure, **other, child: structure[child] | new_parent}

    def _replace(self, a: int, b: int, structures: list[Subgraph]) -> None:
        merged = _Component(structures)
        for old in {self._component_of[a], self._component_of[b]}:
            del self.components[old]
        self.components[merged] = None
        for variable in structures[0]:
            self._component_of[variable] = merged
