"""Possible confounders, as regressors: the sheet's columns, and each sample's own summaries."""

import warnings
from collections.abc import Collection
from dataclasses import field

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.counting.bins import MANY_SAMPLES
from bayestwostep.counting.scales import rank_scores, relative_ranks
from bayestwostep.counting.strata import cross_table
from bayestwostep.data import names, vocabulary
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.samples import numbered
from bayestwostep.data.spelling import dates_in, folded, numbers_in
from bayestwostep.preparation.columns import codes_of, distinct_values, restates_outcome
from bayestwostep.preparation.endpoints import endpoint_columns
from bayestwostep.records import mutable_record, record

# What the variables that are no columns stand for, as a sentence names it
LEVEL, COMPLETENESS = "the samples' overall levels", "the samples' shares of missing values"
ASSAYS = "which blocks a sample has"
_MISSING_SHARE = "share of missing values"
_MOSTLY = 0.8  # of a column's values: a few patients may have samples of both classes
_SAMPLES_PER_CODE, _MOST_CODES = 10, 30  # numbers with so few values may be names, like hospital 3
_KNOTS = (-0.43, 0.43)  # the normal scores that cut a variable into thirds
_FEWEST_SUMMARISED = 10  # features; a summary of fewer is itself a marker
_MOST_SUMMARISED = 1000  # which give a sample's mean to within 3% of a feature's spread


@record
class Variable:
    name: str
    basis: Floats  # (terms, samples)
    stands_for: str = ""  # LEVEL, COMPLETENESS or ASSAYS, unless it is a column

    @property
    def is_column(self) -> bool:
        return not self.stands_for


@mutable_record
class OtherVariables:
    variables: list[Variable] = field(default_factory=list)
    restating: list[str] = field(default_factory=list)  # the outcome, or another endpoint
    untested: list[str] = field(default_factory=list)  # text that differs in most samples


def other_variables(
    data: Dataset, passed_over: Collection[str], markers: Collection[str]
) -> OtherVariables:
    """`data` is as it was read. Gaps in the `markers` may be the very signal, and do not count."""
    found, outcome = OtherVariables(), data.outcome
    taken = set(map(folded, (*outcome.columns, *passed_over, *data.design.columns)))
    is_event = data.event is not None or vocabulary.names_event(outcome.column, outcome.class_names)
    endpoints = endpoint_columns(data) if data.event else []
    for name, cells in sorted(data.samples.annotations.items()):
        if folded(name) in taken or _are_ids(name, cells, data):
            continue
        if distinct_values(cells) + ("" in cells) < 2:
            continue
        is_endpoint = name in endpoints or vocabulary.names_follow_up(name, is_event)
        if is_endpoint or restates_outcome(name, cells, data):
            found.restating.append(name)
        elif (basis := _basis_of(cells)) is None:
            found.untested.append(name)
        else:
            found.variables.append(Variable(name, basis))
    for block, rows in sorted(data.features.blocks.items()):
        rows = data.sketch(among=rows)[:_MOST_SUMMARISED]
        within = f" in {block}" if block else ""
        for name, values in _summaries(data, rows, markers).items():
            if not np.array_equal(values[1:], values[:-1], equal_nan=True):
                kind = COMPLETENESS if name == _MISSING_SHARE else LEVEL
                found.variables.append(Variable(f"sample {name}{within}", _spline(values), kind))
        if block and not (has_block := data.has_block(block)).all():
            found.variables.append(Variable(f"having {block}", 1.0 * has_block[None], ASSAYS))
    return found


