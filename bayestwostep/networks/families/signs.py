"""Whether a child rises or falls with a parent, given its other parents."""

import numpy as np

from bayestwostep.arrays import Floats
from bayestwostep.data import vocabulary
from bayestwostep.networks.families.score import FamilyScore
from bayestwostep.networks.graphs import Graph, members
from bayestwostep.networks.variables import Observations

_MOST_ROWS = 20_000  # which settle a sign that is worth showing
# Of the arc's information, that a straight line must carry. It misses much of any link of counts.
_LEAST_LINEAR_SHARE = 1 / 3


def _as_number(data: Observations, number: int) -> Floats | None:
    if number in data.scores:
        return data.scores[number]
    states, is_binned = data.variables[number].states, data.variables[number].cuts is not None
    order = range(len(states)) if is_binned else vocabulary.in_rising_order(states)
    return None if order is None else np.array(order, float)[data.codes[number]]


def arc_signs(data: Observations, graph: Graph, score: FamilyScore) -> dict[tuple[int, int], str]:
    """`+` or `-`, for the arcs between ordered variables that are mostly a trend."""
    data = data.with_rows(slice(None, None, 1 + len(data.weights) // _MOST_ROWS))
    numbers, signs = [_as_number(data, variable) for variable in range(len(graph))], {}
    for child, parents in enumerate(graph):
        for parent in members(parents):
            cause, effect = numbers[parent], numbers[child]
            if cause is None or effect is None:
                continue
            others = parents ^ 1 << parent
            correlation = _partial_correlation(cause, effect, data.unless_set(child), others)
            gain = score.log_loss(child, others) - score.log_loss(child, parents)
            linear = -np.log1p(-min(correlation**2, 1 - 1e-9)) / 2
            if correlation and linear >= _LEAST_LINEAR_SHARE * (gain / score.rows):
                signs[parent, child] = "+" if correlation > 0 else "-"
    return signs


def _partial_correlation(first: Floats, second: Floats, data: Observations, given: int) -> float:
    roots = np.sqrt(data.weights)
    design = np.vstack([roots, data.design(members(given)) * roots])
    pair = np.stack([first, second]) * roots
    fitted = np.linalg.lstsq(design @ design.T, design @ pair.T, rcond=None)[0]
    residuals = pair - fitted.T @ design
    products = residuals @ residuals.T
    spread = np.sqrt(products[0, 0] * products[1, 1])
    return float(products[0, 1] / spread) if spread > 1e-6 else 0.0
