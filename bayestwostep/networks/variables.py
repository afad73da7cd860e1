"""A network's variables, and the rows that it is learnt from."""

from collections.abc import Sequence
from dataclasses import field, replace
from functools import cached_property

import numpy as np

from bayestwostep.arrays import MISSING, Bools, Codes, Floats, Index, Ints, Numbers, as_floats
from bayestwostep.counting.bins import assign_bins
from bayestwostep.counting.families import distinct_rows
from bayestwostep.counting.scales import Scale
from bayestwostep.data.features import Alleles
from bayestwostep.data.spelling import find_level, is_number
from bayestwostep.networks.graphs import set_of
from bayestwostep.records import record, value_record


@value_record
class Variable:
    """A node. A binned one has `cuts`, and a value on a cut belongs to the lower state."""

    name: str
    states: tuple[str, ...]
    cuts: tuple[float, ...] | None = None
    alleles: Alleles | None = None
    scale: Scale | None = None  # if it is measured: the bins then only summarise it

    @property
    def width(self) -> int:
        """Its columns in a regression: a normal score, or an indicator for each state but one."""
        return 1 if self.scale else len(self.states) - 1

    @property
    def cut_scores(self) -> Floats:
        """The normal scores that part a measured variable's bins."""
        assert self.scale
        return self.scale.score_above(np.array(self.cuts))

    def code_of(self, text: str) -> int | None:
        """The state that a label or a raw value stands for, if any."""
        if self.cuts is not None and is_number(text) and text not in self.states:
            return int(np.searchsorted(self.cuts, float(text)))
        return find_level(text, self.states)


@record
class Nodes:
    variables: tuple[Variable, ...]

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    @cached_property
    def levels(self) -> list[int]:
        return [len(variable.states) for variable in self.variables]


@record
class Adjustment:
    """What a search must know of rows that were adjusted for batches, depth or groups."""

    lost_rows: float  # the degrees of freedom that this took
    lost_groups: float  # those of them that lay between groups
    constants: int  # the set of variables that never vary within a group
    unproven: Sequence[int]  # for each variable, the set that only the design ties it to
    is_dynamic: bool


@record
class Observations(Nodes):
    """Weighted rows. Variables are sorted by name, so column order cannot matter."""

    codes: Codes  # (variables, rows); of a measured variable, its bins
    scores: dict[int, Floats] = field(default_factory=dict)  # (rows,) standardised, if measured
    was_set: dict[int, Bools] = field(default_factory=dict)  # (rows,) by an intervention
    frequencies: Ints | None = None  # (rows,) how often each counts; by default, once
    groups: Ints | None = None  # (rows,) the patient of each, numbered from 0
    adjustment: Adjustment | None = None
    # By measured child, the parents whose links are curved. A score may still straighten them.
    curves: dict[int, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    source_features: int = 0  # that the variables were chosen among, by the label
    selected_by: str | None = None  # the label, if it chose the other variables or their bins

    @cached_property
    def weights(self) -> Ints:
        if self.frequencies is None:
            return np.ones(self.codes.shape[1], np.int64)
        return self.frequencies

    @cached_property
    def cells(self) -> dict[int, Numbers]:
        """Of each variable, (rows,): its normal scores if it is measured, or else its codes."""
        return {number: self.scores.get(number, codes) for number, codes in enumerate(self.codes)}

    @property
    def rows(self) -> int:
        """Each counted by its weight."""
        return int(self.weights.sum())

    @property
    def has_missing(self) -> bool:
        return bool(self.codes.max() == MISSING)

    def canonical(self) -> "Observations":
        """In an order that does not depend on the file's.

        Equal rows of a complete table of categories are merged.
        """
        if self.scores or self.groups is not None:
            return self.with_rows(self._hashed_order())
        codes, levels, was_set = self.codes, self.levels, self.was_set
        with_flags = np.vstack([codes, *was_set.values()]) if was_set else codes
        distinct, weights = distinct_rows(with_flags, [*levels, *[2] * len(was_set)])
        if distinct.max() == MISSING:  # equal rows may be filled differently
            distinct, weights = distinct.repeat(weights, axis=1), np.ones(weights.sum(), np.int64)
        flags = dict(zip(was_set, distinct[len(levels) :].astype(bool)))
        return replace(self, codes=distinct[: len(levels)], was_set=flags, frequencies=weights)

    def _hashed_order(self) -> Ints:
        """By a fixed random projection of each row's cells, in which only equal rows tie."""
        columns = [*self.codes, *map(np.nan_to_num, self.scores.values()), *self.was_set.values()]
        mixed = np.zeros(len(self.weights))
        for weight, column in zip(np.random.default_rng(0).random(len(columns)), columns):
            mixed += weight * column
        return np.argsort(mixed, kind="stable")

    def with_rows(self, rows: Index) -> "Observations":
        return replace(
            self,
            codes=np.ascontiguousarray(self.codes[:, rows]),
            scores={variable: scores[rows] for variable, scores in self.scores.items()},
            was_set={variable: flags[rows] for variable, flags in self.was_set.items()},
            frequencies=self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
        )

    def with_variables(self, numbers: list[int]) -> "Observations":
        """They are numbered anew, in this order, and none counts as set."""
        scores = {new: self.scores[old] for new, old in enumerate(numbers) if old in self.scores}
        variables = tuple(self.variables[number] for number in numbers)
        curves = {
            new: set_of(place for place, v in enumerate(numbers) if self.curves[old] >> v & 1)
            for new, old in enumerate(numbers)
            if old in self.curves
        }
        codes = self.codes[numbers]
        return Observations(variables, codes, scores, frequencies=self.weights, curves=curves)

    def unless_set(self, child: int) -> "Observations":
        """Rows in which the child was set say nothing of its causes, so they get no weight."""
        if child not in self.was_set:
            return self
        return replace(self, frequencies=self.weights * ~self.was_set[child])

    def design(self, variables: Sequence[int], rows: Index = slice(None)) -> Floats:
        """A design matrix: a normal score, or an indicator for each state but the first.

        It is (columns, rows), with NaN for a missing cell.
        """
        parts: list[Floats] = [np.empty((0, len(self.weights[rows])))]
        for variable in variables:
            if variable in self.scores:
                parts.append(self.scores[variable][None, rows])
            else:
                codes = self.codes[variable, rows]
                indicators = codes == np.arange(1, self.levels[variable])[:, None]
                parts.append(np.where(codes == MISSING, np.nan, indicators))
        return np.concatenate(parts)


def bins_of(values: Numbers, cuts: Sequence[float]) -> Codes:
    return assign_bins(as_floats(values)[None], np.array([cuts], float)).ravel()
