"""Normalisation over a few stable features, so that a lab can assay a model without the rest."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Kind
from bayestwostep.errors import DataError, option, some
from bayestwostep.options.steps import AUTOMATIC
from bayestwostep.preparation.counts import (
    evidence_of_scaling,
    exceptions,
    find_counts,
    typical_samples,
)
from bayestwostep.preparation.normalisation import Transform, with_amounts
from bayestwostep.records import record

CHOSEN = 5  # qPCR guidelines ask for three or more; each further one steadies their mean less
_LARGEST_LOGARITHM = 64  # above any cycle threshold, or log2 of a count
_SKEWED = 1.5  # the mean over the median; logarithms have about 1


@record
class Housekeeping(Transform):
    """A sample's offset is the mean, over those of them that it has, of log value - usual log."""

    usual: Floats  # (over,) the mean logarithm in training
    are_logs: bool  # the values, so that the offset is subtracted and not divided by
    scaled: Sequence[str]  # the features that lose the offset
    are_counts: bool = False  # which matters only in training

    @property
    def description(self) -> str:
        names = some(self.over, len(self.over))
        if self.are_logs:
            return (
                "the values look like logarithms, so each sample is normalised by subtracting its "
                f"mean of the housekeeping features {names}"
            )
        return f"each sample is divided by its geometric mean of the housekeeping features {names}"

    def offsets(self, samples: Dataset) -> Floats | None:
        if (found := self.found_in(samples)) is None:
            return None
        rows, is_present = found
        logs = _logs(samples.matrix.take(rows), self.are_logs)
        return _mean_of_present(logs - self.usual[is_present, None], axis=0)

    def apply(self, samples: Dataset) -> Dataset:
        if (offsets := self.offsets(samples)) is None:
            return samples
        rows = samples.features.rows_of(self.scaled)
        rows = np.sort(rows[rows >= 0])
        if self.are_logs:
            return with_amounts(samples, rows, lambda block: block - offsets)
        kind = Kind.COUNTS if self.are_counts else Kind.AMOUNTS
        return with_amounts(samples, rows, lambda block: block * np.exp(-offsets), kind)


def fit_housekeeping(
    training: Dataset, asked: Sequence[str], excluded: Collection[str] = ()
) -> list[Transform]:
    """Named features serve their own blocks; chosen ones, the counts or else the largest block."""
    features, counts = training.features, find_counts(training, excluded)
    numeric = {name: rows[~features.nominal[rows]] for name, rows in features.blocks.items()}
    if list(asked) == [AUTOMATIC]:
        blocks = list(counts) or [max(sorted(numeric), key=lambda name: len(numeric[name]))]
        if not len(numeric[blocks[0]]):
            raise DataError(f"{training.name}: {option('housekeeping')} needs numeric features.")
        return [_fit(training, name, None, numeric[name], counts.get(name)) for name in blocks]
    named = training.positions_of(asked, "housekeeping")
    _refuse_unmeasured(training, named[~np.isin(named, features.ordered)])
    return [
        _fit(training, name, own, rows, counts.get(name))
        for name, rows in numeric.items()
        if len(own := named[np.isin(named, rows)])
    ]


def _fit(
    training: Dataset, block: str, named: Ints | None, numeric: Ints, counts: Ints | None
) -> Housekeeping:
    features = training.features
    if counts is not None and named is not None and not np.isin(named, counts).any():
        numeric, counts = np.setdiff1d(numeric, counts), None
    scaled = numeric if counts is None else counts
    are_logs = counts is None and seem_logged(training, numeric)
    rows = _most_stable(training, np.sort(scaled), are_logs) if named is None else named
    logs = _logs(training.matrix.take(rows), are_logs)
    _refuse_unmeasured(training, rows[np.isnan(logs).all(axis=1)])
    fitted = Housekeeping(block, features.names_of(rows), np.nanmean(logs, axis=1), are_logs, ())
    if counts is None:
        scaled = scaled[~_ignore_offsets(fitted, scaled, typical_samples(training, block))]
    return replace(
        fitted, scaled=features.names_of(np.union1d(scaled, rows)), are_counts=counts is not None
    )


def _ignore_offsets(fitted: Housekeeping, rows: Ints, data: Dataset) -> Bools:
    """Like an age among intensities. That can be told only if most features follow the offsets."""
    offsets, evidence = fitted.offsets(data), np.empty(len(rows))
    assert offsets is not None
    offsets = np.nan_to_num(offsets)[None]
    for span, values in data.matrix.subset(rows).blocks():
        logs = _logs(values, fitted.are_logs)
        evidence[span] = evidence_of_scaling(logs, logs - offsets, offsets, data)
    return exceptions(-evidence) if np.median(evidence) > 1 else np.zeros(len(rows), bool)


def _refuse_unmeasured(training: Dataset, rows: Ints) -> None:
    if len(rows):
        raise DataError(
            f"{training.name}: {option('housekeeping')} needs continuous measurements, which "
            f"{some(training.features.names_of(rows))} does not have."
        )


def seem_logged(training: Dataset, rows: Ints) -> bool:
    values = training.matrix.take(training.sketch(among=rows))
    values = values[np.isfinite(values)]
    if not values.size:
        return False
    is_skewed = values.mean() > _SKEWED * np.median(values)
    return bool(values.min() < 0 or not is_skewed) and bool(values.max() < _LARGEST_LOGARITHM)


def _logs(values: Floats, are_logs: bool) -> Floats:
    """NaN for what was not detected."""
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = values.astype(float) if are_logs else np.log(values, dtype=float)
    logs[np.isinf(logs)] = np.nan
    return logs


def _mean_of_present(values: Floats, axis: int) -> Floats:
    present = np.count_nonzero(~np.isnan(values), axis=axis)
    means: Floats = np.nansum(values, axis=axis) / np.where(present, present, np.nan)
    return means


def _most_stable(training: Dataset, numeric: Ints, are_logs: bool) -> Ints:
    """Of the features that are most often detected, those that follow each sample's level best.

    That level is the logarithm of its total, or the mean of its logarithms.
    """
    features = training.features
    matrix = training.matrix.subset(numeric)
    totals, counts = np.zeros((2, len(training)))
    for _, block in matrix.blocks():
        is_finite = np.isfinite(block)
        totals += block.sum(axis=0, dtype=float, where=is_finite)
        counts += np.count_nonzero(is_finite, axis=0)
    levels = _logs(totals / np.maximum(counts, 1), are_logs)
    detected, variances = np.zeros((2, len(features)))
    for span, block in matrix.blocks():
        relative = _logs(block, are_logs) - levels
        is_missing = np.isnan(relative)
        relative[is_missing] = 0
        present = len(training) - np.count_nonzero(is_missing, axis=1)
        relative -= (relative.sum(axis=1) / np.maximum(present, 1))[:, None]
        relative[is_missing] = 0
        varies = np.fmin.reduce(block, axis=1) < np.fmax.reduce(block, axis=1)
        detected[numeric[span]] = present * varies
        variances[numeric[span]] = np.vecdot(relative, relative) / np.maximum(present, 1)
    return features.best_first(numeric, CHOSEN, detected, -variances.round(9))
