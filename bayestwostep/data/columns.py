"""Tidy results, as a mapping from each column's name to its cells."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

Columns: TypeAlias = dict[str, list[Any]]


def columns_of(header: str, rows: Iterable[Sequence[object]]) -> Columns:
    """Turn rows into columns, named by the words of `header`."""
    listed = list(rows)
    return {name: [row[i] for row in listed] for i, name in enumerate(header.split())}


def joined_columns(tables: Iterable[Columns]) -> Columns:
    """The rows of each table in turn."""
    joined: Columns = {}
    for table in tables:
        for name, cells in table.items():
            joined.setdefault(name, []).extend(cells)
    return joined


def withheld(columns: Columns, are_shown: Sequence[bool]) -> Columns:
    """With empty cells in the other rows."""
    if all(are_shown):
        return columns
    return {
        name: [cell if is_shown else None for cell, is_shown in zip(cells, are_shown)]
        for name, cells in columns.items()
    }
