"""What the layout rules have decided about a grid so far."""

from collections.abc import Collection, Sequence
from dataclasses import field
from itertools import filterfalse

from bayestwostep.errors import some
from bayestwostep.io.grid import Grid
from bayestwostep.io.sheet import Match, Sheet
from bayestwostep.options.tables import Layout, ReadOptions
from bayestwostep.records import mutable_record


@mutable_record
class Axis:
    """The rows, or the columns. Names and annotations are by position in the grid."""

    kept: list[int]  # those that still count as samples or features
    names: list[str] | None = None
    annotations: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._all = self.kept  # which is replaced, and never changed

    def drop(self, positions: Collection[int]) -> None:
        if dropped := set(positions):
            self.kept = list(filterfalse(dropped.__contains__, self.kept))

    def of_kept(self, cells: list[str]) -> list[str]:
        """Of a list by position. It is not copied if all are kept, once each."""
        if len(self.kept) == len(cells) and self.kept is self._all:
            return cells
        return [cells[position] for position in self.kept]

    def name_of(self, position: int) -> str:
        return self.names[position] if self.names else str(position + 1)


@mutable_record
class Axes:
    grid: Grid
    sheet: Sheet | None  # if it has IDs to be evidence
    rows: Axis
    columns: Axis
    layout: Layout = "samples"
    name_column: int | None = None  # that names the rows
    match: Match | None = None  # once the sheet is joined by ID
    descriptive: list[int] = field(default_factory=list)  # columns that could have been samples
    evidence: dict[str, str] = field(default_factory=dict)  # for each role, what decided it
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @staticmethod
    def of(grid: Grid, sheet: Sheet | None) -> "Axes":
        rows = Axis(list(range(grid.row_count)))
        columns = Axis(list(range(len(grid.header))), list(grid.header))
        return Axes(grid, None if sheet is None or sheet.positional else sheet, rows, columns)

    @property
    def options(self) -> ReadOptions:
        return self.grid.cells.options

    @property
    def samples(self) -> Axis:
        return self.rows if self.layout == "samples" else self.columns

    @property
    def features(self) -> Axis:
        return self.columns if self.layout == "samples" else self.rows

    def columns_aside(self, columns: Sequence[int], reason: str | None = None) -> None:
        """Keep them as annotations of the rows. With a reason, that is worth a warning."""
        header = self.grid.header
        for column in columns:
            self.rows.annotations.setdefault(header[column], self.grid.column_text(column))
        self.drop_columns(columns, reason)

    def set_descriptive(self, columns: Sequence[int]) -> None:
        """One of them may yet name the features, so they are reported later."""
        self.columns_aside(columns)
        self.descriptive += columns

    def drop_columns(self, columns: Sequence[int], reason: str | None) -> None:
        self.columns.drop(columns)
        if reason and columns:
            kind = "features" if self.layout == "samples" else "samples"
            headings = dict.fromkeys(self.grid.header[c] or f"column {c + 1}" for c in columns)
            self.warnings.append(
                f"These columns are not read as {kind}, because {reason}: {some(headings, 8)}."
            )

    def rows_aside(self, rows: Sequence[int], reason: str | None = None) -> None:
        """The same for rows, which annotate the columns."""
        titles = [self.grid.text_columns[0][row] for row in rows]
        for row, title in zip(rows, titles):
            self.grid.text_rows[row] = self.grid.row_text(row)
            self.columns.annotations.setdefault(title, self.grid.text_rows[row])
        self.rows.drop(rows)
        if reason and rows:
            self.warnings.append(
                f"These rows are not read as {self.layout}, because {reason}: {some(titles, 8)}."
            )
