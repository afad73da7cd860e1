"""Whether a row of scores follows an outcome that varies within patients.

It is the score test of a linear model with a random intercept for each patient. As in a split-plot
analysis, the deviations from each patient's mean and those means themselves are independent, and
each has a variance of its own. Their scores U are added with weights w near 1 / variance:

    U = w_within U_within + w_between U_between,    statistic = U' Var(U)^-1 U.

Complete pairs give the paired t-test's p-value. Unpaired patients count through their means.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.counting.association import Pooling
from bayestwostep.counting.scales import orthonormal, whitening
from bayestwostep.counting.strata import shuffled_within
from bayestwostep.records import record

_ROUNDING = 1e-9  # relative to a sum of squares
_PRIOR_FREEDOM = 2  # of no correlation within patients, lest a pair or two outweigh all the rest


def varies_within_groups(outcomes: Ints, groups: Ints) -> bool:
    of_group = np.empty(groups.max() + 1, outcomes.dtype)
    of_group[groups] = outcomes
    return bool((of_group[groups] != outcomes).any())


@record
class _Level:
    """The deviations within patients, or the patients' means, with the batches taken out."""

    responses: Floats  # (responses, places)
    batches: Floats  # (places, directions) an orthonormal basis of their effects
    freedom: int
    exchangeable: Ints  # (places,) those with the same number may trade responses

    @staticmethod
    def of(responses: Floats, batches: Floats, freedom: int, exchangeable: Ints) -> "_Level":
        basis = orthonormal(batches, _ROUNDING).T
        return _Level(_beyond(responses, basis), basis, freedom - basis.shape[1], exchangeable)

    @cached_property
    def axes(self) -> Floats:
        """Orthonormal rows that span the responses."""
        return orthonormal(self.responses, _ROUNDING)

    def shuffled(self, rng: np.random.Generator) -> "_Level":
        order = shuffled_within(np.arange(len(self.exchangeable)), self.exchangeable, rng)
        return replace(self, responses=_beyond(self.responses[:, order], self.batches))


@record
class _Cells:
    """The rows that are tested, at one level."""

    values: Floats  # (rows, places)
    variances: Floats  # (rows,) under no association

    @staticmethod
    def of(rows: Floats, level: _Level) -> "_Cells":
        values = _beyond(rows, level.batches)
        return _Cells(values, np.einsum("rp,rp->r", values, values) / max(level.freedom, 1))


def _beyond(rows: Floats, basis: Floats) -> Floats:
    """What the basis leaves of each row; exactly 0 if that is only rounding error."""
    along = basis.T @ rows.T
    left: Floats = (rows.T - basis @ along).T
    after = np.einsum("rp,rp->r", left, left)
    before = after + np.einsum("dr,dr->r", along, along)
    left[after <= _ROUNDING * np.maximum(before, 1)] = 0
    return left


@record
class Visits:
    """The part of the test that is the same for every row.

    A unit is the mean of a patient's samples of one outcome, in one batch.
    """

    pooling: Pooling
    sizes: Ints  # (patients,) their units, which lie patient by patient
    within: _Level
    between: _Level

    @staticmethod
    def of(responses: Floats, outcomes: Ints, groups: Ints, batches: Ints | None) -> "Visits":
        """`responses` is (responses, samples), and `outcomes` is equal where they are alike."""
        pooling = Pooling.of(groups * (outcomes.max() + 1) + outcomes, batches)
        firsts = pooling.firsts
        _, starts, patients, sizes = np.unique(groups[firsts], True, True, True)
        batches = np.zeros(len(firsts), int) if batches is None else batches[firsts]
        indicators = 1.0 * np.equal.outer(np.unique(batches), batches)
        (y, dy), (b, db) = _split(responses[:, firsts], sizes), _split(indicators, sizes)
        between = _Level.of(y, b, len(sizes), batches[starts])
        within = _Level.of(dy, db, len(firsts) - len(sizes), patients[sizes[patients] > 1])
        return Visits(pooling, sizes, within, between)

    @cached_property
    def whitened(self) -> tuple[Floats, Floats]:
        """The responses within and between patients, orthonormal over the two together."""
        axes = whitening(np.hstack([self.within.responses, self.between.responses]), _ROUNDING)
        return axes @ self.within.responses, axes @ self.between.responses

    @cached_property
    def most_evidence(self) -> float:
        """Twice the logarithm of the number of ways to shuffle within patients."""
        return 2 * sum(map(math.lgamma, (self.sizes + 1).tolist()))

    def shuffled(self, rng: np.random.Generator) -> "Visits":
        return replace(self, within=self.within.shuffled(rng), between=self.between.shuffled(rng))

    def units(self, cells: Floats) -> "RepeatedUnits":
        """From (rows, samples)."""
        means, deviations = _split(self.pooling.means(cells.astype(float)), self.sizes)
        return RepeatedUnits(
            self, _Cells.of(deviations, self.within), _Cells.of(means, self.between)
        )


