"""Questions to a network in the user's terms: names, states and raw values."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from bayestwostep.arrays import EVERY, MISSING, Codes, Floats
from bayestwostep.data.columns import Columns, columns_of
from bayestwostep.data.spelling import is_number
from bayestwostep.errors import DataError, UsageError, option, some
from bayestwostep.networks.constraints import number_names
from bayestwostep.networks.equivalence import compelled_parents, doubtful_arcs
from bayestwostep.networks.graphs import (
    markov_blanket,
    set_of,
)
from bayestwostep.networks.inference.elimination import posterior
from bayestwostep.networks.inference.posteriors import (
    FEWEST_EFFECTIVE_DRAWS,
    Answers,
    Posteriors,
    sampling_notes,
)
from bayestwostep.networks.inference.propagation import Propagation
from bayestwostep.networks.model import Network
from bayestwostep.networks.variables import Observations
from bayestwostep.records import value_record

MOST_JOINT_STATES = 1_000_000
_FEW_TARGETS = 3  # are quicker alone, as most of the network then drops out
_SMALL_ENOUGH_CELLS = 1 << 22  # for two passes over everything; beyond it targets go alone
_MOST_SEPARATE_TARGETS = 100  # each may be exact alone, but takes a pass over its ancestors
_DRAWS = (50_000, 500_000)  # the first gives a standard error of about 0.002


@value_record
class Question(ABC):
    network: Network  # without the arcs into the variables that are set
    targets: list[int]
    evidence: Codes  # (variables, 1); of a measured variable, its bin
    stated: list[str]  # the evidence, as it was given
    warnings: list[str]
    notes: list[str]  # on the answer, once it has been given

    @staticmethod
    def of(
        network: Network,
        targets: Sequence[str],
        given: Mapping[str, str],
        do: Mapping[str, str],
        seed: int = 0,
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
        warnings = _direction_warnings(network, list(was_set), [*numbers, *observed])
        if network.tables:
            intervened = _intervened(network, was_set)
            return _TableQuestion(intervened, numbers, evidence, stated, warnings, [])

        values = {name: text for name, text in given.items() if is_number(text)}
        cells = cells_of(network, values, "given") | cells_of(network, do, "do")
        scores = {v: cell for v, cell in cells.items() if network.variables[v].scale}
        warnings += beyond_training(network, values | dict(do))
        cut = replace(
            network, graph=[0 if v in was_set else own for v, own in enumerate(network.graph)]
        )
        return _MeasuredQuestion(cut, numbers, evidence, stated, warnings, [], scores, seed)

    def _unknown(self, variable: int) -> bool:
        return bool(self.evidence[variable, 0] == MISSING)

    @abstractmethod
    def _marginals(self) -> dict[int, Floats]:
        """Of each target."""

    @abstractmethod
    def _joint(self, targets: list[int]) -> Floats:
        """Flat, with the last changing fastest. One that is given is certain."""

    def marginals(self) -> Columns:
        found, variables = self._marginals(), self.network.variables
        rows = (
            (variables[target].name, *pair)
            for target in self.targets
            for pair in zip(variables[target].states, found[target].tolist())
        )
        return columns_of("node state probability", rows)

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

    def _most_probable(self) -> tuple[dict[int, int], float]:
        table = self._joint_table()
        best = np.unravel_index(table.argmax(), table.shape)
        return dict(zip(self.targets, map(int, best))), float(table.max())

    def most_probable(self) -> Columns:
        """The likeliest joint state of the targets. Each row has the probability of the whole."""
        (states, probability), variables = self._most_probable(), self.network.variables
        rows = (
            (variables[t].name, variables[t].states[states[t]], probability) for t in self.targets
        )
        return columns_of("node state probability", rows)


class _TableQuestion(Question):
    """Every answer is exact."""

    def _impossible(self) -> DataError:
        return DataError(
            f"the evidence is impossible: this network gives probability 0 to "
            f"{some(self.stated, 8)}. Check it, or leave some out."
        )

    def _marginals(self) -> dict[int, Floats]:
        found: dict[int, Floats] | None = {}
        if sum(map(self._unknown, self.targets)) > _FEW_TARGETS:
            propagation = Propagation(self.network, self.evidence)
            if propagation.schedule.cells <= _SMALL_ENOUGH_CELLS:
                found = propagation.marginals()
        if found is None:
            raise self._impossible()
        return {t: found[t] if t in found else self._joint([t]) for t in self.targets}

    def _joint(self, targets: list[int]) -> Floats:
        """P(t1) P(t2 | t1)..."""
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

    def _most_probable(self) -> tuple[dict[int, int], float]:
        unknown = [v for v in range(len(self.network.graph)) if self._unknown(v)]
        if sorted(self.targets) != unknown:
            return super()._most_probable()
        propagation = Propagation(self.network, self.evidence)
        propagation.schedule.refuse_if_large()
        if (found := propagation.most_probable()) is None:
            raise self._impossible()
        return found


@value_record
class _MeasuredQuestion(Question):
    """A measured target is summarised by its bins."""

    scores: dict[int, float]  # of the measured variables whose values are known
    seed: int

    @cached_property
    def _posteriors(self) -> Posteriors:
        variables, codes = self.network.variables, self.evidence.copy()
        only_bins = (v for v, own in enumerate(variables) if own.scale and v not in self.scores)
        bins = {v: int(codes[v, 0]) for v in only_bins if not self._unknown(v)}
        codes[list(bins)] = MISSING
        scores = {variable: np.array([score]) for variable, score in self.scores.items()}
        return Posteriors(
            self.network, Observations(variables, codes, scores), _DRAWS, self.seed, bins
        )

    def _checked(self, answers: Sequence[Answers]) -> Floats:
        """Their probabilities, end to end."""
        shares = np.concatenate([own.values[0] for own in answers])
        if np.isnan(shares).any():
            raise DataError(
                f"the evidence is too unlikely for the sampler: fewer than "
                f"{FEWEST_EFFECTIVE_DRAWS} of its draws fit {some(self.stated, 8)}. Check it, or "
                "leave some out."
            )
        self.notes.extend(sampling_notes(np.concatenate([own.errors for own in answers])))
        return shares

    def _certain(self, target: int) -> Floats:
        return np.asarray(np.arange(self.network.levels[target]) == self.evidence[target, 0], float)

    def _marginals(self) -> dict[int, Floats]:
        found = {t: self._certain(t) for t in self.targets if not self._unknown(t)}
        if unknown := [target for target in self.targets if target not in found]:
            groups = [unknown] if len(unknown) > _MOST_SEPARATE_TARGETS else [[t] for t in unknown]
            shares = self._checked([self._posteriors.marginals(group) for group in groups])
            ends = np.cumsum([self.network.levels[target] for target in unknown])
            found.update(zip(unknown, np.split(shares, ends)))
        return found

    def _joint(self, targets: list[int]) -> Floats:
        unknown = [target for target in targets if self._unknown(target)]
        shares = self._checked([self._posteriors.joint(unknown)]) if unknown else np.ones(1)
        joint = np.zeros([self.network.levels[target] for target in targets])
        where = tuple(EVERY if t in unknown else int(self.evidence[t, 0]) for t in targets)
        joint[where] = shares.reshape(joint[where].shape)
        return joint.ravel()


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


def cells_of(network: Network, stated: Mapping[str, str], name: str) -> dict[int, float]:
    """By variable, the number of its state, or the normal score of its value if it is measured."""
    cells = dict[int, float](_states(network, stated, name))
    for number, text in zip(cells, stated.values()):
        variable = network.variables[number]
        if variable.scale:
            if not is_number(text):
                raise DataError(
                    f"{option(name)}: {variable.name!r} is continuous, so give a number, not a bin."
                )
            cells[number] = float(variable.scale.score_of(np.array(float(text))))
    return cells


def beyond_training(network: Network, stated: Mapping[str, str]) -> list[str]:
    """A warning for each measured value that lies outside the range that was learnt from."""
    scales = {variable.name: variable.scale for variable in network.variables}
    return [
        f"{name}={text} is outside the training range, {scale.values[0]:g} to "
        f"{scale.values[-1]:g}, so the nearest value in that range is used."
        for name, text in stated.items()
        if (scale := scales[name]) and not scale.values[0] <= float(text) <= scale.values[-1]
    ]


def _intervened(network: Network, states: Mapping[int, int]) -> Network:
    """Pearl's intervention: these variables lose their parents, and take these states."""
    graph, tables = list(network.graph), list(network.tables)
    for variable, state in states.items():
        graph[variable], tables[variable] = 0, np.eye(tables[variable].shape[-1])[state]
    return replace(network, graph=graph, tables=tuple(tables), fitted=())


def _direction_warnings(network: Network, were_set: list[int], targets: list[int]) -> list[str]:
    if not were_set:
        return []
    compelled, names = network.compelled or compelled_parents(network.graph), network.names
    arcs = doubtful_arcs(network.graph, compelled, set_of(were_set), set_of(targets))
    doubtful = [f"{names[parent]} -> {names[child]}" for parent, child in arcs]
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
