"""Every marginal, or the most probable state of everything, by two-pass belief propagation.

The collect pass multiplies the network's factors into one, as a single query does. The distribute
pass hands each product what the rest of the network says of it. Factors hold logarithms.
"""

import numpy as np

from bayestwostep.arrays import MISSING, Codes, Floats
from bayestwostep.networks.graphs import members, set_of
from bayestwostep.networks.inference.elimination import (
    Factor,
    family_factor,
    product_of,
    schedule_products,
    summed_to,
)
from bayestwostep.networks.model import Network


class Propagation:
    """For one row of evidence, (variables, 1), that leaves some variable unknown."""

    def __init__(self, network: Network, evidence: Codes) -> None:
        unknown = np.flatnonzero(evidence[:, 0] == MISSING).tolist()
        hidden = set_of(unknown)
        self._families = [family_factor(network, v, hidden, evidence) for v in range(len(evidence))]
        scopes = [scope for scope, _ in self._families]
        self.schedule = schedule_products(scopes, unknown[0], network.levels)

    def _collect(self, by_maximum: bool) -> tuple[list[Factor], dict[int, list[int]]]:
        """The families and then their products; and by place, the factors of each product."""
        factors, inputs_of = list(self._families), {}
        live = list(range(len(factors)))
        for positions, kept in [*self.schedule.steps, ([0], 0)]:
            inputs_of[len(factors)] = inputs = [live.pop(position) for position in positions]
            live.append(len(factors))
            factors.append(summed_to(product_of([factors[i] for i in inputs]), kept, by_maximum))
        return factors, inputs_of

    def marginals(self) -> dict[int, Floats] | None:
        """Of each unknown variable; None if the evidence is impossible."""
        factors, inputs_of = self._collect(by_maximum=False)
        total = factors[-1][1]
        if np.isneginf(total).all():
            return None
        messages: dict[int, Factor] = {len(factors) - 1: (0, -total)}
        found = {}
        for output, inputs in reversed(inputs_of.items()):
            belief = product_of([messages.pop(output), *(factors[place] for place in inputs)])
            for variable in members(belief[0] & ~factors[output][0]):
                found[variable] = np.exp(summed_to(belief, 1 << variable)[1][0])
            for place in inputs_of.keys() & inputs:
                scope, own = factors[place]
                divisor = np.where(np.isneginf(own), 0, own)
                messages[place] = scope, summed_to(belief, scope)[1] - divisor
        return found

    def most_probable(self) -> tuple[dict[int, int], float] | None:
        """The likeliest state of all the unknown variables together, and its probability."""
        total = self._collect(by_maximum=False)[0][-1][1].item()
        if total == -np.inf:
            return None
        factors, inputs_of = self._collect(by_maximum=True)
        states: dict[int, int] = {}
        for inputs in reversed(inputs_of.values()):
            scope, product = product_of([factors[place] for place in inputs])
            given = product[(0, *(states.get(v, slice(None)) for v in members(scope)))]
            undecided = [variable for variable in members(scope) if variable not in states]
            best = np.unravel_index(np.argmax(given), np.shape(given))
            states |= zip(undecided, map(int, best))
        return states, float(np.exp(factors[-1][1].item() - total))
