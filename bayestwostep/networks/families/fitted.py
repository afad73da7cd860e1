"""A node's distribution given its parents: a table, a linear regression or a logistic one.

Every family takes `Cells` of any shapes that broadcast, and its results have that shape. A draw
takes as many random numbers whatever the parameters are, so that two settings can share them.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import reduce
from typing import Self, TypeAlias

import numpy as np

from bayestwostep.arrays import Floats, Ints, Numbers
from bayestwostep.counting.families import table_keys
from bayestwostep.networks.families.clustered import (
    clustered_covariance,
    covariance_root,
    table_design_effects,
)
from bayestwostep.networks.families.logistic import fit_likeliest, with_constant
from bayestwostep.networks.families.multinomial import family_counts, smooth_counts
from bayestwostep.networks.families.regression import RIDGE
from bayestwostep.networks.families.terms import (
    Amount,
    Bumps,
    Cells,
    Line,
    Term,
    design_of,
    terms_of,
    weighted_sum,
)
from bayestwostep.networks.graphs import members, set_of
from bayestwostep.networks.variables import Observations
from bayestwostep.records import record

Shape: TypeAlias = int | tuple[int, ...]


class Family(ABC):
    @abstractmethod
    def log_density(self, own: Numbers, cells: Cells) -> Floats:
        """Of the child's states or normal scores, given its parents' cells."""

    @abstractmethod
    def draw(self, cells: Cells, rng: np.random.Generator, shape: Shape) -> Numbers:
        """The child's cells, from random numbers of this shape, which broadcast with the cells."""

    @property
    @abstractmethod
    def can_be_redrawn(self) -> bool:
        """Whether the uncertainty of its parameters is known. BIF and older models lack it."""

    @abstractmethod
    def redrawn(self, rng: np.random.Generator) -> Self:
        """With parameters drawn from their posterior."""

    @abstractmethod
    def clustered(self, data: Observations, child: int, patients: Ints) -> Self:
        """With the uncertainty of a fit to these rows, of which a patient has several."""

    @abstractmethod
    def pooled_with(self, others: Sequence[Self]) -> Self:
        """One family from the fits to several imputations of the same rows."""


class CategoricalFamily(Family):
    @abstractmethod
    def log_probabilities(self, cells: Cells) -> Floats:
        """(..., states)."""

    def probabilities(self, cells: Cells) -> Floats:
        """(..., states)."""
        return np.exp(self.log_probabilities(cells))

    def log_density(self, own: Numbers, cells: Cells) -> Floats:
        logs = self.log_probabilities(cells)
        shape = np.broadcast_shapes(logs.shape[:-1], np.shape(own))
        states = np.broadcast_to(np.asarray(own, int), shape)[..., None]
        logs = np.broadcast_to(logs, (*shape, logs.shape[-1]))
        return np.take_along_axis(logs, states, axis=-1)[..., 0]

    def draw(self, cells: Cells, rng: np.random.Generator, shape: Shape) -> Numbers:
        bounds = self.probabilities(cells).cumsum(axis=-1)[..., :-1]
        states: Numbers = (rng.random(shape)[..., None] >= bounds).sum(axis=-1, dtype=np.uint8)
        return states


