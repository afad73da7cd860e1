"""A shrunken linear discriminant on contrasts, with the classes weighted equally.

S is the covariance within classes. Its off-diagonal part shrinks by 100 / (100 + N). With
S = L L', the coordinates u = L^-1 z are uncorrelated, and the first k of them depend only on the
first k contrasts. So one factorisation serves every prefix of an order, and grows row by row.
"""

from dataclasses import dataclass

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.counting.responses import response_of
from bayestwostep.counting.strata import class_averaging
from bayestwostep.data.outcome import Classes, Continuous, Outcome, Survival

# With this many samples, a correlation's standard error is 0.1, about the size of a typical one.
HALF_SHRUNK_SAMPLES = 100
# For survival, whose noisy slopes the inverse of S amplifies; and between rescaled cohorts, whose
# correlations differ.
_CAUTIOUS_HALF_SHRUNK_SAMPLES = 400
# Added to every variance, of which a normal score has 1. Otherwise a feature that is zero in all
# but a few samples could look exact.
VARIANCE_FLOOR = 0.05
_SAME_MARKER = 0.97  # the correlation past which a feature only repeats another
_BHATTACHARYYA = 8  # two normal classes at the distance d overlap by exp(-d^2 / 8)
_MOST_OVERLAPS = 50_000  # that a step works out: all of them, for up to eight classes
_FEWEST_TRIED = 16


@dataclass(frozen=True)
class Moments:
    centres: Floats  # (contrasts,) the mean over classes, which a missing cell is taken for
    means: Floats  # (contrasts, classes) from those centres
    residuals: Floats  # (contrasts, samples) scaled so that their products are covariances
    variances: Floats  # (contrasts,) the diagonal of S
    kept: float  # the share of a covariance that shrinkage leaves

    @staticmethod
    def of(
        cells: Floats,
        present: Bools,
        outcome: Outcome,
        batches: Ints | None = None,
        rescaled: bool = False,
    ) -> "Moments":
        """From cells (contrasts, samples) that are 0 where they are not present.

        Class means differ as they do within batches. The batches' shifts stay in the residuals,
        since they are noise to a model that sees one sample alone.
        """
        is_cautious, samples = rescaled or isinstance(outcome, Survival), cells.shape[1]
        half_shrunk = _CAUTIOUS_HALF_SHRUNK_SAMPLES if is_cautious else HALF_SHRUNK_SAMPLES
        kept = samples / (samples + half_shrunk)
        if not isinstance(outcome, Classes):
            return Slopes.along(cells, present, outcome, batches, kept)
        averaging = class_averaging(outcome.labels, outcome.count, batches).astype(cells.dtype)
        weights = (1 / (outcome.count * outcome.sizes)).astype(cells.dtype)[outcome.labels]
        if present.all():
            centres = cells @ weights
            centred = cells - centres[:, None]
        else:
            centres = cells @ weights / np.maximum(present @ weights, weights.min())
            centred = (cells - centres[:, None]) * present
        means = centred @ averaging.T
        residuals = (centred - means.take(outcome.labels, axis=1)) * np.sqrt(weights)
        variances = np.einsum("rs,rs->r", residuals, residuals) + VARIANCE_FLOOR
        if batches is not None:
            middles = means.mean(axis=1)
            centres, means = centres + middles, means - middles[:, None]
        return Moments(centres, means, residuals, variances, kept)

    def cholesky(self) -> Floats:
        """L, (contrasts, contrasts)."""
        covariance = self.kept * (self.residuals @ self.residuals.T).astype(float)
        np.fill_diagonal(covariance, self.variances)
        return np.linalg.cholesky(covariance)

    def prefix_scores(self, cells: Floats, present: Bools, lengths: Ints) -> Floats:
        """sum_k mu_ck u_k - mu_ck^2 / 2 over each prefix: (lengths, classes, samples)."""
        whitening = np.linalg.inv(self.cholesky())
        means = whitening @ self.means
        coordinates = whitening @ ((cells - self.centres[:, None]) * present)
        inside = np.arange(len(means)) < lengths[:, None]
        own_means = means.T * inside[:, None]  # (lengths, classes, contrasts)
        scores: Floats = own_means @ coordinates + self._intercepts(own_means)[..., None]
        return scores

    def coefficients(self) -> tuple[Floats, Floats]:
        """The weights S^-1 m, (contrasts, classes), and the intercepts -m' S^-1 m / 2."""
        whitening = np.linalg.inv(self.cholesky())
        means = whitening @ self.means
        return whitening.T @ means, self._intercepts(means.T)

    def _intercepts(self, whitened_means: Floats) -> Floats:
        intercepts: Floats = -(whitened_means**2).sum(axis=-1) / 2
        return intercepts


