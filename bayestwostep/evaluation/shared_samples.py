"""Make sure that a second cohort is new: by its IDs, its patients, and its values."""

from collections.abc import Sequence

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints, spans_of
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.matching import match_features
from bayestwostep.data.spelling import find, folded
from bayestwostep.errors import DataError, some
from bayestwostep.preparation.resemblance import chance_ratio

_COMPARED_FEATURES = 300
_FEWEST_COARSE_FEATURES = 100  # with fewer genotypes or categories, different people may agree
_DISTINCT_SHARE = 0.98  # of the training samples, if the features tell people apart
# A copy's squared distance from its original, over that from the nearest other person. Rounding to
# half a standard deviation gives 0.01, and parent and child about 0.5.
_COPY_RATIO = 0.1
_FEWEST_FOR_A_MAJORITY = 10  # samples
_BLOCK_PAIRS = 1 << 22
_MOST_PAIRS = 1 << 28  # a few seconds' work; of a larger cohort, a part is compared


def compared_features(training: Dataset) -> list[str]:
    """Those to read from a cohort beside the models' own."""
    return training.features.names_of(training.sketch()[:_COMPARED_FEATURES])


def refuse_shared_samples(training: Dataset, cohort: Dataset) -> None:
    shared, groups = {}, training.design.groups
    if training.samples.identified and cohort.samples.identified:
        shared["sample IDs"] = _in_both(training.samples.ids, cohort.samples.ids)
    for column in groups.columns if groups else ():
        if find(column, cohort.samples.annotations):
            in_both = _in_both(training.samples.column(column), cohort.samples.column(column))
            shared[f"values of {column!r}"] = in_both
    shared["samples (the same values)"] = _copies(training, cohort)
    for what, names in shared.items():
        if names:
            raise DataError(
                f"{cohort.name} shares {len(names):,} {what} with the training data: "
                f"{some(names)}. A test cohort must be new; remove them from one side."
            )


def _in_both(ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    known = set(map(folded, ours))
    return sorted({name for name in theirs if name and folded(name) in known})


def _copies(training: Dataset, cohort: Dataset) -> list[str]:
    """The cohort's samples that are far closer to one training sample than to any other person."""
    features, units = training.features, training.units
    names = [name for name in compared_features(training) if name in cohort.features.positions]
    rows = np.array([features.positions[name] for name in names], int)
    if features.level_counts[rows].all() and len(rows) < _FEWEST_COARSE_FEATURES:
        return []
    compared = np.arange(len(cohort.samples))[
        :: 1 + len(cohort.samples) * len(units) // _MOST_PAIRS
    ]
    offered = match_features(list(map(features.describe, rows.tolist())), cohort).values
    known, new = _as_ranks(training.matrix.take(rows), offered[:, compared])
    one_each = np.unique(units, return_index=True)[1]
    if len(np.unique(known[one_each], axis=0)) <= _DISTINCT_SHARE * len(one_each):
        return []
    is_copy = _are_copies(known, new, units)
    return [cohort.samples.ids[sample] for sample in compared[is_copy].tolist()]


def _as_ranks(training: Floats, cohort: Floats) -> tuple[Floats, Floats]:
    """Both on the scale of the training ranks, from the median: (samples, features) each."""
    known, new = np.zeros(training.shape), np.zeros(cohort.shape)
    for row, (ours, theirs) in enumerate(zip(training, cohort)):
        values, counts = np.unique(ours[np.isfinite(ours)], return_counts=True)
        if len(values):
            ranks = (counts.cumsum() - counts / 2) / counts.sum()
            ranks -= ranks[np.searchsorted(counts.cumsum(), counts.sum() / 2)]
            known[row], new[row] = np.interp(ours, values, ranks), np.interp(theirs, values, ranks)
    return np.nan_to_num(known.T), np.nan_to_num(new.T)


def _are_copies(known: Floats, new: Floats, units: Ints) -> Bools:
    ratios, lengths = np.empty(len(new)), (known**2).sum(axis=1)
    for span in spans_of(len(new), _BLOCK_PAIRS // len(known)):
        apart = lengths - 2 * new[span] @ known.T + (new[span] ** 2).sum(axis=1, keepdims=True)
        apart = apart.round(9)  # which makes an exact copy's 0
        same_person = units == units[apart.argmin(axis=1), None]
        others = np.where(same_person, np.inf, apart).min(axis=1)
        ratios[span] = apart.min(axis=1) / np.where(others > 0, others, np.nan)
    is_close = ratios < _COPY_RATIO
    if len(new) >= _FEWEST_FOR_A_MAJORITY and is_close.mean() > 1 / 2:
        return is_close
    dimensions = np.count_nonzero(new, axis=1)  # of a sparse sample, far fewer than the features
    return is_close & (ratios < chance_ratio(len(new), dimensions))
