"""A shrunken linear discriminant on contrasts, with the classes weighted equally.

S is the covariance within classes. Its off-diagonal part shrinks by 100 / (100 + N). With
S = L L', the coordinates u = L^-1 z are uncorrelated, and the first k of them depend only on the
first k contrasts. So one factorisation serves every prefix of an order.

A regression is like one class, whose indicator is the response and whose mean is a slope.

The first axis of most arrays is that of several training sets. On a small table, numpy spends more
on a call than on its arithmetic, so fitting them together is twice as fast.
"""

from functools import cached_property

import numpy as np

from bayestwostep.arrays import EVERY, Bools, Floats, Ints
from bayestwostep.counting.sums import sums
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Kind
from bayestwostep.records import record

# With this many samples, a correlation's standard error is 0.1, about the size of a typical one.
HALF_SHRUNK_SAMPLES = 100
# For survival, whose noisy slopes the inverse of S amplifies; and between rescaled cohorts, whose
# correlations differ.
_CAUTIOUS_HALF_SHRUNK_SAMPLES = 400
# Added to every variance, of which a normal score has 1. Otherwise a feature that is zero in all
# but a few samples could look exact.
VARIANCE_FLOOR = 0.05
_TINY = 1e-9  # stands for the weight of no sample


@record
class Trainings:
    """Sets of training samples, with what each makes of the outcome. Outside a set all is 0."""

    members: Bools  # (trainings, samples)
    weights: Floats  # (trainings, samples) which sum to 1
    indicators: Floats  # (trainings, classes, samples)
    averaging: Floats  # the same shape: what gives class means that allow for batches
    kept: Floats  # (trainings,) the share of a covariance that shrinkage leaves
    has_batches: bool

    @staticmethod
    def of(data: Dataset, members: Bools) -> "Trainings":
        is_cautious = data.outcome.has_noisy_slopes or data.features.has(Kind.QUANTILES)
        half_shrunk = _CAUTIOUS_HALF_SHRUNK_SAMPLES if is_cautious else HALF_SHRUNK_SAMPLES
        sizes, batches = members.sum(axis=1), data.batch_codes
        kept = (sizes / (sizes + half_shrunk)).astype(np.float32)
        responses = data.outcome.responses(members, batches)
        return Trainings(members, *responses, kept, batches is not None)

    @property
    def classes(self) -> int:
        return int(self.indicators.shape[1])


@record
class Moments:
    """A cell is centre + class mean + residual. A missing one is taken for the centre.

    Class means differ as they do within batches. The batches' shifts stay in the residuals, since
    they are noise to a model that sees one sample alone.
    """

    trainings: Trainings
    cells: Floats  # (contrasts, samples) 0 where missing
    present: Floats | None  # the same shape; None if nothing is missing
    centres: Floats  # (trainings, contrasts)
    means: Floats  # (trainings, classes, contrasts)
    plain_means: Floats  # the same, without allowing for batches
    variances: Floats  # (trainings, contrasts) the diagonal of S

    @staticmethod
    def of(cells: Floats, trainings: Trainings, is_present: Bools | None = None) -> "Moments":
        weights = trainings.weights
        present = None if is_present is None or is_present.all() else is_present.astype(cells.dtype)
        totals = sums(weights, cells)
        centres = totals if present is None else totals / np.maximum(sums(weights, present), _TINY)
        means = _centred_sums(trainings.averaging, cells, present, centres)
        plain_means = means
        if trainings.has_batches:
            plain = trainings.classes * trainings.indicators * weights[:, None]
            plain_means = _centred_sums(plain, cells, present, centres)
        explained = (means * (2 * plain_means - means)).mean(axis=1)
        variances = sums(weights, cells * cells) - centres * totals - explained + VARIANCE_FLOOR
        return Moments(trainings, cells, present, centres, means, plain_means, variances)

    @cached_property
    def middles(self) -> Floats:
        """Of the class means, (trainings, 1, contrasts). Only batches move them from 0."""
        if self.trainings.classes == 1:  # a regression's slope has no middle
            return np.zeros_like(self.means)
        middles: Floats = self.means.mean(axis=1, keepdims=True)
        return middles

    def explained(self) -> tuple[Floats, Floats]:
        """F, (trainings, factors, contrasts), and signs: classes explain F' diag(signs) F."""
        classes, dtype = self.trainings.classes, self.means.dtype
        factors, signs = self.plain_means, np.ones(classes, dtype)
        if self.trainings.has_batches:  # which take back their part of the plain means
            factors = np.hstack([factors, self.plain_means - self.means])
            signs = np.append(signs, -signs)
        return factors / classes**0.5, signs

    def discriminant(self, training: int, rows: slice = EVERY) -> "Discriminant":
        """Of one training set, on a run of the contrasts."""
        trainings, centres = self.trainings, self.centres[training, rows]
        means = self.means[training, :, rows].T
        present = 1 if self.present is None else self.present[rows]
        centred = self.cells[rows] - centres[:, None] * present
        residuals = centred - means @ trainings.indicators[training]
        residuals *= np.sqrt(trainings.weights[training])
        covariance = trainings.kept[training] * (residuals @ residuals.T).astype(float)
        np.fill_diagonal(covariance, self.variances[training, rows])
        whitening = np.linalg.inv(np.linalg.cholesky(covariance))
        middles = self.middles[training, 0, rows]
        return Discriminant(centres + middles, whitening, whitening @ (means - middles[:, None]))


def _centred_sums(
    weights: Floats, cells: Floats, present: Floats | None, centres: Floats
) -> Floats:
    """Of cell - centre over the present cells, for weights (trainings, any, samples)."""
    counted = weights.sum(axis=2, keepdims=True) if present is None else sums(weights, present)
    centred: Floats = sums(weights, cells) - centres[:, None] * counted
    return centred


@record
class Discriminant:
    centres: Floats  # (contrasts,)
    whitening: Floats  # L^-1
    means: Floats  # (contrasts, classes) mu = L^-1 m

    def _intercepts(self, means: Floats) -> Floats:
        """-mu' mu / 2, from (..., classes, contrasts). A regression's score needs none."""
        intercepts: Floats = (means**2).sum(axis=-1) * (-1 / 2 if self.means.shape[1] > 1 else 0)
        return intercepts

    def prefix_scores(self, cells: Floats, present: Bools, lengths: Ints) -> Floats:
        """sum_k mu_ck u_k - mu_ck^2 / 2 over each prefix: (lengths, classes, samples)."""
        coordinates = self.whitening @ ((cells - self.centres[:, None]) * present)
        inside = np.arange(len(self.means)) < lengths[:, None]
        own_means = self.means.T * inside[:, None]  # (lengths, classes, contrasts)
        scores: Floats = own_means @ coordinates + self._intercepts(own_means)[..., None]
        return scores

    def coefficients(self) -> tuple[Floats, Floats]:
        """The weights S^-1 m, (contrasts, classes), and the intercepts."""
        return self.whitening.T @ self.means, self._intercepts(self.means.T)
