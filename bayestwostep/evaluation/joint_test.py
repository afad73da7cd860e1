"""Whether held-out scores follow the outcome, once other variables are allowed for.

Both the scores and the response are regressed on those variables, within batches. The statistic is
the correlation of the two residuals, averaged over the splits, as Fisher's z. With no other
variable it is the test against chance.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.counting.scales import orthonormal, rank_scores
from bayestwostep.counting.significance import chi_square_tail
from bayestwostep.counting.strata import is_mixed, members_of
from bayestwostep.evaluation.confounders import Variable
from bayestwostep.evaluation.intervals import Estimate
from bayestwostep.evaluation.results import AnyEvaluation, Split
from bayestwostep.records import record

_ROUNDING = 1e-6  # of a sum of squares: what is left when a regression explains everything
_MOST_FOLDS = 50  # that are each given a mean of their own
_LEAST_DESIGN_EFFECT = 0.05  # pairs may be worth twenty times as many samples, and no more


@record
class _Rows:
    """One split's scores and responses, (classes, samples), centred within batches."""

    split: Split[Any]
    scores: Floats
    responses: Floats
    always: Floats  # (terms, samples) which every regression has
    units: Ints

    @cached_property
    def weights(self) -> Floats:
        """Each patient counts once, or the luck of a few large groups would decide."""
        return np.asarray(1 / np.bincount(self.units)[self.units])

    def centred(self, rows: Floats) -> Floats:
        """Less each batch's weighted mean, and scaled so that least squares is weighted."""
        roots, batches = np.sqrt(self.weights), self.split.batches
        if batches is None:
            means = np.average(rows, axis=1, weights=self.weights, keepdims=True)
        else:
            totals = np.array([np.bincount(batches, row) for row in rows * self.weights])
            sizes = np.bincount(batches, self.weights)
            means = (totals.reshape(-1, len(sizes)) / np.where(sizes, sizes, 1))[:, batches]
        centred: Floats = rows - means
        centred *= roots
        return centred

    @cached_property
    def _constant_basis(self) -> Floats:
        return orthonormal(self.centred(self.always), _ROUNDING)

    def basis(self, variables: Sequence[Variable]) -> Floats:
        """Orthonormal rows that span these variables, and the terms that are always there."""
        if not variables:
            return self._constant_basis
        terms = np.vstack([own.basis.take(self.split.samples, axis=1) for own in variables])
        further = orthonormal(_residuals(self.centred(terms), self._constant_basis), _ROUNDING)
        return np.vstack([self._constant_basis, further])

    def freedom(self, basis: Floats) -> int:
        batches = 1 if self.split.batches is None else len(np.unique(self.split.batches))
        return len(self.units) - batches - len(basis)


@record
class JointTest:
    result: AnyEvaluation
    splits: list[_Rows]

    @staticmethod
    def of(result: AnyEvaluation) -> "JointTest":
        return JointTest(result, [_rows_of(split, result) for split in result.splits()])

    def with_scores_of(self, method: str) -> "JointTest":
        """The same, but given what another method predicts."""
        theirs = (_rows_of(split, self.result).scores for split in self.result.splits(method))
        splits = [
            replace(own, always=np.vstack([own.always, scores]))
            for own, scores in zip(self.splits, theirs)
        ]
        return replace(self, splits=splits)

    def p_value(self, variables: Sequence[Variable] = ()) -> float:
        """One-sided."""
        correlations, variances = zip(*(_correlation(own, variables) for own in self.splits))
        correlation = np.clip(np.mean(correlations), _ROUNDING - 1, 1 - _ROUNDING)
        deviation = math.sqrt(self.result.variance_factor * np.mean(variances))
        return math.erfc(math.atanh(correlation) / deviation / math.sqrt(2)) / 2

    def p_value_of_outcome(self, variable: Variable) -> float:
        """That the response follows a variable so closely by chance, in the first split."""
        rows = self.splits[0]
        always, basis = rows.basis([]), rows.basis([variable])
        before, after = (_residuals(rows.responses, own) for own in (always, basis))
        outcome_freedom = self.result.outcome.freedom
        if len(basis) == len(always) or not (before**2).sum():
            return 1
        explained = 1 - (after**2).sum() / (before**2).sum()
        statistic = np.array([rows.freedom(always) * explained * outcome_freedom])
        return float(chi_square_tail(statistic, (len(basis) - len(always)) * outcome_freedom)[0])

    def adjusted(self, variables: Sequence[Variable]) -> Estimate | None:
        """The ranking metric of the scores, less the variables' part at a fixed outcome.

        Its variance grows as the variables explain more of the outcome. None if they explain all.
        """
        statistics = []
        for rows in self.splits:
            basis = rows.basis(variables)
            scores, responses = (_residuals(own, basis) for own in (rows.scores, rows.responses))
            left, whole = (responses**2).sum(axis=1), (rows.responses**2).sum(axis=1)
            if left.sum() <= _ROUNDING * whole.sum():
                return None
            slopes = (scores * responses).sum(axis=1) / np.maximum(left, _ROUNDING)
            adjusted = scores + slopes[:, None] * (rows.responses - responses)
            own = self.result.ranking(rows.split, adjusted / np.sqrt(rows.weights))
            statistics.append(
                own._replace(influence=own.influence * (whole.sum() / left.sum()) ** 0.5)
            )
        splits = [rows.split for rows in self.splits]
        return self.result.estimate(self.result.ranking_metric, statistics, splits)


