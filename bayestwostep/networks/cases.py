"""The rows that a network is learnt from, in an order that does not depend on the file's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayestwostep.arrays import MISSING, Bools, Codes, Floats, Index, Ints
from bayestwostep.counting.families import distinct_rows
from bayestwostep.networks.graphs import set_of
from bayestwostep.networks.variables import Observations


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
