"""Normalisation over a few stable features, so that a lab can assay a model without the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.data import vocabulary
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Kind
from bayestwostep.errors import DataError, option, some
from bayestwostep.options.steps import AUTOMATIC
from bayestwostep.preparation.normalisation import rows_normalised_over, with_amounts

CHOSEN = 5  # qPCR guidelines ask for three or more; each further one steadies their mean less
_LARGEST_LOGARITHM = 64  # above any cycle threshold, or log2 of a count
_SKEWED = 1.5  # the mean over the median; logarithms have about 1


@dataclass(frozen=True)
class Housekeeping:
    """A sample's offset is the mean, over those of them that it has, of log value - usual log."""

    over: Sequence[str]
    usual: Floats  # (over,) the mean logarithm in training
    are_logs: bool  # the values, so that the offset is subtracted and not divided by

    @staticmethod
    def fit(asked: Sequence[str], training: Dataset) -> "Housekeeping":
        features, are_logs = training.features, _are_logs(training)
        if list(asked) == [AUTOMATIC]:
            rows = _most_stable(training, are_logs)
        else:
            rows = training.positions_of(asked, "housekeeping")
        logs = _logs(training.matrix.take(rows), are_logs)
        unusable = ~np.isin(rows, features.ordered) | np.isnan(logs).all(axis=1)
        if unusable.any():
            raise DataError(
                f"{training.name}: {option('housekeeping')} needs measured amounts, which "
                f"{some(features.names_of(rows[unusable]))} does not have."
            )
        return Housekeeping(features.names_of(rows), np.nanmean(logs, axis=1), are_logs)

    @property
    def description(self) -> str:
        names = some(self.over, len(self.over))
        if self.are_logs:
            return f"the values are taken for logarithms, and each sample loses its mean of {names}"
        return f"each sample is divided by its geometric mean of {names}"

    def apply(self, samples: Dataset) -> Dataset:
        """Categories, and traits such as age, stay as they are."""
        features = samples.features
        logs = _logs(samples.matrix.take(rows_normalised_over(self.over, samples)), self.are_logs)
        offsets = _mean_of_present(logs - self.usual[:, None], axis=0)
        rows = features.ordered
        rows = rows[[not vocabulary.names_traits(name) for name in features.names_of(rows)]]
        if self.are_logs:
            return with_amounts(samples, rows, lambda block: block - offsets)
        return with_amounts(samples, rows, lambda block: block * np.exp(-offsets))


def _are_logs(training: Dataset) -> bool:
    sketch = training.sketch()
    values = training.matrix.take(sketch[~training.features.nominal[sketch]])
    values = values[np.isfinite(values)]
    if not values.size or training.features.has(Kind.COUNTS):
        return False
    is_skewed = values.mean() > _SKEWED * np.median(values)
    return bool(values.min() < 0 or not is_skewed) and bool(values.max() < _LARGEST_LOGARITHM)


def _logs(values: Floats, are_logs: bool) -> Floats:
    """NaN for what was not detected."""
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = values.astype(float) if are_logs else np.log(values, dtype=float)
    return np.where(np.isfinite(logs), logs, np.nan)


def _mean_of_present(values: Floats, axis: int) -> Floats:
    present = np.count_nonzero(~np.isnan(values), axis=axis)
    means: Floats = np.nansum(values, axis=axis) / np.where(present, present, np.nan)
    return means


def _most_stable(training: Dataset, are_logs: bool) -> Ints:
    """Of the features that are most often detected, those that follow each sample's level best.

    That level is the logarithm of its total, or the mean of its logarithms.
    """
    features = training.features
    numeric = features.ordered
    if not len(numeric):
        raise DataError(f"{training.name}: {option('housekeeping')} needs numeric features.")
    matrix = training.matrix.subset(numeric)
    totals, counts = np.zeros((2, len(training)))
    for _, block in matrix.blocks():
        totals += np.where(np.isfinite(block), block, 0).sum(axis=0, dtype=float)
        counts += np.isfinite(block).sum(axis=0)
    levels = _logs(totals / np.maximum(counts, 1), are_logs)
    detected, variances = np.zeros((2, len(features)))
    for span, block in matrix.blocks():
        relative = _logs(block, are_logs) - levels
        deviations = relative - _mean_of_present(relative, axis=1)[:, None]
        varies = np.fmin.reduce(block, axis=1) < np.fmax.reduce(block, axis=1)
        detected[numeric[span]] = np.count_nonzero(~np.isnan(relative), axis=1) * varies
        variances[numeric[span]] = np.nan_to_num(_mean_of_present(deviations**2, axis=1))
    return features.best_first(numeric, CHOSEN, detected, -variances.round(9))