@record
class RepeatedUnits:
    visits: Visits
    within: _Cells
    between: _Cells

    def chi_squares(self) -> Floats:
        """(1, rows)."""
        return self._statistics(self.visits, self._design_effects())[None]

    def shuffled_chi_squares(self, count: int, rng: np.random.Generator) -> Floats:
        """(count, rows). Responses trade within each patient, and their means between patients."""
        shuffles = (self.visits.shuffled(rng) for _ in range(count))
        return np.stack([self._statistics(visits, np.ones(1)) for visits in shuffles])

    def _statistics(self, visits: Visits, design_effects: Floats) -> Floats:
        within, between, freedom = self.within, self.between, visits.within.freedom
        inner, outer = visits.whitened
        # A patient's mean has the variance of patients + that within / its size.
        mean_inverse = float((1 / visits.sizes).mean())
        noise = np.minimum(within.variances, between.variances / mean_inverse)
        of_patients = between.variances - noise * mean_inverse
        outer_variance = np.multiply.outer(of_patients, outer @ outer.T)
        outer_variance += np.multiply.outer(noise, outer / visits.sizes @ outer.T)
        outer_weights = _ratio((outer**2).sum(), np.trace(outer_variance, axis1=1, axis2=2))

        variances = within.variances * design_effects
        prior = _PRIOR_FREEDOM * (of_patients + variances)
        weights = _ratio(freedom + _PRIOR_FREEDOM, freedom * variances + prior)
        scores = within.values @ inner.T * (weights * self._stretch(visits, variances))[:, None]
        scores += between.values @ outer.T * outer_weights[:, None]
        variance = np.multiply.outer(weights**2 * variances, inner @ inner.T)
        variance += outer_weights[:, None, None] ** 2 * outer_variance
        ridge = _ROUNDING * np.trace(variance, axis1=1, axis2=2) + np.finfo(float).eps
        variance += np.multiply.outer(ridge, np.eye(len(inner)))
        solved = np.linalg.solve(variance, scores[..., None])[..., 0]
        return np.asarray(np.einsum("rk,rk->r", scores, solved))

    def _stretch(self, visits: Visits, variances: Floats) -> Floats:
        """What takes the score within patients to the likelihood ratio with Bartlett's correction.

        A score's variance includes the effect itself, which in a good pairing is most of it. No
        statistic may claim more than the number of ways to shuffle within patients can show.
        """
        within, axes, visit_freedom = self.within, visits.within.axes, visits.within.freedom
        if visit_freedom <= len(axes) + 1:
            return np.ones(len(variances))
        explained = ((within.values @ axes.T) ** 2).sum(axis=1)
        unexplained = np.maximum(within.variances * visit_freedom - explained, 0)
        # A design effect is measured on the patients, who are fewer than their visits.
        modelled, count = _ratio(within.variances, variances), len(axes)
        patients = max(int((visits.sizes > 1).sum()) - 1, count + 1)
        freedom = 1 / (modelled / visit_freedom + (1 - modelled) / patients)
        ratios = _ratio(explained, unexplained + _ROUNDING * explained)
        ratios *= modelled * (visit_freedom - count) / (freedom - count)
        statistics = (freedom - count / 2 - 1) * np.log1p(ratios)
        return np.sqrt(_ratio(np.minimum(statistics, visits.most_evidence) * variances, explained))

    def _design_effects(self) -> Floats:
        """How far the patients' scores vary beyond the model, as when features drift over visits.

        It is the cluster-robust variance over the model's, and at least 1. In pairs they agree.
        """
        visits, within = self.visits, self.within
        sizes = visits.sizes[visits.sizes > 1]
        if sizes.max() <= 2:
            return np.ones(1)
        axes, starts = visits.within.axes, sizes.cumsum() - sizes
        residuals = within.values - within.values @ axes.T @ axes
        robust = np.zeros(len(residuals))
        for axis in axes:
            robust += (np.add.reduceat(residuals * axis, starts, axis=1) ** 2).sum(axis=1)
        information = np.add.reduceat((axes**2).sum(axis=0), starts) / (sizes - 1)
        return np.maximum(_ratio(robust, residuals**2 @ information.repeat(sizes)), 1)


def _split(rows: Floats, sizes: Ints) -> tuple[Floats, Floats]:
    """Each patient's means, and how the units of those who have several deviate: (rows, ...)."""
    by_unit = np.ascontiguousarray(rows.T, float)  # so that numpy runs along the many rows
    starts, has_several = sizes.cumsum() - sizes, sizes > 1
    means = by_unit[starts]
    for visit in range(1, sizes.max()):
        (having,) = np.nonzero(sizes > visit)
        means[having] += by_unit[starts[having] + visit]
    means /= sizes[:, None]
    deviations = by_unit[has_several.repeat(sizes)]
    deviations -= means.repeat(sizes * has_several, axis=0)
    return means.T, deviations.T


def _ratio(above: Floats | float, below: Floats) -> Floats:
    """0 where there is nothing to divide by."""
    return np.asarray(above / np.where(below > 0, below, np.inf))