@record
class TableFamily(CategoricalFamily):
    parents: tuple[int, ...]  # rising
    table: Floats  # an axis for each parent, and then one for the child
    rows: Floats | None = None  # behind each distribution, the prior's included: table.shape[:-1]
    # In models of version 2, a measured parent counts by its bin. These are the cuts, as scores.
    cuts: Mapping[int, Floats] = field(default_factory=dict)

    @staticmethod
    def fit(data: Observations, child: int, parents: int, prior_rows: float) -> "TableFamily":
        counts = family_counts(data, child, parents)
        rows = np.asarray((counts + prior_rows / counts.size).sum(axis=-1))
        return TableFamily(tuple(members(parents)), smooth_counts(counts, prior_rows), rows)

    @property
    def counts(self) -> Floats:
        assert self.rows is not None
        return self.table * self.rows[..., None]

    def probabilities(self, cells: Cells) -> Floats:
        states = tuple(
            np.searchsorted(self.cuts[v], cells[v]) if v in self.cuts else cells[v]
            for v in self.parents
        )
        found: Floats = self.table[states]  # type: ignore[index]
        return found

    def log_probabilities(self, cells: Cells) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.probabilities(cells))

    @property
    def can_be_redrawn(self) -> bool:
        return self.rows is not None

    def redrawn(self, rng: np.random.Generator) -> Self:
        """Dirichlet. Gamma(a) = Gamma(a + 1) U^(1 / a), in logarithms, as a tiny `a` gives 0."""
        counts = np.maximum(self.counts, np.finfo(np.float32).tiny)
        logs = np.log(rng.gamma(counts + 1)) - rng.exponential(size=counts.shape) / counts
        shares = np.exp(logs - logs.max(axis=-1, keepdims=True))
        return replace(self, table=shares / shares.sum(axis=-1, keepdims=True))

    def clustered(self, data: Observations, child: int, patients: Ints) -> Self:
        assert self.rows is not None
        used = np.flatnonzero(data.weights)
        keys, states = table_keys(data.codes, data.levels, self.parents, used), data.codes[child]
        effects = table_design_effects(keys, states[used], patients[used], self.rows.size)
        return replace(self, rows=self.rows / effects.reshape(self.rows.shape))

    def pooled_with(self, others: Sequence[Self]) -> Self:
        """By their mean counts."""
        counts = np.mean([fit.counts for fit in (self, *others)], axis=0)
        rows = np.asarray(counts.sum(axis=-1))
        return replace(self, table=counts / rows[..., None], rows=rows)


@record
class RegressionFamily(Family):
    terms: tuple[Term, ...]
    weights: Floats  # (equations, 1 + columns), with the intercepts first
    covariance: Floats | None  # of `weights.ravel()`

    @property
    def can_be_redrawn(self) -> bool:
        return self.covariance is not None

    def weighted_terms(self) -> Iterator[tuple[Term, Floats]]:
        """Each term with its weights, (equations, its columns)."""
        starts = np.cumsum([1, *(term.width for term in self.terms)])
        return zip(self.terms, np.split(self.weights, starts, axis=1)[1:])

    def effects_of(self, parent: int, cells: Numbers) -> Floats:
        """What these cells of one parent add to each equation: (equations, rows)."""
        effects = np.zeros((len(self.weights), len(cells)))
        for term, weights in self.weighted_terms():
            if term.parent == parent:
                effects += weights @ design_of([term], {parent: cells}, len(cells))
        return effects

    @abstractmethod
    def _slopes(self, own: Numbers, cells: Cells) -> Floats:
        """Of each row's log density, in each equation's value: (equations, rows)."""

    def clustered(self, data: Observations, child: int, patients: Ints) -> Self:
        assert self.covariance is not None
        design = with_constant(design_of(self.terms, data.cells, len(patients)))
        slopes = self._slopes(data.cells[child], data.cells) * data.weights
        gradients = (slopes[:, None] * design).reshape(-1, len(patients))
        return replace(self, covariance=clustered_covariance(self.covariance, gradients, patients))

    def _errors(self, rng: np.random.Generator) -> Floats:
        assert self.covariance is not None
        errors: Floats = covariance_root(self.covariance) @ rng.standard_normal(self.weights.size)
        return errors.reshape(self.weights.shape)

    def pooled_with(self, others: Sequence[Self]) -> Self:
        """By Rubin's rules: the variance within the imputations, plus that between them."""
        fits = (self, *others)
        weights = np.array([fit.weights for fit in fits])
        within = np.mean(np.array([fit.covariance for fit in fits]), axis=0)
        deviations = (weights - weights.mean(axis=0)).reshape(len(fits), -1)
        between = deviations.T @ deviations / max(len(others), 1) * (1 + 1 / len(fits))
        return replace(self, weights=weights.mean(axis=0), covariance=within + between)


