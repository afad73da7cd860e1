"""Whether a grid's rows are samples or features. It is never decided by shape."""

from collections.abc import Callable

from bayestwostep.data import names
from bayestwostep.data.spelling import find
from bayestwostep.errors import DataError, option, some
from bayestwostep.io.grid import Grid
from bayestwostep.io.identifiers import first_column_identifies
from bayestwostep.io.sheet import Sheet
from bayestwostep.options.tables import Layout


def _declared(grid: Grid, sheet: Sheet | None) -> Layout | None:
    return grid.layout or grid.cells.options.layout


def _by_sheet_ids(grid: Grid, sheet: Sheet | None) -> Layout | None:
    if sheet is None:
        return None
    across, down = grid.header[1:], grid.text_columns[0]
    in_header, in_rows = sheet.overlap(across), max(map(sheet.overlap, grid.text_columns.values()))
    if not in_header and not in_rows:
        raise sheet.mismatch(down if names.names_samples(grid.header[0]) else [*across, *down])
    if in_header > 2 * in_rows:
        return "features"
    return "samples" if in_rows > 2 * in_header else None


def _by_label(grid: Grid, sheet: Sheet | None) -> Layout | None:
    label = grid.cells.options.label_column
    if find(label, grid.header) is not None:
        return "samples"
    text_row_names = (grid.text_columns[0][row] for row in grid.text_rows)
    return "features" if find(label, text_row_names) is not None else None


def _by_wanted_features(grid: Grid, sheet: Sheet | None) -> Layout | None:
    if not (wanted := set(grid.cells.roles.wanted)):
        return None
    in_header, in_rows = len(wanted & set(grid.header)), len(wanted & grid.first_column_values)
    if in_header == in_rows:
        return None
    return "samples" if in_header > in_rows else "features"


def _by_corner(grid: Grid, sheet: Sheet | None) -> Layout | None:
    if names.names_samples(grid.header[0]):
        return "samples"
    mostly_distinct = len(grid.first_column_values) > len(grid.numbers) / 2
    return "features" if names.names_features(grid.header[0]) and mostly_distinct else None


def _by_nameless_rows(grid: Grid, sheet: Sheet | None) -> Layout | None:
    """Features always have names."""
    return None if first_column_identifies(grid) else "samples"


def _by_categories(grid: Grid, sheet: Sheet | None) -> Layout | None:
    """A table of variables that has words is a survey or a register, not an omics matrix."""
    has_words = grid.words is not None or len(grid.text_columns) > 1
    return "samples" if has_words and not grid.cells.roles.has_outcome else None


RULES: tuple[Callable[[Grid, Sheet | None], Layout | None], ...] = (
    _declared,
    _by_sheet_ids,
    _by_label,
    _by_wanted_features,
    _by_corner,
    _by_nameless_rows,
    _by_categories,
)


def orientation_of(grid: Grid, sheet: Sheet | None) -> Layout:
    """The answer of the first rule that has one."""
    for rule in RULES:
        if layout := rule(grid, sheet):
            return layout
    if wanted := grid.cells.roles.wanted:
        raise DataError(f"it has none of the features needed: {some(wanted)}.")
    cause = "nothing shows whether its rows are samples or features"
    if sheet is None:
        see = f"see {option('label')} and {option('samples')}"
        cause = f"there is no column {grid.cells.options.label_column!r} ({see}), and {cause}"
    raise DataError(
        f"{cause}. Say which with {option('layout', 'samples')} or {option('layout', 'features')}."
    )
