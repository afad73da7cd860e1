"""The order in which to multiply factors and sum out variables. A scope is a set of variables."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import opt_einsum

from bayestwostep.errors import DataError, option
from bayestwostep.networks.graphs import members, set_of

MOST_CELLS = 1 << 26
"""The largest table that a query may build: half a gigabyte."""

_GOOD_ENOUGH_CELLS = 1 << 18  # quicker to multiply than to plan again


@dataclass(frozen=True, eq=False)
class Schedule:
    """Each step takes factors from a list, by falling position, and appends their product."""

    steps: list[tuple[list[int], int]]  # the positions, and the scope that is kept
    cells: int  # of the largest product; the steps stop at one above MOST_CELLS

    def refuse_if_large(self) -> None:
        if self.cells > MOST_CELLS:
            raise DataError(
                f"an exact answer needs a table of more than {MOST_CELLS:,} cells, which is the "
                f"limit. Give other evidence, or learn with a lower {option('max_parents')}."
            )


def schedule_products(scopes: Sequence[int], target: int, levels: Sequence[int]) -> Schedule:
    """Reduce the factors to one over `target`, through tables that stay small."""
    sets = [set(members(scope)) for scope in scopes]
    greedy = opt_einsum.paths.greedy(sets, {target}, dict(enumerate(levels)))
    schedule = _follow(greedy, scopes, target, levels)
    if schedule.cells <= _GOOD_ENOUGH_CELLS:
        return schedule
    # On networks with many loops, such as pedigrees, the greedy order can be wildly off.
    other = _follow(_least_fill(scopes, target, levels), scopes, target, levels)
    return other if other.cells < schedule.cells else schedule


def _follow(
    path: Iterable[Sequence[int]], scopes: Sequence[int], target: int, levels: Sequence[int]
) -> Schedule:
    live, steps, cells = list(scopes), [], 1
    uses = Counter(variable for scope in (*scopes, 1 << target) for variable in members(scope))
    for positions in (sorted(step, reverse=True) for step in path):
        inside = Counter(v for position in positions for v in members(live.pop(position)))
        kept = [variable for variable in inside if uses[variable] > inside[variable]]
        uses.subtract(inside)
        uses.update(kept)
        live.append(set_of(kept))
        steps.append((positions, live[-1]))
        cells = max(cells, math.prod(levels[variable] for variable in inside))
        if cells > MOST_CELLS:
            break
    return Schedule([*steps, ([0], 1 << target)], cells)


def _least_fill(scopes: Sequence[int], target: int, levels: Sequence[int]) -> Iterator[list[int]]:
    """Always sum out the variable whose neighbours lack the fewest links, weighted by states."""
    linked: dict[int, int] = {}
    for scope in scopes:
        for variable in members(scope):
            linked[variable] = linked.get(variable, 0) | scope

    def fill(variable: int) -> tuple[int, int]:
        around = members(linked[variable])
        lacking = ((a, b) for a in around for b in members(linked[variable] & ~linked[a]))
        return sum(levels[a] * levels[b] for a, b in lacking), math.prod(levels[a] for a in around)

    live, fills = list(scopes), {v: fill(v) for v in linked if v != target}
    while fills:
        variable = min(fills, key=fills.__getitem__)
        del fills[variable]
        bit = 1 << variable
        yield [position for position, scope in enumerate(live) if scope & bit]
        neighbours = nearby = linked.pop(variable) ^ bit
        live = [*(scope for scope in live if not scope & bit), neighbours]
        for neighbour in members(neighbours):
            linked[neighbour] = (linked[neighbour] | neighbours) ^ bit
            nearby |= linked[neighbour]
        fills |= {v: fill(v) for v in members(nearby) if v != target}
    yield list(range(len(live)))
