"""Prior knowledge: required and forbidden arcs, tiers, and a limit on parents."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field

from bayestwostep.errors import DataError, option, some
from bayestwostep.networks.graphs import Graph, arcs_of, find_cycle, graph_of, set_of
from bayestwostep.records import record, value_record

NamedArcs = Sequence[tuple[str, str]]


@value_record
class Knowledge:
    """What the user knows, by name. No arc may run from a higher tier to a lower one."""

    required: NamedArcs = ()
    forbidden: NamedArcs = ()
    tiers: Mapping[str, float] = field(default_factory=dict)
    is_complete: bool = False  # that there are no arcs but those required
    past: Sequence[str] = ()  # the nodes of the last time point, which have no parents


@record
class Constraints:
    """For each variable, the parents that it must have and those that it may have."""

    required: Graph
    allowed: Graph
    max_parents: int
    experiments: Sequence[int] = ()  # each set of variables that were set together

    def fixes_direction(self, parent: int, child: int) -> bool:
        """Whether the arc could not be reversed, or an experiment tells it from its reverse."""
        if self.required[child] >> parent & 1 or not self.allowed[parent] >> child & 1:
            return True
        return any((targets >> parent ^ targets >> child) & 1 for targets in self.experiments)

    def permits(self, child: int, parents: int) -> bool:
        """Whether `child` may have exactly these parents."""
        return not (
            self.required[child] & ~parents
            or parents & ~self.allowed[child]
            or parents.bit_count() > self.max_parents
        )


def number_names(wanted: Iterable[str], names: Sequence[str], where: str) -> list[int]:
    """The number of each wanted variable. `where` tells the user which input has an unknown one."""
    numbers = {name: number for number, name in enumerate(names)}
    try:
        return [numbers[name] for name in wanted]
    except KeyError as error:
        import difflib

        unknown = error.args[0]
        by_lower_case = {name.lower(): name for name in names}
        close = difflib.get_close_matches(unknown.lower(), by_lower_case, n=1)
        remedy = f"Did you mean {by_lower_case[close[0]]!r}?" if close else f"It has {some(names)}."
        raise DataError(
            f"{where}: {unknown!r} is not a variable of the network. {remedy}"
        ) from None


def number_arcs(arcs: NamedArcs, names: Sequence[str], where: str) -> list[int]:
    """The graph that has the named arcs."""
    ends = number_names((name for arc in arcs for name in arc), names, where)
    return graph_of(zip(ends[::2], ends[1::2], strict=True), len(names))


def refuse_cycle(graph: Graph, names: Sequence[str], what: str) -> None:
    """Stop, naming the cycle, if the graph has one."""
    if cycle := find_cycle(graph):
        path = " -> ".join(names[variable] for variable in cycle)
        raise DataError(f"{what} form a cycle: {path}. Remove one of them.")


def resolve_knowledge(
    knowledge: Knowledge,
    names: Sequence[str],
    levels: Sequence[int],
    max_parents: int | None = None,
) -> Constraints:
    """Turn names into constraints, refusing unknown names and contradictions."""
    size = len(names)
    required = number_arcs(knowledge.required, names, "Required arcs")
    forbidden = number_arcs(knowledge.forbidden, names, "Forbidden arcs")
    tiered = number_names(knowledge.tiers, names, "Tiers")
    tiers = dict(zip(tiered, knowledge.tiers.values(), strict=True))
    above = {
        tier: set_of(variable for variable in tiers if tiers[variable] > tier)
        for tier in set(tiers.values())
    }
    too_late = [above[tiers[child]] if child in tiers else 0 for child in range(size)]
    past = number_names(knowledge.past, names, "Lags")
    for child in past:
        too_late[child] = (1 << size) - 1
        if required[child]:
            raise DataError(
                f"No arc can be required into {names[child]}, which is a lagged variable."
            )
    max_parents = size if max_parents is None else max_parents

    refuse_cycle(required, names, "The required arcs")
    for parent, child in arcs_of(required):
        arc = f"The required arc {names[parent]} -> {names[child]}"
        if forbidden[child] >> parent & 1:
            raise DataError(f"{arc} is also forbidden. Remove it from one of the lists.")
        if too_late[child] >> parent & 1:
            raise DataError(
                f"{arc} runs from a later tier to an earlier one. Change the arc or the tiers."
            )
        if required[child].bit_count() > max_parents:
            raise DataError(
                f"{names[child]} has {required[child].bit_count()} required parents, but "
                f"{option('max_parents')} is {max_parents}. Raise it, or require fewer arcs."
            )

    allowed = [
        required[child] | parents & ~(forbidden[child] | too_late[child])
        for child, parents in enumerate(no_constraints(levels).allowed)
    ]
    return Constraints(required, required if knowledge.is_complete else allowed, max_parents)


def no_constraints(levels: Sequence[int]) -> Constraints:
    """Allow every arc but those of constants, which are free, explain nothing, and would tie."""
    varying = set_of(variable for variable, count in enumerate(levels) if count > 1)
    allowed = [varying & ~(1 << child) if count > 1 else 0 for child, count in enumerate(levels)]
    return Constraints([0] * len(levels), allowed, len(levels))
