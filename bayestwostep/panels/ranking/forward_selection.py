"""Order features by what each adds to a discriminant, whose Cholesky factor grows row by row."""

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.counting.sums import FEW_SUMS, sums
from bayestwostep.panels.classifiers.discriminant import VARIANCE_FLOOR, Moments

_SAME_MARKER = 0.97  # the correlation past which a feature only repeats another
_LEAST_VARIANCE = 1e-5  # of a contrast that is not constant; less is rounding error
_BHATTACHARYYA = 8  # two normal classes at the distance d overlap by exp(-d^2 / 8)
_MOST_OVERLAPS = 10_000  # that a step works out: all of them, for up to four classes
_FEWEST_TRIED = 16
_LANES = 8  # a matrix product of eight columns fills a vector register, and is quicker than of six
_TIE, _TINY = 1e-5, 1e-30  # about what single precision can tell, and hold


def forward_orders(
    moments: Moments, owners: Ints, allowed: Bools, count: int, weights: Floats | None = None
) -> list[Ints]:
    """For each training set, the first `count` owners among its `allowed` contrasts.

    Each is chosen for the contrast that most lowers the overlap: the sum over pairs of classes of
    exp(-d^2 / 8), where d is their Mahalanobis distance. All the contrasts of a chosen owner then
    enter. Ties go to the first contrast. No cell may be missing, and `owners` may never fall.

    In that choice, what a contrast adds to each d^2 is multiplied by any `weights`, which are
    positive: (trainings, contrasts).
    """
    rows_of_owners = np.bincount(owners)
    most_rows = int(np.sort(rows_of_owners)[-count:].sum())
    factors = _GrowingFactors(moments, allowed, most_rows, weights)
    owner_of, starts = owners.tolist(), [0, *rows_of_owners.cumsum().tolist()]
    orders: list[list[int]] = [[] for _ in allowed]
    waiting: list[list[int]] = [[] for _ in allowed]  # further rows of the last owner
    while True:
        rows, is_open = factors.best_rows()
        is_finished = True
        for training, (order, queue) in enumerate(zip(orders, waiting)):
            if not queue and is_open[training] and len(order) < count:
                owner = owner_of[rows[training]]
                order.append(owner)
                queue += range(starts[owner], starts[owner + 1])
            if queue:
                rows[training] = queue.pop(0)
            if len(order) < count and (is_open[training] or queue):
                is_finished = False
        if is_finished:
            return [np.array(order, int) for order in orders]
        factors.add(np.array(rows))


def _first_of_best(values: Floats) -> Ints:
    """In each row. A matrix product rounds two copies of a feature differently."""
    firsts: Ints = (values >= (1 - _TIE) * values.max(axis=1, keepdims=True)).argmax(axis=1)
    return firsts


