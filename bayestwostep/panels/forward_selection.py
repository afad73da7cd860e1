"""Order features by what each adds to a discriminant, whose Cholesky factor grows row by row."""

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.panels.discriminant import VARIANCE_FLOOR, Moments

_SAME_MARKER = 0.97  # the correlation past which a feature only repeats another
_LEAST_VARIANCE = 1e-5  # of a contrast that is not constant; less is rounding error
_BHATTACHARYYA = 8  # two normal classes at the distance d overlap by exp(-d^2 / 8)
_MOST_OVERLAPS = 10_000  # that a step works out: all of them, for up to four classes
_FEWEST_TRIED = 16
_TIE, _LEAST_OVERLAP = 1e-5, 1e-30  # about what single precision can tell, and hold


def forward_orders(moments: Moments, owners: Ints, allowed: Bools, count: int) -> list[Ints]:
    """For each training set, the first `count` owners among its `allowed` contrasts.

    Each is chosen for the contrast that most lowers the overlap: the sum over pairs of classes of
    exp(-d^2 / 8), where d is their Mahalanobis distance. All the contrasts of a chosen owner then
    enter. Ties go to the first contrast.
    """
    rows_of_owners = np.bincount(owners)
    factor = _GrowingFactors(moments, allowed, int(np.sort(rows_of_owners)[-count:].sum()))
    orders: list[list[int]] = [[] for _ in allowed]
    waiting: list[list[int]] = [[] for _ in allowed]  # further rows of the last owner
    while True:
        rows, is_open = factor.best_rows()
        for training, (order, queue) in enumerate(zip(orders, waiting)):
            if queue:
                rows[training] = queue.pop(0)
            elif is_open[training] and len(order) < count:
                order.append(owners[rows[training]])
                if rows_of_owners[order[-1]] > 1:
                    queue += np.flatnonzero(owners == order[-1]).tolist()
                    rows[training] = queue.pop(0)
        if all(
            len(order) == count or not (can or queue)
            for order, can, queue in zip(orders, is_open, waiting)
        ):
            return [np.array(order, int) for order in orders]
        factor.add(np.array(rows))


def _first_of_best(values: Floats) -> Ints:
    """In each row. A matrix product rounds two copies of a feature differently."""
    firsts: Ints = (values >= (1 - _TIE) * values.max(axis=1, keepdims=True)).argmax(axis=1)
    return firsts


class _GrowingFactors:
    """What is left of each contrast, given those that have entered each training set's factor."""

    def __init__(self, moments: Moments, allowed: Bools, most_rows: int) -> None:
        self._moments = moments
        trainings, classes, rows = moments.means.shape
        self._each = np.arange(trainings)
        means = moments.means - moments.middles
        if classes == 2:  # the other is its opposite
            means = means[:, :1].copy()
        self._means, self._variances = means, moments.variances.copy()
        self._columns = np.empty((trainings, most_rows, rows), means.dtype)
        self._entered = 0
        self._first, self._second = np.triu_indices(means.shape[1], 1)
        self._distances = np.zeros((trainings, len(self._first)), means.dtype)  # d^2 of each pair
        self._between = means / means.shape[1] ** 0.5  # its products are the classes' covariances
        totals = moments.variances - VARIANCE_FLOOR + (self._between**2).sum(axis=1)
        self._is_open = allowed & (totals > _LEAST_VARIANCE)
        self._deviations = np.sqrt(np.maximum(totals, 0))

    def best_rows(self) -> tuple[list[int], list[bool]]:
        """Also whether each is open, which it is unless none is left."""
        if len(self._first):
            rows = self._least_overlapping()
        else:  # with one pair, the least overlap is at the greatest distance
            gains = self._means[:, 0] ** 2 / self._variances
            rows = _first_of_best(np.where(self._is_open, gains, -1))
        return rows.tolist(), self._is_open[self._each, rows].tolist()

    def _least_overlapping(self) -> Ints:
        distances, each = self._distances, self._each[:, None]
        overlaps = np.exp((distances.min(axis=1, keepdims=True) - distances) / _BHATTACHARYYA)
        tried = self._promising(overlaps)
        means = self._means[each, :, tried].mT
        gains = (means.take(self._first, axis=1) - means.take(self._second, axis=1)) ** 2
        gains /= -_BHATTACHARYYA * self._variances[each, tried][:, None]
        left = (overlaps[:, None] @ np.exp(gains, out=gains))[:, 0]
        best = _first_of_best(self._is_open[each, tried] / np.maximum(left, _LEAST_OVERLAP))
        return np.asarray(tried[self._each, best])

    def _promising(self, overlaps: Floats) -> Ints:
        """All the rows; or if they are many, those that lower the overlap most to first order."""
        trainings, classes, rows = self._means.shape
        affordable = max(_MOST_OVERLAPS // overlaps.shape[1], _FEWEST_TRIED)
        if rows <= affordable:
            return np.tile(np.arange(rows), (trainings, 1))
        laplacians = np.zeros((trainings, classes, classes), overlaps.dtype)
        laplacians[:, self._first, self._second] = laplacians[
            :, self._second, self._first
        ] = -overlaps
        laplacians[:, range(classes), range(classes)] = -laplacians.sum(axis=2)
        slopes = np.einsum("tcr,tcr->tr", laplacians @ self._means, self._means) / self._variances
        steepest = np.argpartition(np.where(self._is_open, -slopes, np.inf), affordable, axis=1)
        return np.sort(steepest[:, :affordable], axis=1)

    def add(self, rows: Ints) -> None:
        """One for each training set. A set that is finished may be given any."""
        each, earlier = self._each, self._columns[:, : self._entered]
        within = self._moments.covariances_with(rows)
        deviations = np.sqrt(self._variances[each, rows, None])
        column = self._moments.trainings.kept[:, None] * within
        column -= (earlier[each, None, :, rows] @ earlier)[:, 0]
        column /= deviations
        class_means = self._means[each, :, rows] / deviations
        self._columns[:, self._entered] = column
        self._entered += 1
        self._means -= class_means[:, :, None] * column[:, None]
        self._variances -= column * column
        np.maximum(self._variances, VARIANCE_FLOOR / 2, out=self._variances)
        if len(self._first):
            self._distances += (class_means[:, self._first] - class_means[:, self._second]) ** 2

        within += np.einsum("tc,tcr->tr", self._between[each, :, rows], self._between)
        self._is_open &= (
            np.abs(within) <= _SAME_MARKER * self._deviations[each, rows, None] * self._deviations
        )
        self._is_open[each, rows] = False