def _rows_of(split: Split[Any], result: AnyEvaluation) -> _Rows:
    outcome, count = result.outcome.subset(split.samples), len(split.samples)
    with np.errstate(invalid="ignore"):  # for a class that was not tested
        responses = outcome.responses(
            np.ones((1, count), bool), None if outcome.class_names else split.batches
        ).indicators[0]
    folds = split.compared_folds
    if folds is not None and (
        folds.max() >= _MOST_FOLDS or not is_mixed(split.strata, folds).all()
    ):
        folds = None
    scores = split.prediction.ranking_scores.astype(float)
    for members in members_of(folds, count):
        scores[:, members] = [rank_scores(own) for own in scores[:, members]]
    of_folds = (
        np.empty((0, count)) if folds is None else np.equal.outer(np.unique(folds)[1:], folds)
    )
    rows = _Rows(split, scores, responses, of_folds, result.units[split.samples])
    return replace(
        rows, scores=rows.centred(scores), responses=rows.centred(responses.astype(float))
    )


def _residuals(rows: Floats, basis: Floats) -> Floats:
    return rows - rows @ basis.T @ basis


def _correlation(rows: _Rows, variables: Sequence[Variable]) -> tuple[float, float]:
    """The mean over the classes, and its variance by chance."""
    basis = rows.basis(variables)
    scores, responses = (
        _unit_rows(_residuals(own, basis)) for own in (rows.scores, rows.responses)
    )
    classes = max(int(responses.any(axis=1).sum()), 1)
    overlap = ((scores @ scores.T) * (responses @ responses.T)).sum()
    if overlap < _ROUNDING:
        return 0, 1
    effect, count = _design_effect(scores, responses, rows.units), len(rows.units)
    spent = count - rows.freedom(basis) + 2
    # Among replicates, a term costs a whole patient.
    if (freedom := count / effect - spent / min(effect, 1)) < 1:
        return 0, 1
    variance = overlap / classes**2 / freedom
    return float((scores * responses).sum() / classes), float(variance)


def _unit_rows(rows: Floats) -> Floats:
    squares = (rows**2).sum(axis=1, keepdims=True)
    return np.asarray(rows / np.sqrt(np.where(squares > _ROUNDING, squares, np.inf)))


def _design_effect(scores: Floats, responses: Floats, units: Ints) -> float:
    """1 + (m - 1) times the two correlations within patients, who have m samples each.

    That is m for replicates, and below 1 for pairs of a case and a control.
    """
    sizes = np.bincount(units)
    sizes = sizes[sizes > 0]
    if not (repeated := len(units) - len(sizes)):
        return 1

    def within_patients(rows: Floats) -> float:
        totals = np.array([np.bincount(units, row) for row in rows])
        return float(((totals**2).sum() / (rows**2).sum() - 1) * len(sizes) / repeated)

    shared = within_patients(scores) * within_patients(responses)
    effect = float((shared + (1 - shared) / sizes).mean() * sizes.mean())
    return max(effect, _LEAST_DESIGN_EFFECT)
