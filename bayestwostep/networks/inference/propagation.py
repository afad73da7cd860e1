"""Every marginal, or the most probable state of everything, in one pass up and one down.

The way up multiplies the network's factors into one, as a single query does. The way down hands
each product what the rest of the network says of it. Factors hold logarithms, as in `inference`.
"""

from dataclasses import dataclass

import numpy as np

from bayestwostep.arrays import MISSING, Codes, Floats
from bayestwostep.networks.graphs import members, set_of
from bayestwostep.networks.inference.elimination import Factor, family_factor, product_of, summed_to
from bayestwostep.networks.inference.schedule import Schedule, schedule_products
from bayestwostep.networks.model import Network


@dataclass(frozen=True, eq=False)
class _Step:
    inputs: list[int]  # places among all the factors
    output: int


class Passes:
    """For one row of evidence, (variables, 1), that leaves some variable unknown."""

    def __init__(self, network: Network, evidence: Codes) -> None:
        self._network, self._evidence = network, evidence
        hidden = np.flatnonzero(evidence[:, 0] == MISSING).tolist()
        self._hidden = set_of(hidden)
        self._scopes = [
            (parents | 1 << v) & self._hidden for v, parents in enumerate(network.graph)
        ]
        levels = [len(variable.states) for variable in network.variables]
        self.schedule: Schedule = schedule_products(self._scopes, hidden[0], levels)

    def _up(self, by_maximum: bool) -> tuple[list[Factor], list[_Step]]:
        with np.errstate(divide="ignore"):
            factors = [
                (
                    scope,
                    family_factor(
                        self._network, np.log(table), child, self._hidden, self._evidence
                    ),
                )
                for child, (scope, table) in enumerate(zip(self._scopes, self._network.tables))
            ]
        live, steps = list(range(len(factors))), []
        for positions, kept in [*self.schedule.steps, ([0], 0)]:
            steps.append(_Step([live.pop(position) for position in positions], len(factors)))
            product = product_of([factors[place] for place in steps[-1].inputs])
            live.append(len(factors))
            factors.append(summed_to(product, kept, by_maximum))
        return factors, steps

    def marginals(self) -> dict[int, Floats] | None:
        """Of each unknown variable; None if the evidence is impossible."""
        factors, steps = self._up(by_maximum=False)
        total = factors[-1][1]
        if np.isneginf(total).all():
            return None
        outside: dict[int, Factor] = {len(factors) - 1: (0, -total)}
        found = {}
        for step in reversed(steps):
            belief = product_of(
                [outside.pop(step.output), *(factors[place] for place in step.inputs)]
            )
            for variable in members(belief[0] & ~factors[step.output][0]):
                found[variable] = np.exp(summed_to(belief, 1 << variable)[1][0])
            for place in (place for place in step.inputs if place >= len(self._scopes)):
                scope, own = factors[place]
                outside[place] = (
                    scope,
                    summed_to(belief, scope)[1] - np.where(np.isneginf(own), 0, own),
                )
        return found

    def most_probable(self) -> tuple[dict[int, int], float] | None:
        """The likeliest state of all the unknown variables together, and its probability."""
        total = self._up(by_maximum=False)[0][-1][1].item()
        if total == -np.inf:
            return None
        factors, steps = self._up(by_maximum=True)
        states: dict[int, int] = {}
        for step in reversed(steps):
            scope, product = product_of([factors[place] for place in step.inputs])
            given = product[
                (0, *(states.get(variable, slice(None)) for variable in members(scope)))
            ]
            open_variables = [variable for variable in members(scope) if variable not in states]
            best = np.unravel_index(np.argmax(given), np.shape(given))
            states |= zip(open_variables, map(int, best))
        return states, float(np.exp(factors[-1][1].item() - total))
