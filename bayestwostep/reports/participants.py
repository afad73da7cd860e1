"""Who the samples are: the columns that describe them, by class."""

import re
from collections import Counter

import numpy as np

from bayestwostep.data import names
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.spelling import is_number

_MOST_COLUMNS, _MOST_LEVELS, _MOST_CLASSES = 30, 8, 6  # that fit a page
_FOLDS = re.compile(r"(split|fold)[ _]?\d*", re.I)


def participant_table(table: Dataset) -> list[list[str]]:
    """The first row is the header. Numbers get their median and quartiles, and others counts."""
    labels = np.array(table.labels, object)
    classes = sorted(set(labels))
    members = {name: labels == name for name in classes}
    if not table.outcome.class_names or len(classes) > _MOST_CLASSES:
        members = {"all": np.ones(len(labels), bool)}
    passed_over = table.label if len(members) > 1 else None
    rows = [["", *members], ["samples", *(f"{own.sum():,}" for own in members.values())]]
    if len(blocks := sorted(table.features.blocks)) > 1:
        for block in blocks:
            has = table.has_block(block)
            shares = (f"{has[own].sum():,} ({has[own].mean():.0%})" for own in members.values())
            rows.append([f"with {block}", *shares])
    columns = {
        name: cells for name, cells in table.samples.annotations.items() if name != passed_over
    }
    for name, cells in list(columns.items())[:_MOST_COLUMNS]:
        if cells != list(table.samples.ids) and not (
            names.names_row_numbers(name) or _FOLDS.fullmatch(name)
        ):
            by_class = [np.array(cells, object)[own].tolist() for own in members.values()]
            rows += _described(name, cells, by_class)
    return rows


def _described(name: str, cells: list[str], by_class: list[list[str]]) -> list[list[str]]:
    levels, rows = sorted(set(cells) - {""}), []
    if len(levels) <= _MOST_LEVELS:
        counts = list(map(Counter, by_class))
        rows += [
            [
                f"{name}: {level}",
                *(f"{own[level]:,} ({own[level] / own.total():.0%})" for own in counts),
            ]
            for level in levels
        ]
    elif all(map(is_number, levels)) and not names.names_identifier(name):
        rows.append([f"{name}: median (quartiles)", *map(_quartiles, by_class)])
    else:
        rows.append(
            [f"{name}: different values", *(f"{len(set(own) - {''}):,}" for own in by_class)]
        )
    if "" in cells:
        rows.append([f"{name}: missing", *(f"{own.count(''):,}" for own in by_class)])
    return rows


def _quartiles(cells: list[str]) -> str:
    values = np.array(list(filter(None, cells)), float)
    if not len(values := values[np.isfinite(values)]):
        return ""
    low, median, high = np.quantile(values, [1 / 4, 1 / 2, 3 / 4])
    return f"{median:.4g} ({low:.4g} to {high:.4g})"
