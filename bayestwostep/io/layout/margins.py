"""Rows and columns at the edges of a table that describe it, and hold no measurement."""

import numpy as np

from bayestwostep.data import names
from bayestwostep.errors import DataError, some
from bayestwostep.io.layout.axes import Axes

_MOST_HEADER_ROWS = 30
_LOOKED_AT = 200  # rows and columns
# STAR puts four tallies first and HTSeq five last, and a spreadsheet may add a total to either.
_LEADING_TOTALS, _TRAILING_TOTALS = 5, 6
_MOST_FOOTERS = 5
_FEWEST_FOR_A_PATTERN = 8  # names


def annotations_above_the_header(axes: Axes) -> None:
    """Each is named by its first cell that is filled."""
    for cells in axes.grid.above:
        axes.columns.annotations.setdefault(next(filter(None, cells), ""), cells)


def asked_for_annotations(axes: Axes) -> None:
    """The label, and the groups, batches and folds that options name."""
    grid = axes.grid
    if axes.layout == "features":
        axes.rows_aside(list(grid.text_rows))
        return
    asked_for = grid.cells.annotating(grid.header)
    asked_names = [grid.header[column] for column in asked_for]
    if len(asked_names) > len(set(asked_names)):
        raise DataError(f"two columns are both called {some(set(asked_names))}. Rename one.")
    declared = {*grid.annotations, *([grid.label] if grid.cells.roles.has_outcome else [])}
    by_format = [c for c, name in enumerate(grid.header) if name in declared] if declared else []
    axes.columns_aside(sorted({*asked_for, *by_format}))


def attributes_before_the_features(axes: Axes) -> None:
    """If a column without a heading begins only further down, the table of features begins there.

    The rows before it describe the samples, and its first row holds the missing headings.
    """
    grid = axes.grid
    if len(grid.header) < 3 or grid.header[1]:
        return
    cells = grid.column_text(1)
    start = next((row for row, cell in enumerate(cells[:_MOST_HEADER_ROWS]) if cell), 0)
    if start and all(cells[start:]) and names.is_heading(cells[start]):
        for column, heading in enumerate(grid.row_text(start)):
            if column == 0 or not grid.header[column]:
                grid.header[column] = heading
        described = [row for row in axes.rows.kept if row <= start]
        axes.rows_aside(described, "they describe the samples")


def second_header_rows(axes: Axes) -> None:
    """Rows of words above columns of numbers. Among features, varied words are categories."""
    grid, rows, columns = axes.grid, axes.rows.kept, axes.columns.kept[1:][-_LOOKED_AT:]
    numbers, words = grid.sampled(rows[: _MOST_HEADER_ROWS + _LOOKED_AT], columns)
    lower_half = slice(len(numbers) // 2, None)
    is_numeric = np.isfinite(numbers[lower_half]).any(axis=0) & ~words[lower_half].any(axis=0)
    if is_numeric.sum() < 2:
        return
    is_wordy = words[:, is_numeric].mean(axis=1) > 1 / 2
    leading = rows[: int(np.logical_and.accumulate(is_wordy).sum())]
    if axes.layout == "features":
        leading = [row for row in leading if _names_the_measure(axes, row)]
    axes.rows_aside(leading, "they describe the columns")
    if leading and axes.layout == "samples":
        undescribed = [
            column
            for column in axes.columns.kept[1:]
            if not any(grid.text_rows[row][column] for row in leading)
        ]
        axes.columns_aside(undescribed, "the rows that describe the features leave them empty")


def _names_the_measure(axes: Axes, row: int) -> bool:
    """One word under every sample; or headings that are named like those of features."""
    title, *cells = axes.grid.row_text(row)
    return len(set(cells[len(cells) // 2 :])) == 1 or (
        names.names_features(title) and names.is_heading(title)
    )


def totals(axes: Axes) -> None:
    rows = axes.rows.kept
    ends = sorted({*rows[:_LEADING_TOTALS], *rows[-_TRAILING_TOTALS:]})
    if found := [row for row in ends if names.names_total(axes.rows.name_of(row))]:
        axes.rows.drop(found)
        axes.warnings.append(
            f"Not features, as they are totals: {some(map(axes.rows.name_of, found))}."
        )


def leading_constants(axes: Axes) -> None:
    """Columns of one value, ahead of numbered features that they are not named like."""
    grid, columns = axes.grid, axes.columns.kept
    numbered = [names.has_digit(grid.header[column]) for column in columns[:_LOOKED_AT]]
    if sum(numbered) < _FEWEST_FOR_A_PATTERN or len(axes.rows.kept) < _FEWEST_FOR_A_PATTERN:
        return
    start, asked = numbered.index(True), {*axes.options.numeric, *axes.options.categorical}
    if not all(numbered[start:]):
        return
    leading = (column for column in columns[:start] if grid.header[column] not in asked)
    constant = [column for column in leading if len(set(grid.column_text(column))) == 1]
    axes.columns_aside(constant, "they are the same in every sample")


def footers(axes: Axes) -> None:
    """A few last rows, behind an empty line, that are not numbered as all the samples are."""
    lines, rows, name_of = axes.grid.lines, axes.rows.kept, axes.rows.name_of
    if lines is None or axes.rows.names is None or len(rows) < _FEWEST_FOR_A_PATTERN:
        return
    last = rows[-_MOST_FOOTERS - 1 :]
    (gaps,) = np.nonzero(np.diff(lines[last]) > 1)
    found = last[gaps[-1] + 1 :] if len(gaps) else []
    if not found or any(names.has_digit(name_of(row)) for row in found):
        return
    if all(names.has_digit(name_of(row)) for row in rows[: -len(found)]):
        axes.rows_aside(found, "they stand apart below the table")


def rows_that_look_like_comments(axes: Axes) -> None:
    """A whole row is read, even if it begins with #."""
    first = axes.grid.text_columns[0]
    if not any(cell[:1] == "#" for cell in axes.grid.first_column_values):
        return
    if found := axes.grid.cells.text(first[row] for row in axes.rows.kept if first[row][:1] == "#"):
        axes.warnings.append(
            f"Read as {axes.layout}, though they begin with #: {some(found)}. Delete any that is "
            "meant as a comment."
        )
