"""Which columns identify rows, in place of measuring them."""

import numpy as np

from bayestwostep.data import names
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.spelling import is_number
from bayestwostep.io.grid import Grid
from bayestwostep.io.sheet import Sheet

_FEWEST_ROWS_FOR_NUMERIC_IDS = 10  # fewer whole numbers may be distinct by chance
_FEWEST_ROWS_FOR_WORD_IDS = 5  # the same for words, where any column may be a variable
_DISTINCT_SHARE_OF_WORD_IDS = 0.8  # a few repeats are an error to report, not a category
_LARGEST_CODE = 32  # columns with nothing larger hold genotypes or scores
_COMPARED_CORNER = slice(100), slice(1, 200)


def first_column_identifies(grid: Grid) -> bool:
    name, cells, roles = grid.header[0], grid.text_columns[0], grid.cells.roles
    distinct, is_annotation = grid.first_column_values, bool(grid.cells.annotating([name]))
    all_distinct = len(distinct) == len(cells)
    if name in _declared_features(grid):
        return False
    if is_annotation and not names.names_identifier(name):
        return False
    if is_annotation or names.names_groups(name):
        return all_distinct
    if names.names_identifier(name):
        return _too_varied_for_a_variable(grid, distinct)
    has_words = any(grid.cells.text(cell for cell in distinct if not is_number(cell)))
    if roles.wanted:
        return all_distinct and (has_words or all(map(str.isdigit, cells)))
    if has_words:
        enough_rows = roles.has_outcome or len(cells) >= _FEWEST_ROWS_FOR_WORD_IDS
        return enough_rows and len(distinct) > _DISTINCT_SHARE_OF_WORD_IDS * len(cells)
    return all_distinct and _holds_numeric_ids(grid, cells)


def identifier_columns(grid: Grid) -> list[int]:
    """With samples in rows, the columns that name samples or their patients."""
    declared, label = _declared_features(grid), grid.cells.options.label_column.casefold()
    found = [0] if first_column_identifies(grid) else []
    for column, cells in grid.text_columns.items():
        name = grid.header[column]
        if column in found or name in declared:
            continue
        if column < grid.index_columns and name.casefold() != label:
            found.append(column)
            continue
        if not names.names_identifier(name):
            continue
        distinct = set(cells)
        has_fractions = any(is_number(cell) and not float(cell).is_integer() for cell in distinct)
        if names.names_groups(name) and len(distinct - {""}) < names.FEWEST_GROUPS:
            continue
        if not has_fractions and _too_varied_for_a_variable(grid, distinct):
            found.append(column)
    return found


def sample_id_column(grid: Grid, identifiers: list[int], sheet: Sheet | None) -> int | None:
    """The column that the sheet matches best; or else the likeliest of the identifiers."""
    header, text = grid.header, grid.text_columns
    if sheet is not None:
        return max(text, key=lambda column: sheet.overlap(text[column]))
    unique = [c for c in identifiers if all(text[c]) and len(set(text[c])) == len(text[c])]
    named_like_patients = [c for c in unique if names.names_groups(header[c])]
    named_like_samples = [
        c
        for c in identifiers
        if names.names_samples(header[c])
        and not names.names_groups(header[c])
        and (c in unique or c == 0)  # where a repeat is an error to report
    ]
    leading = [0] if first_column_identifies(grid) else []
    for columns in (named_like_samples, named_like_patients, leading, unique):
        if columns:
            return columns[0]
    return None


def _declared_features(grid: Grid) -> set[str]:
    options = grid.cells.options
    return {*grid.cells.roles.wanted, *options.numeric, *options.categorical}


def _too_varied_for_a_variable(grid: Grid, distinct: set[str]) -> bool:
    """Without an outcome to give away, a column like `site_id` with few values is a variable."""
    return grid.cells.roles.has_outcome or len(distinct) > len(grid.numbers) / 2


def _holds_numeric_ids(grid: Grid, cells: list[str]) -> bool:
    """Whole numbers that are in order, in a run, or unlike the columns beside them."""
    if len(cells) < _FEWEST_ROWS_FOR_NUMERIC_IDS or not all(map(str.isdecimal, cells)):
        return False
    numbers = np.array(cells, float)
    if (np.diff(numbers) > 0).all() or np.ptp(numbers) == len(cells) - 1:
        return True
    others = Matrix.of(grid.numbers).subset(*_COMPARED_CORNER).take()
    others = others[np.isfinite(others)]
    if not others.size:
        return False
    return bool((others % 1).any() or others.max() <= _LARGEST_CODE < numbers.min())
