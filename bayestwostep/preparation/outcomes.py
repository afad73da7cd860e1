"""Read the outcome from the columns that describe the samples, and check it."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayestwostep.arrays import Bools, Floats
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.outcomes.classes import Classes
from bayestwostep.data.outcomes.continuous import Continuous
from bayestwostep.data.outcomes.regression import FEWEST_INFORMATIVE, Regression
from bayestwostep.data.outcomes.survival import Survival
from bayestwostep.data.samples import numbered
from bayestwostep.data.spelling import is_number, level_key, with_decimal_points
from bayestwostep.errors import DataError, option, some
from bayestwostep.options.tables import ReadOptions
from bayestwostep.preparation.classes import check_classes, labelled, with_classes_of

_EVENT = re.compile(
    r"1(:.*)?|t(rue)?|y(es)?|event|dead|died|death|deceased|relapsed?|recurrence|recurred"
    r"|progress(ed|ion)",
    re.I,
)
_CENSORED = re.compile(r"0(:.*)?|f(alse)?|no?|censored|alive|living|no[ _-]\w+|\w+[ _-]?free", re.I)
_ANSWER = re.compile(r"[01]|t(rue)?|f(alse)?|y(es)?|no?", re.I)
_NAMES_THE_OPPOSITE = re.compile(r"cens|alive|living|survived", re.I)


def with_outcome(data: Dataset, read: ReadOptions, is_needed: bool = True) -> Dataset:
    """The samples that have one. If it `is_needed`, it must be one that can be learnt."""
    if read.regression_by:
        data = _with_filled_outcomes(data, read)
        outcome = _regression(data)
        count, what = outcome.informative
        if count < FEWEST_INFORMATIVE:
            raise DataError(
                f"{data.name}: there are {count} {what}, which is too few. "
                f"At least {FEWEST_INFORMATIVE} are needed."
            )
        return replace(data, outcome=outcome)
    if not (is_needed or read.label or read.picks_classes or any(data.labels)):
        return replace(data, label=None)
    data = labelled(data, read)
    if is_needed or not len(data):
        check_classes(data)
    return _with_classes(data)


def with_outcome_of_training(cohort: Dataset, classes: Sequence[str], read: ReadOptions) -> Dataset:
    """Of a second cohort, for a model of these classes or of none."""
    if classes:
        return _with_classes(with_classes_of(classes, cohort, read))
    cohort = _with_filled_outcomes(cohort, read)
    return replace(cohort, outcome=_regression(cohort))


def _with_classes(data: Dataset) -> Dataset:
    return replace(data, outcome=Classes(data.label or "", *numbered(data.labels)))


def _with_filled_outcomes(table: Dataset, read: ReadOptions) -> Dataset:
    for name in ("outcome", "time", "event"):
        asked, found = getattr(read, name), table.event if name == "event" else table.label
        if asked and found is None:
            raise DataError(
                f"{table.name}: {option(name, asked)}: there is no such column; those that "
                f"describe samples are {some(table.samples.annotations, 12) or 'none'}."
            )
    columns = [table.annotation(name) for name in (table.label, table.event) if name]
    is_known = [all(cells) for cells in zip(*columns)]
    if not any(is_known):
        raise DataError(f"{table.name}: no sample has a value in {table.label!r}.")
    if all(is_known):
        return table
    unknown = [name for name, known in zip(table.samples.ids, is_known) if not known]
    table = table.warning(f"Left out {len(unknown):,} with no outcome: {some(unknown)}.")
    return table.with_samples(np.array(is_known))


def _regression(table: Dataset) -> Regression:
    assert table.label is not None
    values = _numbers(table, table.label)
    if table.event is None:
        return Continuous(table.label, values)
    if (values < 0).any():
        negative = some(table.samples.ids[sample] for sample in np.flatnonzero(values < 0).tolist())
        raise DataError(f"{table.name}: {table.label!r} has a negative time for {negative}.")
    return Survival(table.label, table.event, values, _events(table, table.event))


def _numbers(table: Dataset, column: str) -> Floats:
    cells = [
        cell.replace("\N{MINUS SIGN}", "-")
        for cell in with_decimal_points(table.annotation(column))
    ]
    if words := sorted(c for c in set(cells) if not is_number(c) or not np.isfinite(float(c))):
        raise DataError(
            f"{table.name}: {column!r} must hold numbers, but has {some(words)}. "
            f"If that means no value, add {option('missing', words[0])}; "
            f"classes go in {option('label')}."
        )
    return np.array(cells, float)


def _events(table: Dataset, column: str) -> Bools:
    cells = list(map(level_key, table.annotation(column)))
    distinct = sorted(set(cells))
    where = f"{table.name}: the event column {column!r}"
    if not all(_EVENT.fullmatch(cell) or _CENSORED.fullmatch(cell) for cell in distinct):
        raise DataError(
            f"{where} is ambiguous: it has {some(distinct)}. Write 1 for an event, and 0 for a "
            "censored time."
        )
    if _NAMES_THE_OPPOSITE.search(column) and all(map(_ANSWER.fullmatch, distinct)):
        raise DataError(
            f"{where} is ambiguous: by its name, {distinct[-1]!r} could mean no event. "
            "Call it event, with 1 for an event, or write event and censored in it."
        )
    events = {cell for cell in distinct if _EVENT.fullmatch(cell)}
    return np.array([cell in events for cell in cells])
