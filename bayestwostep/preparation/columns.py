"""Features that measure nothing: codes that may describe the samples, and giveaways.

Those give the outcome away: counters, times of follow-up, and copies of the label.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.data import vocabulary
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Kind
from bayestwostep.data.samples import numbered
from bayestwostep.data.spelling import folded
from bayestwostep.errors import option, some

_SCREENED_SAMPLES = 8  # a measurement is hardly ever whole in so many
_FEWEST_IN_ORDER, _FEWEST_SHUFFLED = 12, 20  # samples: fewer may count up by chance
_ENDS_SEARCHED = 500  # features at each end, for a time that has fractions
_FEWEST_SAMPLES = 12  # with fewer, a feature may follow the label by chance
_SCREENED_PER_CLASS = 4  # samples that rule out nearly every feature
_LEAST_STEPS = 1 / 4  # of the neighbouring samples, that a rounded copy still tells apart
_SCREENED_CELLS = 1 << 22  # at a time
_FEWEST_SAMPLES_PER_LEVEL = 6  # rarer levels may each lie in one class by chance


def whole_numbered(table: Dataset, kept: Collection[str] = ()) -> Ints:
    """The features that could be codes: categories, and those that are whole in a few samples.

    Those in `kept` were called features by the user.
    """
    if not len(rows := np.flatnonzero(table.features.kinds != Kind.GENOTYPES)):
        return rows
    first = table.matrix.subset(rows, slice(_SCREENED_SAMPLES))
    has_fraction = [(np.floor(block) < block).any(axis=1) for _, block in first.blocks()]
    whole = rows[~np.concatenate(has_fraction)]
    if not kept:
        return whole
    return whole[[name not in kept for name in table.features.names_of(whole)]]


def codes_of(cells: Sequence[str]) -> Ints:
    """A number for each value, and a number of its own for each empty cell."""
    distinct, places = numbered(cells)
    _, codes_of_distinct = numbered(list(map(folded, distinct)))
    codes = codes_of_distinct[places]
    if not distinct[0]:  # the empty cell sorts first
        codes = np.where(places == 0, len(cells) + np.arange(len(cells)), codes)
    return np.unique(codes, return_inverse=True)[1]


def distinct_values(cells: Sequence[str]) -> int:
    return len({folded(cell) for cell in set(cells) if cell})


def without_giveaways(table: Dataset, kept: Collection[str] = ()) -> Dataset:
    if table.label is None:
        return table
    features, whole = table.features, whole_numbered(table, kept)
    whole = whole[~features.nominal[whole]]
    counters = [
        feature
        for span, block in table.matrix.subset(whole).blocks()
        for feature in whole[span][_are_counters(block)].tolist()
    ]
    if len(counters) > len(features) / 2:  # then the table is ranks
        counters = []
    ends = (
        end
        for own in features.blocks.values()
        for end in (own[:_ENDS_SEARCHED], own[-_ENDS_SEARCHED:])
    )
    searched = np.unique(np.concatenate([whole, *ends]))
    is_event = table.event is not None or vocabulary.names_event(table.label, set(table.labels))
    times = [
        feature
        for feature, name in zip(searched.tolist(), features.bare_names(searched))
        if vocabulary.names_follow_up(name, is_event)
        and features.names[feature] not in kept
        and not features.nominal[feature]
    ]
    if not 0 < len({*counters, *times}) < len(features):
        return table
    reasons = {"only numbers the samples": counters, "is the time of follow-up": times}
    return table.without_features([*counters, *times]).warning(
        *(
            f"Left out, as it {reason}: {some(features.names[feature] for feature in found)}. "
            f"{option('numeric')} keeps it."
            for reason, found in reasons.items()
            if found
        )
    )


def _are_counters(values: Floats) -> Bools:
    """A run of whole numbers in any order, or one in order from which rows were removed."""
    samples = values.shape[1]
    found = np.zeros(len(values), bool)
    with np.errstate(invalid="ignore"):
        widths = np.ptp(values, axis=1) + 1
    (rows,) = np.nonzero((widths >= samples) & (widths < 2 * samples))
    if samples >= _FEWEST_IN_ORDER:
        steps = np.diff(values[rows], axis=1)
        found[rows] = (steps >= 1).all(axis=1) | (steps <= -1).all(axis=1)
    if samples >= _FEWEST_SHUFFLED:
        runs = rows[widths[rows] == samples]
        found[runs] = (np.diff(np.sort(values[runs], axis=1), axis=1) == 1).all(axis=1)
    return found


def without_label_copies(table: Dataset, kept: Collection[str] = ()) -> Dataset:
    """Leave them out of measurements. Among categories they may be real: only point them out."""
    if table.label is None or len(table.samples) < _FEWEST_SAMPLES:
        return table
    if (quantity := table.outcome.quantity) is not None:
        table = _without(table, _in_step_with(table, quantity), kept)
        if table.event is None:
            return table
    features = table.features
    class_names, labels = numbered(table.annotation(table.event) if table.event else table.labels)
    if not 2 <= len(class_names) <= (len(labels) + 1) // 2:
        return table
    copies = _constant_within_classes(table, labels)
    if _is_measured(table):
        categorical = (feature for feature in features.levels if feature not in copies)
        copies += [f for f in categorical if _gives_label_away(table.matrix.row(f), labels)]
    return _without(table, copies, kept)


def _is_measured(table: Dataset) -> bool:
    features = table.features
    return len(features.of_kind(Kind.AMOUNTS)) > len(features.levels)


def _without(table: Dataset, copies: list[int], kept: Collection[str]) -> Dataset:
    features = table.features
    copies = [feature for feature in copies if features.names[feature] not in kept]
    if not copies:
        return table
    named = some(features.names[feature] for feature in copies)
    if not _is_measured(table) or len(copies) == len(features):
        return table.warning(
            f"Repeats the label: {named}. If it is no marker, {option('ignore')} it."
        )
    return table.without_features(copies).warning(
        f"Left out, as it repeats the label: {named}. "
        f"{option('categorical')} or {option('numeric')} keeps it."
    )


def _in_step_with(table: Dataset, values: Floats) -> list[int]:
    """The features that only ever rise, or fall, with the number: the same in another unit."""
    in_order = np.unique(values, return_index=True)[1]
    if len(in_order) < _FEWEST_SAMPLES:
        return _constant_within_classes(table, np.unique(values, return_inverse=True)[1])
    suspects = np.arange(len(table.features))
    for samples in (in_order[:: len(in_order) // _FEWEST_SAMPLES], in_order):
        are_copies = [np.zeros(0, bool)]
        for _, block in table.matrix.subset(suspects, samples).blocks():
            # Against the extremes so far, which pass over gaps.
            rises = (block[:, 1:] > np.fmin.accumulate(block, axis=1)[:, :-1]).any(axis=1)
            falls = (block[:, 1:] < np.fmax.accumulate(block, axis=1)[:, :-1]).any(axis=1)
            is_copy = ~(rises & falls)
            if samples is in_order:
                ordered = np.sort(block)
                steps = (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1)
                is_copy &= (~np.isnan(block)).sum(axis=1) >= _FEWEST_SAMPLES
                is_copy &= steps > _LEAST_STEPS * (len(samples) - 1)
            are_copies.append(np.asarray(is_copy))
        suspects = suspects[np.concatenate(are_copies)]
    copies: list[int] = suspects.tolist()
    return copies


@dataclass(frozen=True, eq=False)
class _ClassRanges:
    """Each feature's least and greatest value in each class, (classes, features); NaN for none."""

    low: Floats
    high: Floats

    @staticmethod
    def of(values: Floats, labels: Ints) -> "_ClassRanges":
        by_class = [np.ascontiguousarray(values.T[labels == c]) for c in range(labels.max() + 1)]
        return _ClassRanges(
            np.stack([np.fmin.reduce(part) for part in by_class]),
            np.stack([np.fmax.reduce(part) for part in by_class]),
        )

    @property
    def vary_within(self) -> Bools:
        return np.asarray((self.low < self.high).any(axis=0))

    @property
    def vary_overall(self) -> Bools:
        return np.asarray(np.fmin.reduce(self.low) < np.fmax.reduce(self.high))


