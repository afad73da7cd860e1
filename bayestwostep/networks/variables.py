"""A network's variables, and their states in the rows of a table."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bayestwostep.arrays import MISSING, Bools, Codes, Floats, Numbers, as_floats, spans_of
from bayestwostep.counting.bins import assign_bins
from bayestwostep.counting.scales import Scale
from bayestwostep.data.features import Alleles, Feature
from bayestwostep.data.matching import match_features
from bayestwostep.data.spelling import find_level, is_number
from bayestwostep.data.table import Table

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