@record
class LinearFamily(RegressionFamily):
    """The child's score is one equation of its terms, plus Gaussian noise."""

    variance: float  # of the noise
    freedom: int = 1  # the degrees of freedom behind that variance

    @staticmethod
    def fit(data: Observations, child: int, terms: tuple[Term, ...]) -> "LinearFamily":
        """By least squares, with the ridge that the search has."""
        design = with_constant(design_of(terms, data.cells, len(data.weights)))
        scores, weighted, rows = data.scores[child], design * data.weights, max(data.rows, 1)
        inverse = np.linalg.inv(weighted @ design.T + RIDGE * rows * np.eye(len(design)))
        weights = inverse @ (weighted @ scores)
        freedom = max(rows - len(design), 1)
        variance = float(data.weights @ (scores - weights @ design) ** 2) / freedom + RIDGE
        if not data.rows:  # it was set in every row, so only its margin is known
            variance, inverse = 1, np.zeros_like(inverse)
        return LinearFamily(terms, weights[None], variance * inverse, variance, freedom)

    @property
    def curved_parents(self) -> int:
        return set_of(term.parent for term in self.terms if isinstance(term, Amount | Bumps))

    def mean(self, cells: Cells) -> Floats:
        return weighted_sum(self.weights[0], self.terms, cells)

    def log_density(self, own: Numbers, cells: Cells) -> Floats:
        squares: Floats = (own - self.mean(cells)) ** 2 / self.variance
        return -(squares + math.log(2 * math.pi * self.variance)) / 2

    def draw(self, cells: Cells, rng: np.random.Generator, shape: Shape) -> Numbers:
        return self.mean(cells) + math.sqrt(self.variance) * rng.standard_normal(shape)

    def _slopes(self, own: Numbers, cells: Cells) -> Floats:
        return np.asarray((own - self.mean(cells)) / self.variance)[None]

    def clustered(self, data: Observations, child: int, patients: Ints) -> Self:
        freedom = max(len(np.unique(patients[data.weights > 0])) - self.weights.size, 1)
        return replace(super().clustered(data, child, patients), freedom=freedom)

    def redrawn(self, rng: np.random.Generator) -> Self:
        ratio = self.freedom / rng.chisquare(self.freedom)
        weights = self.weights + math.sqrt(ratio) * self._errors(rng)
        return replace(self, weights=weights, variance=ratio * self.variance)

    def pooled_with(self, others: Sequence[Self]) -> Self:
        variance = float(np.mean([fit.variance for fit in (self, *others)]))
        return replace(super().pooled_with(others), variance=variance)


@record
class LogisticFamily(RegressionFamily, CategoricalFamily):
    """Each equation gives the log odds of a further state against the first."""

    @staticmethod
    def fit(
        data: Observations, child: int, terms: tuple[Term, ...], may_swap: bool = False
    ) -> "LogisticFamily":
        """With `may_swap`, a parent enters by its own value if the log odds are straighter in that.

        Normal scores stretch the ends of a bounded quantity such as age, and shorten a long tail.
        """
        rows, places = len(data.weights), np.cumsum([0, *(t.width for t in terms)]).tolist()
        amounts = {
            place: Amount.of(data, term.parent)
            for place, term in zip(places, terms)
            if may_swap and isinstance(term, Line)
        }
        fit, swapped, _ = fit_likeliest(
            design_of(terms, data.cells, rows),
            {place: design_of([term], data.cells, rows)[0] for place, term in amounts.items()},
            data.codes[child],
            data.levels[child],
            data.weights,
        )
        terms = tuple(
            amounts[place] if place in swapped and term.width else term
            for place, term in zip(places, terms)
        )
        return LogisticFamily(terms, fit.weights, fit.covariance)

    def log_probabilities(self, cells: Cells) -> Floats:
        log_odds: list[Floats] = [
            np.zeros(()),
            *(weighted_sum(own, self.terms, cells) for own in self.weights),
        ]
        total = reduce(np.logaddexp, log_odds)
        return np.stack([own - total for own in log_odds], axis=-1)

    def _slopes(self, own: Numbers, cells: Cells) -> Floats:
        is_seen = own[:, None] == np.arange(len(self.weights) + 1)
        return np.asarray(is_seen - self.probabilities(cells)).T[1:]

    def redrawn(self, rng: np.random.Generator) -> Self:
        return replace(self, weights=self.weights + self._errors(rng))


def fit_family(
    data: Observations,
    child: int,
    parents: int,
    prior_rows: float = 1.0,
    terms: tuple[Term, ...] | None = None,
) -> Family:
    """The family that the search scores, fitted to complete rows, but for those that set the child.

    A regression chooses its `terms` unless they are given.
    """
    plain, rows = terms_of(data, child, parents), data.unless_set(child)
    if child in data.scores:
        return LinearFamily.fit(rows, child, terms or plain)
    if data.levels[child] > 1 and any(parent in data.scores for parent in members(parents)):
        return LogisticFamily.fit(rows, child, terms or plain, may_swap=not terms)
    categories = set_of(parent for parent in members(parents) if parent not in data.scores)
    return TableFamily.fit(data, child, categories, prior_rows)
