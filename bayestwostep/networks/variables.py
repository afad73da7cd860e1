"""A network's variables, and their states in the rows of a table."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bayestwostep.arrays import (
    MISSING,
    Bools,
    Codes,
    Floats,
    Index,
    Ints,
    Numbers,
    as_floats,
    spans_of,
)
from bayestwostep.counting.bins import assign_bins
from bayestwostep.counting.families import distinct_rows
from bayestwostep.counting.scales import Scale
from bayestwostep.data.features import Alleles, Feature
from bayestwostep.data.matching import match_features
from bayestwostep.data.spelling import find_level, is_number
from bayestwostep.data.table import Table
from bayestwostep.networks.graphs import set_of

_BLOCK_CELLS = 1 << 22  # held as floats at a time


@dataclass(frozen=True)
class Variable:
    """A node. A binned one has `cuts`, and a value on a cut belongs to the lower state."""

    name: str
    states: tuple[str, ...]
    cuts: tuple[float, ...] | None = None
    alleles: Alleles | None = None
    scale: Scale | None = None  # if it is measured: the bins then serve only for queries

    @property
    def width(self) -> int:
        """Its columns in a regression: a normal score, or an indicator for each state but one."""
        return 1 if self.scale else len(self.states) - 1

    def code_of(self, text: str) -> int | None:
        """The state that a label or a raw value stands for, if any."""
        if self.cuts is not None and is_number(text) and text not in self.states:
            return int(np.searchsorted(self.cuts, float(text)))
        return find_level(text, self.states)


@dataclass(frozen=True, eq=False)
class Observations:
    """A table ready for learning. Variables are sorted by name, so column order cannot matter."""

    variables: tuple[Variable, ...]
    codes: Codes  # (variables, rows)
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    scores: dict[int, Floats] = field(default_factory=dict)  # (rows,) of each measured variable
    was_set: dict[int, Bools] = field(default_factory=dict)  # (rows,) by an experiment
    source_features: int = 0  # that the variables were chosen among, by the label
    selected_by: str | None = None  # the label, if it chose the other variables or their bins

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    @property
    def levels(self) -> list[int]:
        return [len(variable.states) for variable in self.variables]


def features_of(variables: Sequence[Variable]) -> list[Feature]:
    """The columns that a new table needs for these variables."""
    stems = [re.sub(r"#\d+$", "", variable.name) for variable in variables]
    names, copies = {variable.name for variable in variables}, Counter(stems)
    return [
        Feature(
            variable.name,
            kind="category" if variable.cuts is None else "numeric",
            levels=variable.states if variable.cuts is None else (),
            alleles=variable.alleles,
            copies=copies[stem] if stem in names else 1,
        )
        for variable, stem in zip(variables, stems)
    ]


def encode_table(table: Table, variables: Sequence[Variable]) -> Observations:
    """A new table in these variables' states and scores, with warnings about it."""
    features, warnings, scores = features_of(variables), [], {}
    codes = np.empty((len(variables), len(table.samples)), np.uint8)
    for span in spans_of(len(variables), _BLOCK_CELLS // len(table.samples)):
        matched = match_features(features[span], table)
        warnings += matched.warnings
        for number, values in enumerate(matched.values, span.start):
            variable = variables[number]
            if variable.cuts is None:
                codes[number] = np.nan_to_num(values, nan=MISSING)
            else:
                codes[number] = bins_of(values, variable.cuts)
            if variable.scale:
                scores[number] = variable.scale.score_of(values)
    return Observations(tuple(variables), codes, (), tuple(dict.fromkeys(warnings)), scores)


def bins_of(values: Numbers, cuts: Sequence[float]) -> Codes:
    return assign_bins(as_floats(values)[None], np.array([cuts], float)).ravel()


@dataclass(frozen=True, eq=False)
class Cases:
    codes: Codes  # (variables, rows); of a measured variable, its bins
    levels: Sequence[int]
    weights: Ints  # (rows,) how often each counts
    scores: dict[int, Floats]  # (rows,) the normal scores of each measured variable; NaN if missing
    was_set: dict[int, Bools]  # (rows,) for each variable that an experiment set in some

    @staticmethod
    def in_file_order(seen: Observations) -> "Cases":
        weights = np.ones(seen.codes.shape[1], np.int64)
        return Cases(seen.codes, seen.levels, weights, seen.scores, seen.was_set)

    @staticmethod
    def of(observations: Observations) -> "Cases":
        """Equal rows of a complete table of categories are merged."""
        codes, levels, was_set = observations.codes, observations.levels, observations.was_set
        if observations.scores:
            cases = Cases.in_file_order(observations)
            return cases.with_rows(cases._canonical_order())
        with_flags = np.vstack([codes, *was_set.values()]) if was_set else codes
        distinct, weights = distinct_rows(with_flags, [*levels, *[2] * len(was_set)])
        if distinct.max() == MISSING:  # equal rows may be filled differently
            distinct, weights = distinct.repeat(weights, axis=1), np.ones(weights.sum(), np.int64)
        flags = dict(zip(was_set, distinct[len(levels) :].astype(bool)))
        return Cases(distinct[: len(levels)], levels, weights, {}, flags)

    def _canonical_order(self) -> Ints:
        """By a fixed random mix of each row's cells, in which only equal rows tie."""
        columns = [*self.codes, *map(np.nan_to_num, self.scores.values()), *self.was_set.values()]
        mixed = np.zeros(len(self.weights))
        for weight, column in zip(np.random.default_rng(0).random(len(columns)), columns):
            mixed += weight * column
        return np.argsort(mixed, kind="stable")

    @cached_property
    def measured(self) -> int:
        """The set of the variables that are scored without bins."""
        return set_of(self.scores)

    @property
    def has_gaps(self) -> bool:
        return bool(self.codes.max() == MISSING)

    def with_rows(self, rows: Index) -> "Cases":
        return Cases(
            np.ascontiguousarray(self.codes[:, rows]),
            self.levels,
            self.weights[rows],
            {variable: scores[rows] for variable, scores in self.scores.items()},
            {variable: flags[rows] for variable, flags in self.was_set.items()},
        )

    def with_variables(self, variables: Sequence[int]) -> "Cases":
        """They are numbered anew, in this order, and none counts as set."""
        scores = {new: self.scores[old] for new, old in enumerate(variables) if old in self.scores}
        levels = [self.levels[variable] for variable in variables]
        return Cases(self.codes[list(variables)], levels, self.weights, scores, {})

    def natural_for(self, child: int) -> "Cases":
        """Without the rows in which the child was set, which say nothing of its causes."""
        if child not in self.was_set:
            return self
        return replace(self, weights=self.weights * ~self.was_set[child])

    def width(self, variable: int) -> int:
        return 1 if variable in self.scores else self.levels[variable] - 1

    def columns(self, variables: Sequence[int], rows: Index = slice(None)) -> Floats:
        """The variables as numbers: a normal score, or an indicator for each state but the first.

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
