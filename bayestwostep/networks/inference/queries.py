"""Questions to a network in the user's terms: names, states and raw values."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayestwostep.arrays import MISSING, Codes, Floats
from bayestwostep.data.columns import Columns, columns_of
from bayestwostep.errors import DataError, UsageError, option, some
from bayestwostep.networks.constraints import number_names
from bayestwostep.networks.equivalence import compelled_parents
from bayestwostep.networks.graphs import (
    arcs_of,
    markov_blanket,
    neighbours_of,
    set_of,
    with_ancestors,
)
from bayestwostep.networks.inference.elimination import posterior
from bayestwostep.networks.inference.propagation import Propagation
from bayestwostep.networks.model import Network

MOST_JOINT_STATES = 1_000_000
_FEW_TARGETS = 3  # are quicker alone, as most of the network then drops out
_SMALL_ENOUGH_CELLS = 1 << 22  # for two passes over everything; beyond it targets go alone


@dataclass(frozen=True)
class Question:
    network: Network  # without the arcs into the variables that are set
    targets: list[int]
    evidence: Codes  # (variables, 1)
    stated: list[str]  # the evidence, as it was given
    warnings: list[str]

    @staticmethod
    def of(
        network: Network, targets: Sequence[str], given: Mapping[str, str], do: Mapping[str, str]
    ) -> "Question":
        """The default targets are all the nodes that are neither given nor set."""
        if both := sorted(given.keys() & do.keys()):
            raise UsageError(
                f"{some(both)} cannot be in both {option('given')} and {option('do')}."
            )
        names, known = network.names, {**given, **do}
        asked = targets or [name for name in names if name not in known] or names
        numbers = number_names(dict.fromkeys(asked), names, option("target"))
        observed, was_set = _states(network, given, "given"), _states(network, do, "do")
        evidence = np.full((len(names), 1), MISSING, np.uint8)
        for variable, state in (observed | was_set).items():
            evidence[variable] = state
        stated = [f"{name}={text}" for name, text in known.items()]
        warnings = _direction_warnings(network, list(was_set), numbers)
        return Question(_intervened(network, was_set), numbers, evidence, stated, warnings)

    def _impossible(self) -> DataError:
        return DataError(
            f"the evidence is impossible: this network gives probability 0 to "
            f"{some(self.stated, 8)}. Check it, or leave some out."
        )

    def _unknown(self, variable: int) -> bool:
        return bool(self.evidence[variable, 0] == MISSING)

    def marginals(self) -> Columns:
        found: dict[int, Floats] | None = {}
        if sum(map(self._unknown, self.targets)) > _FEW_TARGETS:
            propagation = Propagation(self.network, self.evidence)
            if propagation.schedule.cells <= _SMALL_ENOUGH_CELLS:
                found = propagation.marginals()
        if found is None:
            raise self._impossible()
        rows = []
        for target in self.targets:
            variable = self.network.variables[target]
            shares = found[target] if target in found else self._joint([target])
            rows += [(variable.name, *pair) for pair in zip(variable.states, shares.tolist())]
        return columns_of("node state probability", rows)

    def _joint(self, targets: list[int]) -> Floats:
        """P(t1) P(t2 | t1)..., flat, with the last changing fastest.

        One that is given is certain.
        """
        evidence, joint = self.evidence, np.ones(1)
        for target in targets:
            shares = np.nan_to_num(posterior(self.network, target, evidence))
            states = np.arange(shares.shape[1])
            if not self._unknown(target):
                shares = (shares > 0) & (states == self.evidence[target, 0])
            joint = (joint[:, None] * shares).ravel()
            evidence = evidence.repeat(len(states), axis=1)
            evidence[target] = np.tile(states, len(shares))
        if not joint.any():
            raise self._impossible()
        return joint

    def _joint_table(self) -> Floats:
        """With an axis for each target."""
        shape = [self.network.levels[target] for target in self.targets]
        if math.prod(shape) > MOST_JOINT_STATES / max(len(self.network.graph) / 100, 1):
            raise DataError(
                f"the targets have too many joint states. Name fewer with {option('target')}."
            )
        return self._joint(self.targets).reshape(shape)

    def joint(self) -> Columns:
        table, variables = self._joint_table(), [self.network.variables[t] for t in self.targets]
        columns: Columns = {
            variable.name: np.array(variable.states, object)[codes.ravel()].tolist()
            for variable, codes in zip(variables, np.indices(table.shape))
        }
        heading = "probability_" if "probability" in columns else "probability"
        return columns | {heading: table.ravel().tolist()}

    def most_probable(self) -> Columns:
        """The likeliest joint state of the targets. Each row has the probability of the whole."""
        unknown = [v for v in range(len(self.network.graph)) if self._unknown(v)]
        if sorted(self.targets) == unknown:
            propagation = Propagation(self.network, self.evidence)
            propagation.schedule.refuse_if_large()
            if (found := propagation.most_probable()) is None:
                raise self._impossible()
            states, probability = found
        else:
            table = self._joint_table()
            best = np.unravel_index(table.argmax(), table.shape)
            states, probability = dict(zip(self.targets, map(int, best))), float(table.max())
        variables = self.network.variables
        rows = (
            (variables[t].name, variables[t].states[states[t]], probability) for t in self.targets
        )
        return columns_of("node state probability", rows)


def _states(network: Network, stated: Mapping[str, str], name: str) -> dict[int, int]:
    states = {}
    for number, text in zip(number_names(stated, network.names, option(name)), stated.values()):
        variable = network.variables[number]
        if (code := variable.code_of(text)) is None:
            or_a_number = "" if variable.cuts is None else "a number or "
            raise DataError(
                f"{option(name)}: {variable.name!r} has no state {text!r}. "
                f"Give {or_a_number}one of {some(variable.states, 12)}."
            )
        states[number] = code
    return states


def _intervened(network: Network, states: Mapping[int, int]) -> Network:
    """Pearl's intervention: these variables lose their parents, and take these states."""
    graph, tables = list(network.graph), list(network.tables)
    for variable, state in states.items():
        graph[variable], tables[variable] = 0, np.eye(tables[variable].shape[-1])[state]
    return replace(network, graph=graph, tables=tuple(tables))


def _direction_warnings(network: Network, were_set: list[int], targets: list[int]) -> list[str]:
    """An effect depends on the graph only through the parents of what is set."""
    if not were_set:
        return []
    compelled, names = network.compelled or compelled_parents(network.graph), network.names
    linked = with_ancestors(neighbours_of(network.graph), set_of(targets))
    doubtful = [
        f"{names[parent]} -> {names[child]}"
        for parent, child in arcs_of(network.graph)
        if (parent in were_set or child in were_set)
        and linked >> child & 1
        and not compelled[child] >> parent & 1
    ]
    if not doubtful:
        return []
    return [
        f"The answer rests on {some(doubtful)}, whose direction is not known. Fix it with "
        f"{option('tiers')} or {option('require')} when you learn the network."
    ]


def blanket_table(network: Network, targets: Sequence[str] = ()) -> Columns:
    """The Markov blanket of each target; by default, of every node."""
    names = network.names
    rows = (
        (names[target], names[member], role)
        for target in number_names(dict.fromkeys(targets or names), names, option("target"))
        for member, role in markov_blanket(network.graph, target).items()
    )
    return columns_of("node member role", rows)
