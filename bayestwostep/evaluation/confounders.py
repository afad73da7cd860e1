"""Test whatever else is known of the samples against the class, and the panel against that."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.counting.strata import level_tops
from bayestwostep.data import names, vocabulary
from bayestwostep.data.association import p_value_of, p_value_of_levels
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Kind
from bayestwostep.data.samples import numbered
from bayestwostep.data.spelling import folded, is_number
from bayestwostep.evaluation.results import AnyEvaluation, Confounder

_MISSING = "share of missing cells"
ERROR_RATE = 0.05  # that any quantity is named by chance
_MOST_NAMED = 8  # the strongest; each costs a bootstrap
_FEWEST_SAMPLES = 10
_FEWEST_AMOUNTS = 50  # the total of fewer follows the markers as much as the depth
_ROUNDED_TOTALS = 0.01  # totals that differ by less are those of shares
_SAMPLES_PER_LEVEL = 8  # of a number: within wider levels it would still predict the class
_LEAST_MEAN_REPEATS = 3  # of a column of words; rarer ones are remarks or IDs


@dataclass(frozen=True, eq=False)
class _Quantity:
    name: str
    values: Floats  # (samples,) NaN where unknown
    is_ordered: bool = True
    is_column: bool = True

    @property
    def known(self) -> Bools:
        return np.isfinite(self.values)

    def p_value(self, data: Dataset) -> float:
        values, data = self.values[self.known], data.with_samples(self.known)
        if len(values) < _FEWEST_SAMPLES or np.count_nonzero(data.outcome.strata_sizes) < 2:
            return 1
        if self.is_ordered:
            return p_value_of(values, data)
        return p_value_of_levels(values.astype(int), data)

    def levels(self) -> Ints:
        """Numbered from 0, and -1 where unknown."""
        values = self.values[self.known]
        distinct, codes = np.unique(values, return_inverse=True)
        count = max(len(values) // _SAMPLES_PER_LEVEL, 2)
        if self.is_ordered and len(distinct) > count:
            codes = np.searchsorted(level_tops(values, count), values)
        levels = np.full(len(self.values), -1)
        levels[self.known] = codes
        return levels


def with_confounders(
    result: AnyEvaluation, data: Dataset, passed_over: Collection[str], is_downsampled: bool
) -> AnyEvaluation:
    """`data` is the tested samples as they were read. The columns `passed_over` are not tested."""
    quantities = [*_of_columns(data, (*passed_over, *result.covariates)), *_of_values(data)]
    p_values = [quantity.p_value(data) for quantity in quantities]
    found = [
        quantities[i]
        for i in np.argsort(p_values, kind="stable")[:_MOST_NAMED].tolist()
        if p_values[i] < ERROR_RATE / len(quantities)
    ]
    confounders = (
        Confounder(
            quantity.name,
            result.ranking_by(
                quantity.values[quantity.known],
                quantity.is_ordered,
                data.with_samples(quantity.known),
            ),
            result.ranking_within(quantity.levels()),
            quantity.is_column,
            is_removed=is_downsampled and not quantity.is_column and quantity.name != _MISSING,
        )
        for quantity in found
    )
    return replace(result, confounders=tuple(confounders))


def _of_columns(data: Dataset, passed_over: Collection[str]) -> list[_Quantity]:
    outcome = data.outcome
    taken = set(map(folded, (*outcome.columns, *passed_over, *data.design.columns)))
    is_event = data.event is not None or vocabulary.names_event(outcome.column, outcome.class_names)
    quantities = []
    for name, cells in sorted(data.samples.annotations.items()):
        if (
            folded(name) in taken
            or vocabulary.names_follow_up(name, is_event)
            or names.names_row_numbers(name)
            or cells == data.samples.ids
        ):
            continue
        filled = [cell for cell in cells if cell]
        repeats = len(filled) / max(len(set(filled)), 1)
        if outcome.class_names and _spell_the_class(cells, data):
            continue
        if all(map(is_number, set(filled))) and not names.names_identifier(name):
            quantities.append(_Quantity(name, np.array([float(cell or "nan") for cell in cells])))
        elif repeats >= _LEAST_MEAN_REPEATS:
            codes = numbered([folded(cell) for cell in cells])[1]
            values = np.where([bool(cell) for cell in cells], codes, np.nan)
            quantities.append(_Quantity(name, values, is_ordered=False))
    return quantities


def _spell_the_class(cells: Sequence[str], data: Dataset) -> bool:
    """Like `tumour, left lobe` beside the class `tumour`: a description, and no rival cause."""
    pairs = set(zip(cells, data.classes.labels.tolist()))
    return all(folded(data.classes.names[label]) in folded(cell) for cell, label in pairs if cell)


def _of_values(data: Dataset) -> list[_Quantity]:
    """Each sample's depth or total, and its shares of missing cells and of zeros."""
    features = data.features
    totals, missing, zeros = np.zeros((3, len(data)))
    are_amounts = (
        features.measured_count >= _FEWEST_AMOUNTS
        and len(features.of_kind(Kind.AMOUNTS, Kind.COUNTS)) > 0
    )
    for span, block in data.matrix.subset(slice(features.measured_count)).blocks():
        gaps = np.isnan(block)
        missing += gaps.sum(axis=0)
        if are_amounts:
            amounts = block[~features.nominal[span]]
            are_amounts = not (amounts < 0).any()
            totals += np.where(np.isfinite(amounts), amounts, 0).sum(axis=0, dtype=float)
            zeros += (amounts == 0).sum(axis=0)
    found = {_MISSING: missing}
    if are_amounts:
        found["share of zeros"] = zeros
        if np.ptp(totals) > _ROUNDED_TOTALS * totals.max():
            found["depth"] = totals
    return [
        _Quantity(name, values, is_column=False) for name, values in found.items() if np.ptp(values)
    ]
