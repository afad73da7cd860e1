"""The network of least MDL, by dynamic programming over subsets (Silander and Myllymäki's method).

Arrays have one entry for each subset of the variables, indexed by the subset's bits.
"""

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.networks.constraints import Constraints
from bayestwostep.networks.families.score import FamilyScore

MOST_VARIABLES = 20  # time and memory double with each


def search_exactly(score: FamilyScore, constraints: Constraints) -> list[int]:
    """The optimum among all networks that the constraints permit."""
    variables = range(score.size)
    subsets: Ints = np.arange(1 << score.size)

    def permitted(child: int) -> Ints:
        required = constraints.required[child]
        return np.flatnonzero(
            (subsets & required == required)
            & (subsets & ~constraints.allowed[child] == 0)
            & (np.bitwise_count(subsets) <= constraints.max_parents)
        )

    family_costs = score.subset_costs(permitted)
    last = _best_last_variables([_least_over_subsets(family_costs(v), v) for v in variables])
    graph, earlier = [0] * score.size, len(subsets) - 1
    while earlier:
        child = int(last[earlier])
        earlier ^= 1 << child
        graph[child] = int(np.where(subsets & ~earlier, np.inf, family_costs(child)).argmin())
    return graph


def _least_over_subsets(costs: Floats, child: int) -> Floats:
    """For each set without `child`, the least cost of a subset. The child's bit is squeezed out."""
    least = costs.reshape(-1, 2, 1 << child)[:, 0].flatten()
    for bit in range(len(least).bit_length() - 1):
        halves = least.reshape(-1, 2, 1 << bit)
        np.minimum(halves[:, 1], halves[:, 0], out=halves[:, 1])
    return least


def _best_last_variables(least_costs: list[Floats]) -> Ints:
    """total(S) = min_v total(S - v) + least_costs[v](S - v); returns each subset's best v."""
    sizes = np.bitwise_count(np.arange(1 << len(least_costs)))
    totals, last = np.where(sizes, np.inf, 0.0), np.zeros(len(sizes), np.int8)
    for size in range(len(least_costs)):
        layer = np.flatnonzero(sizes == size)
        for child, least in enumerate(least_costs):
            bit = 1 << child
            earlier = layer[layer & bit == 0]
            above, below = earlier & -bit, earlier & (bit - 1)
            total = totals[earlier] + least[above >> 1 | below]
            better = total < totals[earlier | bit]
            totals[earlier[better] | bit], last[earlier[better] | bit] = total[better], child
    return last
