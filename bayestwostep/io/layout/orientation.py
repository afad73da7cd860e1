"""Whether a grid's rows are samples or features. It is never decided by shape."""

from collections.abc import Callable

import numpy as np

from bayestwostep.data import names
from bayestwostep.data.respelling import count_found, without_copy_numbers
from bayestwostep.data.spelling import find
from bayestwostep.errors import DataError, option, some
from bayestwostep.io.grid import Grid
from bayestwostep.io.layout.axes import Axes
from bayestwostep.io.layout.identifiers import first_column_identifies
from bayestwostep.options.tables import Layout

_LOOKED_AT = 200  # rows and columns
_FEWEST_FOR_LEVELS = 20  # of each
_CLEARLY_MORE = 10  # times the variance


class UnknownLayoutError(DataError):
    """Nothing shows which way round a table lies."""


def _declared(axes: Axes) -> Layout | None:
    return axes.grid.layout or axes.options.layout


def _by_sample_columns(axes: Axes) -> Layout | None:
    return "features" if axes.options.sample_columns else None


def _by_sheet_ids(axes: Axes) -> Layout | None:
    if (sheet := axes.sheet) is None:
        return None
    grid = axes.grid
    across, downs = grid.header[1:], [*grid.naming_columns().values(), grid.row_names or []]
    in_header, *in_rows = sheet.overlaps([across, *downs])
    if in_header > 2 * max(in_rows):
        return "features"
    if any(in_rows) or any(sheet.overlaps([across, *downs], by_numbers=True)):
        return "samples" if max(in_rows) > 2 * in_header else None
    first = grid.text_columns[0]
    raise sheet.mismatch(first if names.names_samples(grid.header[0]) else across[::-1] + first)


def layout_by_ids(grid: Grid) -> Layout | None:
    """By where the samples of the other blocks are."""
    if not grid.other_ids:
        return None
    in_header, *in_rows = (
        len(grid.other_ids.intersection(map(str.casefold, cells)))
        for cells in (grid.header[1:], *grid.naming_columns().values(), grid.row_names or ())
    )
    if in_header > 2 * max(in_rows):
        return "features"
    return "samples" if max(in_rows) > 2 * in_header else None


def _by_label(axes: Axes) -> Layout | None:
    grid, label = axes.grid, axes.options.label_column
    if find(label, grid.header) is not None:
        return "samples"
    titles = [grid.text_columns[0][row] for row in grid.text_rows]
    return "features" if find(label, [*titles, *grid.above]) is not None else None


def _by_wanted_features(axes: Axes) -> Layout | None:
    if not (wanted := set(axes.grid.cells.roles.wanted)):
        return None
    in_header = count_found(wanted, axes.grid.header)
    columns = axes.grid.naming_columns().values()
    if in_header == len(wanted) and all(map(without_copy_numbers(wanted).isdisjoint, columns)):
        return "samples"  # which spares trying other spellings of a million IDs
    in_rows = max(count_found(wanted, cells) for cells in columns)
    if in_header == in_rows:
        return None
    return "samples" if in_header > in_rows else "features"


def _by_accessions(axes: Axes) -> Layout | None:
    headings = axes.grid.header[-_LOOKED_AT:]
    return "features" if sum(map(names.is_sample_accession, headings)) > len(headings) / 2 else None


def _by_corner(axes: Axes) -> Layout | None:
    """The corner may name the rows, or as in Xena's files the header."""
    grid = axes.grid
    if names.names_samples(grid.header[0]):
        return None if _rows_differ_in_level(axes) else "samples"
    mostly_distinct = len(grid.first_column_values) > grid.row_count / 2
    return "features" if names.names_features(grid.header[0]) and mostly_distinct else None


def _rows_differ_in_level(axes: Axes) -> bool:
    """Whether rows differ in level far more than columns do, as genes do and samples do not."""
    numbers, _ = axes.grid.sampled(axes.rows.kept[:_LOOKED_AT], axes.columns.kept[1:_LOOKED_AT])
    numbers = numbers[:, np.isfinite(numbers).all(axis=0)]
    if min(numbers.shape) < _FEWEST_FOR_LEVELS or (numbers < 0).mean() > 1 / 4:
        return False  # centred features all have one level
    logs = np.arcsinh(numbers)
    between_rows, between_columns = logs.mean(axis=1).var(), logs.mean(axis=0).var()
    return bool(between_rows > max(logs.var() / 2, _CLEARLY_MORE * between_columns))


def _by_nameless_rows(axes: Axes) -> Layout | None:
    """Features always have names."""
    return None if first_column_identifies(axes.grid) else "samples"


def _by_categories(axes: Axes) -> Layout | None:
    """A table of variables that has words is a survey or a register, not an omics matrix."""
    grid = axes.grid
    if grid.cells.roles.has_outcome:
        return None
    _, words = grid.sampled(axes.rows.kept[-_LOOKED_AT:], axes.columns.kept[1:_LOOKED_AT])
    return "samples" if (words.mean(axis=0) > 1 / 2).any() else None


def _by_borders(axes: Axes) -> Layout | None:
    """A heading such as `gene_id` or `Sample ID`, of a row or a column that borders the values."""
    grid = axes.grid
    of_columns = [grid.header[column] for column in grid.outside]
    second = [cell for cell in grid.text_columns[0][:1] if not names.has_digit(cell)]
    if any(map(names.names_features, of_columns + second)):
        return "features"
    if any(map(names.names_samples, of_columns)):
        return "samples"
    return "features" if any(map(names.names_samples, grid.above)) else None


EVIDENCE: dict[str, Callable[[Axes], Layout | None]] = {
    "the format or the option says so": _declared,
    "sample columns were named": _by_sample_columns,
    "of where the sheet's IDs are": _by_sheet_ids,
    "of where the label is": _by_label,
    "of where another block's IDs are": lambda axes: layout_by_ids(axes.grid),
    "of where the model's features are": _by_wanted_features,
    "the header holds accessions of samples": _by_accessions,
    "of the first heading": _by_corner,
    "of the headings around the values": _by_borders,
    "the rows have no names": _by_nameless_rows,
    "columns hold categories": _by_categories,
}


def orient(axes: Axes) -> None:
    """By the first evidence that there is."""
    for evidence, layout_by in EVIDENCE.items():
        if layout := layout_by(axes):
            axes.layout = layout
            axes.evidence["orientation"] = f"The rows are {layout}, because {evidence}."
            axes.samples.annotations |= axes.grid.annotations
            return
    roles = axes.grid.cells.roles
    if roles.wanted:
        raise UnknownLayoutError(f"it has none of the features needed: {some(roles.wanted)}.")
    cause = "nothing shows whether its rows are samples or features"
    if axes.sheet is None and roles.has_outcome:
        see = f"see {option('label')} and {option('samples')}"
        cause = f"there is no column {axes.options.label_column!r} ({see}), and {cause}"
    raise UnknownLayoutError(
        f"{cause}. Say which with {option('layout', 'samples')} or {option('layout', 'features')}."
    )