def _constant_within_classes(table: Dataset, labels: Ints) -> list[int]:
    """The features that have one value per class, and not the same one in all."""
    suspects = _suspects(table, labels)
    copies: list[int] = []
    for span, values in table.matrix.subset(suspects).blocks():
        ranges = _ClassRanges.of(values, labels)
        present = ~np.isnan(values)
        counts = np.stack([present[:, labels == c].sum(1) for c in range(labels.max() + 1)])
        well_observed = (counts.sum(0) >= _FEWEST_SAMPLES) & (counts != 1).all(0)
        copies += suspects[span][well_observed & ranges.vary_overall & ~ranges.vary_within].tolist()
    return copies


def _suspects(table: Dataset, labels: Ints) -> Ints:
    """The features that a few samples of each class do not rule out."""
    few = np.concatenate(
        [np.flatnonzero(labels == c)[:_SCREENED_PER_CLASS] for c in range(labels.max() + 1)]
    )
    suspected = []
    for _, values in table.matrix.subset(samples=few).blocks(_SCREENED_CELLS):
        ranges = _ClassRanges.of(values, labels[few])
        unseen_in_a_class = np.isnan(ranges.low).any(axis=0)
        suspected.append(~ranges.vary_within & (ranges.vary_overall | unseen_in_a_class))
    return np.flatnonzero(np.concatenate(suspected))


def _gives_label_away(codes: Floats, labels: Ints) -> bool:
    """Whether each of a few categories, such as subtypes of the diagnosis, lies in one class."""
    present = ~np.isnan(codes)
    pairs = set(zip(codes[present].tolist(), labels[present].tolist()))
    levels = {level for level, _ in pairs}
    classes = {label for _, label in pairs}
    common = bool(present.sum() >= _FEWEST_SAMPLES_PER_LEVEL * len(levels))
    return common and len(classes) > 1 and len(pairs) == len(levels)