def looks_like_patients(name: str, data: Dataset) -> bool:
    """Whether a column ties together samples that the folds take for independent.

    Its name may say so. Otherwise the outcome belongs to its values, as to donors, cages or
    litters, and different outcomes have several each, unlike a stage, which no control has.
    """
    codes, strata = codes_of(data.samples.annotations[name]), data.outcome.strata
    groups = data.design.groups.codes if data.design.groups else np.arange(len(data))
    groups_of_value = np.bincount(np.unique([codes, groups], axis=1)[0])
    is_shared = groups_of_value > 1
    if len(groups_of_value) < names.FEWEST_GROUPS or not is_shared.any():
        return False
    if names.names_samples(name):
        return True
    has_stratum = cross_table(strata, codes)[is_shared] > 0  # (values, strata)
    is_uniform = has_stratum.sum(axis=1) == 1
    return bool(
        is_shared[codes].mean() > 1 / 2
        and is_uniform.mean() >= _MOSTLY
        and (has_stratum[is_uniform].sum(axis=0) > 1).sum() > 1
    )


def _are_ids(name: str, cells: list[str], data: Dataset) -> bool:
    if cells == data.samples.ids or names.names_row_numbers(name):
        return True
    return names.names_identifier(name) and len(set(cells)) > len(cells) / 2


def _basis_of(cells: list[str]) -> Floats | None:
    values = numbers_in([cell.replace("\N{MINUS SIGN}", "-") for cell in cells], with_limits=True)
    if values is None:
        values = dates_in(cells)
    count = distinct_values(cells)
    if values is not None and count > min(len(cells) / _SAMPLES_PER_CODE, _MOST_CODES):
        return _spline(values)
    if count > len(cells) / 2:
        return None
    codes = numbered([folded(cell) for cell in cells])[1]
    return np.equal.outer(np.arange(1, codes.max() + 1), codes).astype(np.float32)


def _spline(values: Floats) -> Floats:
    """A broken line through the normal scores, and an indicator of any gaps."""
    is_known, scores = ~np.isnan(values), np.zeros(len(values))
    scores[is_known] = rank_scores(values[is_known])
    terms = [scores, *(np.maximum(scores - knot, 0) for knot in _KNOTS)]
    return np.array(terms if is_known.all() else [*terms, ~is_known])


def _summaries(data: Dataset, rows: Ints, markers: Collection[str]) -> dict[str, Floats]:
    """They show depth, loading and failed assays, in whatever form the table was saved."""
    values = data.matrix.take(rows)
    gaps = np.isnan(values[[name not in markers for name in data.features.names_of(rows)]])
    found: dict[str, Floats] = {_MISSING_SHARE: gaps.sum(axis=0) / max(len(gaps), 1)}
    values = values[data.features.level_counts[rows] == 0]
    if len(values) < _FEWEST_SUMMARISED:
        return found
    with warnings.catch_warnings(action="ignore"):  # of a sample that has no value
        is_finite = np.isfinite(values)
        finite = values if is_finite.all() else np.where(is_finite, values, np.nan)
        mean, median = (np.mean, np.median) if finite is values else (np.nanmean, np.nanmedian)
        minima = np.fmin.reduce(values, axis=0)
        is_lowest = values == np.fmin.reduce(values, axis=1)[:, None]
        return found | {
            "mean": mean(finite, axis=0, dtype=float),
            "median": median(finite, axis=0),
            "minimum": minima,
            "mean rank": _mean_ranks(values, is_lowest),
            "share at its minimum": (values == minima).mean(axis=0),
            "share at feature minima": is_lowest.mean(axis=0),
        }


def _mean_ranks(values: Floats, is_lowest: Bools) -> Floats:
    """Each sample's mean of `relative_ranks`. If most cells tie at 0, only the rest are sorted."""
    samples = values.shape[1]
    if samples < MANY_SAMPLES or is_lowest.mean() < 1 / 2 or np.isnan(values).any():
        return np.asarray(np.nanmean(relative_ranks(values), axis=0))
    sums = np.zeros(samples)
    for row, is_tied in zip(values, is_lowest):
        higher = np.flatnonzero(~is_tied)
        _, numbers, sizes = np.unique(row[higher], return_inverse=True, return_counts=True)
        tied = samples - len(higher)
        ranks = np.full(samples, tied / 2 / samples)
        ranks[higher] = ((tied + sizes.cumsum() - sizes / 2) / samples)[numbers]
        sums += ranks
    return sums / len(values)