class Slopes(Moments):
    """For a graded outcome, the one column of `means` is each contrast's slope on the response."""

    @staticmethod
    def along(
        cells: Floats,
        present: Bools,
        outcome: Continuous | Survival,
        batches: Ints | None,
        kept: float,
    ) -> "Slopes":
        response, samples = response_of(outcome, batches).astype(cells.dtype), cells.shape[1]
        centres = cells.sum(axis=1) / np.maximum(present.sum(axis=1), 1).astype(cells.dtype)
        centred = (cells - centres[:, None]) * present
        slopes = centred @ response[:, None] / samples
        residuals = (centred - slopes * response) / samples**0.5
        variances = np.einsum("rs,rs->r", residuals, residuals) + VARIANCE_FLOOR
        return Slopes(centres, slopes, residuals, variances, kept)

    def _intercepts(self, whitened_means: Floats) -> Floats:
        return np.zeros(whitened_means.shape[:-1])


def forward_order(moments: Moments, owners: Ints, count: int) -> list[int]:
    """The first `count` owners, each chosen for the contrast that most lowers the overlap.

    The overlap is the sum over pairs of classes of exp(-d^2 / 8), where d is their Mahalanobis
    distance. All the contrasts of a chosen owner enter. Ties go to the first contrast.
    """
    most_rows = int(np.sort(np.unique(owners, return_counts=True)[1])[-count:].sum())
    factor = _GrowingFactor(moments, most_rows)
    order: list[int] = []
    while len(order) < count and factor.is_open.any():
        owner = owners[factor.best_row()]
        order.append(int(owner))
        for row in np.flatnonzero(owners == owner).tolist():
            factor.add(row)
    return order


class _GrowingFactor:
    """What is left of each contrast, given those that have entered the Cholesky factor."""

    def __init__(self, moments: Moments, most_rows: int) -> None:
        self._moments = moments
        rows, classes = moments.means.shape
        self._means = np.ascontiguousarray(moments.means.T)  # (classes, contrasts)
        self._variances = moments.variances.copy()
        self._columns = np.empty((most_rows, rows), moments.means.dtype)
        self._entered = 0
        self._first, self._second = np.triu_indices(classes, 1)
        self._distances = np.zeros(len(self._first), moments.means.dtype)  # d^2 of each pair
        total_variances = moments.variances - VARIANCE_FLOOR + (moments.means**2).mean(axis=1)
        self._deviations = np.sqrt(np.maximum(total_variances, 0))
        self.is_open = self._deviations > np.sqrt(np.finfo(np.float32).eps)  # not constant

    def best_row(self) -> int:
        if len(self._means) <= 2:  # with one pair, the least overlap is at the greatest distance
            return int(np.where(self.is_open, self._means[0] ** 2 / self._variances, -1).argmax())
        overlaps = np.exp((self._distances.min() - self._distances) / _BHATTACHARYYA)
        tried = self._promising(overlaps)
        means = self._means[:, tried]
        gains = (means[self._first] - means[self._second]) ** 2
        gains /= -_BHATTACHARYYA * self._variances[tried]
        return int(tried[(overlaps @ np.exp(gains, out=gains)).argmin()])

    def _promising(self, overlaps: Floats) -> Ints:
        """The open rows; with many classes, those that lower the overlap most to first order."""
        rows = np.flatnonzero(self.is_open)
        affordable = max(_MOST_OVERLAPS // len(overlaps), _FEWEST_TRIED)
        if len(rows) <= affordable:
            return rows
        by_pair = np.zeros((len(self._means),) * 2, overlaps.dtype)
        by_pair[self._first, self._second] = by_pair[self._second, self._first] = overlaps
        laplacian = np.diag(by_pair.sum(axis=1)) - by_pair
        slopes = np.einsum("cr,cr->r", laplacian @ self._means, self._means) / self._variances
        return rows[np.sort(np.argpartition(-slopes[rows], affordable)[:affordable])]

    def add(self, row: int) -> None:
        moments, earlier = self._moments, self._columns[: self._entered]
        within = moments.residuals @ moments.residuals[row]
        deviation = np.sqrt(self._variances[row])
        column = (moments.kept * within - earlier[:, row] @ earlier) / deviation
        class_means = self._means[:, row] / deviation
        self._columns[self._entered] = column
        self._entered += 1
        self._means -= class_means[:, None] * column
        self._variances -= column * column
        self._distances += (class_means[self._first] - class_means[self._second]) ** 2

        covariances = within + moments.means @ moments.means[row] / len(self._means)
        self.is_open &= (
            np.abs(covariances) <= _SAME_MARKER * self._deviations[row] * self._deviations
        )
        self.is_open[row] = False
