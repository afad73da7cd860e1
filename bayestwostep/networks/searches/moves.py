"""An order of the variables, in which each takes its cheapest listed family of earlier ones."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import islice

from bayestwostep.networks.graphs import members, set_of, with_ancestors
from bayestwostep.networks.searches.candidates import Candidates

Snapshot = tuple[list[int], list[int], list[int], list[int], list[float]]


class Ordering:
    """The state of a search. Methods that change it return the variables to revisit."""

    def __init__(self, candidates: Candidates, order: Sequence[int]) -> None:
        size = len(order)
        self._families, self._uses = candidates.families, candidates.uses
        self.order = list(order)
        self.position = [0] * size
        self.onward = [0] * size  # each variable with all that follow it: what it cannot use
        self.parents = [0] * size
        self.costs = [0.0] * size
        self.rearrange(0, order, order)

    def snapshot(self) -> Snapshot:
        """A copy of the state, for `restore`."""
        return self.order[:], self.position[:], self.onward[:], self.parents[:], self.costs[:]

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to a snapshot, which is used up."""
        self.order, self.position, self.onward, self.parents, self.costs = snapshot

    def choose_parents(self, variables: Iterable[int]) -> int:
        """Give each variable its best family. Returns those at either end of a changed family."""
        touched = 0
        for child in variables:
            blocked = self.onward[child]
            for cost, parents in self._families[child]:
                if not parents & blocked:
                    if parents != self.parents[child]:
                        touched |= 1 << child | parents | self.parents[child]
                    self.costs[child], self.parents[child] = cost, parents
                    break
        return touched

    def rearrange(self, start: int, segment: Sequence[int], moved: Iterable[int]) -> int:
        """Reorder the variables from `start` on. Those not `moved` keep their relative order."""
        end = start + len(segment)
        position, onward, costs, parents = self.position, self.onward, self.costs, self.parents
        self.order[start:end] = segment
        following = onward[self.order[end]] if end < len(self.order) else 0
        for place in range(end - 1, start - 1, -1):
            variable = segment[place - start]
            position[variable] = place
            onward[variable] = following = following | 1 << variable
        affected = set(moved)
        for variable in tuple(affected):
            for child, families in self._uses[variable].items():
                if start <= position[child] < end and (
                    families[0][0] < costs[child]
                    if position[child] > position[variable]
                    else parents[child] >> variable & 1
                ):
                    affected.add(child)
        return self.choose_parents(affected)

    def move(self, variable: int, place: int) -> int:
        """Put a variable just before the one now at `place`."""
        here = self.position[variable]
        if place <= here:
            return self.rearrange(place, [variable, *self.order[place:here]], [variable])
        return self.rearrange(here, [*self.order[here + 1 : place], variable], [variable])

    def neighbours(self, variable: int) -> list[int]:
        """A variable's present parents and children."""
        parents = self.parents
        children = [child for child in self._uses[variable] if parents[child] >> variable & 1]
        return members(parents[variable]) + children

    def reverse(self, group: Sequence[int]) -> int:
        """Reverse the order of some variables, and bring them all to the place of the first.

        Their other ancestors come along in front, so few arcs outside the group are broken.
        """
        backwards = sorted(group, key=self.position.__getitem__, reverse=True)
        start, inside = self.position[backwards[-1]], set_of(group)
        segment = self.order[start : self.position[backwards[0]] + 1]
        moved = with_ancestors(self.parents, inside, within=self.onward[segment[0]])
        ancestors = sorted(members(moved ^ inside), key=self.position.__getitem__)
        front = ancestors + backwards
        leaving = set(front)
        return self.rearrange(start, front + [v for v in segment if v not in leaving], front)

    def _gains_after(self, variable: int) -> list[tuple[int, float]]:
        """The place of each variable that gains from following this one, and how much it gains."""
        position, onward, costs, chosen = self.position, self.onward, self.costs, self.parents
        here, bit = position[variable], 1 << variable
        gains = []
        for child, families in self._uses[variable].items():
            if position[child] < here:
                current = costs[child]
                if families[0][0] < current:
                    blocked = onward[child] ^ bit
                    for cost, parents in families:
                        if cost >= current:
                            break
                        if not parents & blocked:
                            gains.append((position[child], current - cost))
                            break
            elif chosen[child] & bit:
                current, blocked, listed = costs[child], onward[child] | bit, self._families[child]
                for cost, parents in islice(listed, bisect_left(listed, (current, 0)), None):
                    if not parents & blocked:
                        gains.append((position[child], cost - current))
                        break
        gains.sort()
        return gains

    def reinsert(self, variable: int, *, sideways: bool) -> int:
        """Move a variable to the place where the whole network is cheapest.

        A later place only widens its own choice, so the places worth trying are the end and those
        just before a variable that gains from following it. With `sideways`, an equally good
        place will do.
        """
        gains = self._gains_after(variable)
        order, onward, here = self.order, self.onward, self.position[variable]
        slots = []  # each place, what the variables before it forgo, and who is not available
        forgone, best, current = 0.0, self.costs[variable], 0
        bit = blocked = 1 << variable
        for place, gain in gains:
            slots.append((place, forgone, onward[order[place]] | bit))
            forgone += gain
            if place < here:
                best, current = best + gain, current + 1
        slots.append((len(order), forgone, blocked))
        current, best_place = slots[current][0], None

        place, forgone, blocked = slots.pop()
        for cost, parents in self._families[variable]:
            if parents & blocked:
                continue
            if cost > best:
                break
            while not parents & blocked:
                total = cost + forgone
                if total < best or (sideways and total == best and place != current):
                    best, best_place = total, place
                if not slots:
                    return 0 if best_place is None else self.move(variable, best_place)
                place, forgone, blocked = slots.pop()
        return 0 if best_place is None else self.move(variable, best_place)