class _GrowingFactors:
    """What is left of each contrast, given those that have entered each training set's factor.

    Arrays are (trainings, ..., rows). A row that may not enter has infinite variance. S and the
    squared means are divided by the share that shrinkage keeps, which leaves covariances and
    distances as they are.
    """

    def __init__(
        self, moments: Moments, allowed: Bools, most_rows: int, weights: Floats | None
    ) -> None:
        trainings, classes, contrasts = moments.means.shape
        self._moments, self._weights = moments, weights
        self._each = np.arange(trainings)
        self._row_starts = self._each * contrasts
        width = -(-trainings // _LANES) * _LANES
        self._weighted = np.zeros((moments.cells.shape[1], width), moments.cells.dtype)

        kept = moments.trainings.kept[:, None]
        means = (moments.means - moments.middles) / np.sqrt(kept[:, None])
        self._means = means[:, :1].copy() if classes == 2 else means  # the other is its opposite
        self._first, self._second = np.triu_indices(self._means.shape[1], 1)
        self._distances = np.zeros((trainings, len(self._first)), means.dtype)  # d^2 of each pair

        # What is explained of a covariance is sum_k sign_k column_ik column_jk: first by the
        # classes, and then by each row that enters.
        of_classes, signs = moments.explained()
        self._columns = np.empty((len(signs) + most_rows, trainings, contrasts), means.dtype)
        self._columns[: len(signs)] = of_classes.swapaxes(0, 1)
        self._negative = np.flatnonzero(signs < 0)
        self._entered = len(signs)

        totals = moments.variances - VARIANCE_FLOOR + signs @ of_classes**2
        is_open = allowed & (totals > _LEAST_VARIANCE)
        self._variances = np.where(is_open, moments.variances / kept, np.inf)
        self._limits = np.sqrt(_SAME_MARKER * np.maximum(totals, 0))  # two give a covariance

    def best_rows(self) -> tuple[list[int], list[bool]]:
        """Also whether each is open, which it is unless none is left."""
        # A row adds mean^2 / variance, so a smaller weight acts as a greater variance.
        variances = self._variances if self._weights is None else self._variances / self._weights
        if len(self._first):
            rows = self._least_overlapping(variances)
        else:  # with one pair, the least overlap is at the greatest distance
            rows = _first_of_best((self._means[:, 0] ** 2 + _TINY) / variances)
        return rows.tolist(), np.isfinite(self._variances.take(self._row_starts + rows)).tolist()

    def _least_overlapping(self, variances: Floats) -> Ints:
        distances = self._distances
        overlaps = np.exp((distances.min(axis=1, keepdims=True) - distances) / _BHATTACHARYYA)
        affordable = max(_MOST_OVERLAPS // overlaps.shape[1], _FEWEST_TRIED)
        if self._means.shape[2] <= affordable:
            return self._best_among(self._means, variances, overlaps)
        tried, each = self._promising(variances, overlaps, affordable), self._each[:, None]
        means, variances = self._means[each, :, tried].mT, variances[each, tried]
        return np.asarray(tried[self._each, self._best_among(means, variances, overlaps)])

    def _best_among(self, means: Floats, variances: Floats, overlaps: Floats) -> Ints:
        gains = (means.take(self._first, axis=1) - means.take(self._second, axis=1)) ** 2
        gains /= -_BHATTACHARYYA * variances[:, None]
        left = (overlaps[:, None] @ np.exp(gains, out=gains))[:, 0]
        return _first_of_best(np.isfinite(variances) / np.maximum(left, _TINY))

    def _promising(self, variances: Floats, overlaps: Floats, count: int) -> Ints:
        """The rows that lower the overlap most to first order."""
        trainings, classes, _ = self._means.shape
        laplacians = np.zeros((trainings, classes, classes), overlaps.dtype)
        laplacians[:, self._first, self._second] = -overlaps
        laplacians[:, self._second, self._first] = -overlaps
        laplacians[:, range(classes), range(classes)] = -laplacians.sum(axis=2)
        spreads = np.einsum("tcr,tcr->tr", laplacians @ self._means, self._means)
        slopes = np.maximum(spreads, _TINY) / variances
        return np.sort(np.argpartition(-slopes, count, axis=1)[:, :count], axis=1)

    def add(self, rows: Ints) -> None:
        """One for each training set. A set that is finished may be given any."""
        places = self._row_starts + rows
        own = places[:, None]
        covariances = self._total_covariances(rows, own)
        earlier = self._columns[: self._entered]
        loadings = earlier.reshape(self._entered, -1).take(places, axis=1)
        if len(self._negative):
            loadings[self._negative] *= -1
        explained = loadings.T[:, None] @ earlier.swapaxes(0, 1)
        deviations = np.sqrt(self._variances.take(own))
        column = np.subtract(covariances, explained[:, 0], out=self._columns[self._entered])
        column /= deviations
        self._entered += 1

        if len(self._first):
            class_means = self._means[self._each, :, rows] / deviations
            self._distances += (class_means[:, self._first] - class_means[:, self._second]) ** 2
            self._means -= class_means[:, :, None] * column[:, None]
        else:
            means = self._means[:, 0]
            means -= means.take(own) / deviations * column
        self._variances -= column * column

        is_repeat = np.abs(covariances, out=covariances) > self._limits.take(own) * self._limits
        np.putmask(self._variances, is_repeat, np.inf)
        self._variances.put(places, np.inf)

    def _total_covariances(self, rows: Ints, places: Ints) -> Floats:
        """Of each row with one, whose classes are not allowed for."""
        moments = self._moments
        weighted = moments.cells.take(rows, axis=0)
        weighted -= moments.centres.take(places)
        weighted *= moments.trainings.weights
        if len(rows) <= FEW_SUMS:
            return sums(weighted, moments.cells)
        self._weighted[:, : len(rows)] = weighted.T
        return np.ascontiguousarray((moments.cells @ self._weighted).T[: len(rows)])
