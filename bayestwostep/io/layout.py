"""Where a grid's samples, features and annotations are."""

from dataclasses import dataclass, field

import numpy as np

from bayestwostep.data import names
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.spelling import is_number
from bayestwostep.errors import DataError, some
from bayestwostep.io.grid import Grid
from bayestwostep.io.identifiers import identifier_columns, sample_id_column
from bayestwostep.io.orientation import orientation_of
from bayestwostep.io.sheet import Sheet
from bayestwostep.options.tables import Layout

_ROWS_LOOKED_AT = 200  # to tell a column of words from a sample
# STAR puts four tallies first and HTSeq five last, and a spreadsheet may add a total to either.
_LEADING_TOTALS, _TRAILING_TOTALS = 5, 6


@dataclass
class Axes:
    """Positions are rows or columns of the grid, whichever the layout makes them."""

    layout: Layout
    features: list[int]
    feature_names: list[str]  # by position
    samples: list[int]
    ids: list[str] | None  # by position
    corner: str  # the heading over the names of the rows
    annotations: dict[str, list[str]] = field(default_factory=dict)  # by position
    describing: list[int] = field(default_factory=list)  # columns that may describe features
    notes: list[str] = field(default_factory=list)


def find_axes(grid: Grid, sheet: Sheet | None) -> Axes:
    if sheet is not None and sheet.positional:  # it has no IDs to be evidence
        sheet = None
    if orientation_of(grid, sheet) == "samples":
        return _samples_in_rows(grid, sheet)
    return _features_in_rows(grid, sheet)


def _samples_in_rows(grid: Grid, sheet: Sheet | None) -> Axes:
    header, text = grid.header, grid.text_columns
    identifiers = identifier_columns(grid)
    id_column = sample_id_column(grid, identifiers, sheet)
    asked_for = grid.cells.annotating(header)
    asked_names = [header[column] for column in asked_for]
    if len(asked_names) > len(set(asked_names)):
        raise DataError(f"two columns are both called {some(set(asked_names))}. Rename one.")

    describing: set[str | None] = set(grid.annotations)
    if grid.cells.roles.has_outcome:
        describing |= {grid.label, *(sheet.columns if sheet else ())}
    aside = {*identifiers, *asked_for}
    aside |= {column for column, name in enumerate(header) if name in describing}
    if id_column is not None:
        aside.add(id_column)
    annotations = {header[column]: grid.column_text(column) for column in sorted(aside)}
    unused = [
        header[column]
        for column in identifiers
        if column != id_column and header[column] not in grid.annotations and any(text[column])
    ]
    return Axes(
        layout="samples",
        features=[column for column in range(len(header)) if column not in aside],
        feature_names=header,
        samples=list(range(len(text[0]))),
        ids=None if id_column is None else text[id_column],
        corner="" if id_column is None else header[id_column],
        annotations=annotations | grid.annotations,
        notes=[f"Not features, as they identify samples: {some(unused)}."] if unused else [],
    )


def _features_in_rows(grid: Grid, sheet: Sheet | None) -> Axes:
    naming = _feature_name_column(grid, sheet)
    header, feature_names = grid.header, grid.column_text(naming)
    first = 0 if naming and sheet is not None else grid.first_sample
    columns = [column for column in range(first, len(header)) if column != naming]
    descriptive = _descriptive_columns(grid, columns)
    described = {column for column in columns if not header[column]}
    if sheet is None:  # or else the sheet says which columns are samples
        described |= descriptive

    notes = []
    if left_out := [header[c] for c in sorted({*described, *range(1, grid.first_sample)})]:
        notes.append(f"Not samples, as they describe features: {some(left_out, 8)}.")
    rows = range(len(feature_names))
    ends = sorted({*rows[:_LEADING_TOTALS], *rows[-_TRAILING_TOTALS:]})
    if totals := [row for row in ends if names.names_total(feature_names[row])]:
        notes.append(f"Not features, as they are totals: {some(feature_names[r] for r in totals)}.")
    aside = {*totals, *grid.text_rows}
    return Axes(
        layout="features",
        features=[row for row in rows if row not in aside],
        feature_names=feature_names,
        samples=[column for column in columns if column not in described],
        ids=header,
        corner=header[naming],
        annotations={cells[0]: cells for cells in grid.text_rows.values()} | grid.annotations,
        describing=sorted({*descriptive, *range(1, grid.first_sample)} - {naming}),
        notes=notes,
    )


def _feature_name_column(grid: Grid, sheet: Sheet | None) -> int:
    """The first, unless that is a sample, or only numbers the rows ahead of a column of names."""
    if grid.layout is not None:
        return 0
    header, first = grid.header, grid.text_columns[0]
    rows = list(range(min(len(first), _ROWS_LOOKED_AT)))

    def holds_names(column: int) -> bool:
        return names.names_features(header[column]) or _holds_words(grid, column, rows)

    if sheet is not None and sheet.overlap(header[:1]):
        for column in filter(holds_names, range(1, len(header))):
            return column
        raise DataError(f"its first column is the sample {header[0]!r}. Put feature names first.")
    starts_a_count = names.names_identifier(header[0]) and first[0] in ("0", "1")
    numbers_rows = starts_a_count and all(map(str.isdecimal, first))
    return 1 if numbers_rows and len(header) > 1 and holds_names(1) else 0


def _descriptive_columns(grid: Grid, columns: list[int]) -> set[int]:
    """Those named like a gene's position or description, and those of words among numbers."""
    found = {column for column in columns if names.describes_features(grid.header[column])}
    rows = [r for r in range(min(len(grid.numbers), _ROWS_LOOKED_AT)) if r not in grid.text_rows]
    if not np.isnan(Matrix.of(grid.numbers).take(np.array(rows, int))).all():
        found |= {column for column in columns if _holds_words(grid, column, rows)}
    return found


def _holds_words(grid: Grid, column: int, rows: list[int]) -> bool:
    if column not in grid.text_columns:
        return grid.words is not None and bool(grid.words[rows, column].all())
    cells = list(filter(None, grid.cells.text(grid.text_columns[column][row] for row in rows)))
    return sum(map(is_number, cells)) < len(cells) / 2
