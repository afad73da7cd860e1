"""With features in rows: the column that names them best."""

from bayestwostep.data import names
from bayestwostep.errors import DataError, option
from bayestwostep.io.cells import has_fractions
from bayestwostep.io.layout.axes import Axes

_LOOKED_AT = 20  # rows
_LEAST_DISTINCT = 1 / 2  # of the rows: several probes may share a gene's symbol


def name_features(axes: Axes) -> None:
    """A row that it leaves empty is named by the next best column."""
    grid, rows = axes.grid, axes.rows.kept
    wanted, kept = set(grid.cells.roles.wanted), set(axes.columns.kept)
    columns = {
        column: axes.rows.annotations[name]
        for column, name in enumerate(grid.header)
        if column not in kept and name in axes.rows.annotations
    }
    if not columns:
        raise DataError(
            f"its first column is the sample {grid.header[0]!r}. Put feature names first."
        )

    def fitness(column: int) -> tuple[bool, int, bool, bool]:
        cells = columns[column]
        distinct = {cells[row] for row in rows}
        is_varied = len(distinct) >= _LEAST_DISTINCT * len(rows)
        is_measured = has_fractions(cells[row] for row in rows[:_LOOKED_AT])  # a mass or a score
        is_name = is_varied and (column == 0 or not is_measured)
        is_row_number = names.numbers_rows(grid.header[column], cells, any_identifier=True)
        return (
            column == grid.asked_id_column,
            len(wanted & distinct),
            is_name and not is_row_number,
            is_name,
        )

    best, *others = sorted(columns, key=fitness, reverse=True) if len(columns) > 1 else columns
    found = list(columns[best])
    axes.evidence["feature names"] = grid.heading(best)
    if best and best != grid.asked_id_column:
        axes.notes.append(f"Features are named by {grid.heading(best)}; {option('id')} chooses.")
    unnamed = [row for row in rows if not found[row]] if "" in found else []
    if unnamed and others and fitness(others[0])[-1]:
        for row in unnamed:
            found[row] = columns[others[0]][row]
        axes.notes.append(
            f"{len(unnamed):,} rows have no name, and take {grid.heading(others[0])}."
        )
    axes.drop_columns(sorted(set(axes.descriptive) - {best}), "they describe features")
    axes.name_column, axes.rows.names = best, found
    del axes.rows.annotations[grid.header[best]]
