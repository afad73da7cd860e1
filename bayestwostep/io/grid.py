"""What every reader returns: a file's cells, before anyone knows which way round they lie."""

from collections.abc import Sequence
from dataclasses import field
from functools import cached_property

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints, Numbers, as_floats
from bayestwostep.data.features import Alleles
from bayestwostep.data.limits import limit_value
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.samples import numbered
from bayestwostep.data.spelling import find, is_number, spelt
from bayestwostep.data.storage import RowStore, narrowed
from bayestwostep.io.cells import Cells, WordCodes, WordStore
from bayestwostep.options.tables import Layout
from bayestwostep.records import mutable_record

_LEADING_COLUMNS, _LEADING_ROWS = 10, 200  # in which names are sought


@mutable_record
class Grid:
    header: list[str]
    numbers: Numbers  # (rows, columns); missing for words, and in text columns and text rows
    cells: Cells
    text_columns: dict[int, list[str]]  # always has the first
    text_rows: dict[int, list[str]] = field(default_factory=dict)
    words: WordCodes | None = None  # (rows, columns)
    lines: Ints | None = None  # where each row is in the file
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # of what was left out
    above: dict[str, list[str]] = field(default_factory=dict)  # rows that describe the columns
    outside: list[int] = field(default_factory=list)  # columns beside the measurements
    format: str = "delimited text"
    metadata: str | None = None  # the header of one of our own tables
    other_ids: frozenset[str] = frozenset()  # of the samples of other blocks, folded

    # What some formats declare. A list runs along the rows or columns that the layout implies.
    layout: Layout | None = None
    label: str | None = None
    index_columns: int = 0  # on the left, that hold a frame's index
    row_names: list[str] | None = None  # of an index that is no column
    first_sample: int = 1  # column, where samples are columns
    declares_samples: bool = False  # that every column from there on is one
    annotations: dict[str, list[str]] = field(default_factory=dict)  # of the samples
    sparse: Matrix | None = None  # the values, if `numbers` is only a placeholder for them
    levels: dict[int, tuple[str, ...]] = field(default_factory=dict)  # by column
    feature_types: list[str] = field(default_factory=list)  # as 10x calls its assays
    layer: str | None = None  # that was read, of a format that has them
    alleles: list[Alleles] = field(default_factory=list)

    @property
    def row_count(self) -> int:
        return len(self.text_columns[0])

    @cached_property
    def asked_id_column(self) -> int | None:
        asked = self.cells.options.id
        return None if asked is None else self.column_named(asked)

    def column_named(self, name: str) -> int | None:
        found = find(name, self.header)
        return None if found is None else self.header.index(found)

    def heading(self, column: int) -> str:
        return f"column {self.header[column]!r}" if self.header[column] else f"column {column + 1}"

    def naming_columns(self) -> dict[int, list[str]]:
        """Those that may hold names: what was kept as text, and leading columns of words."""
        leading = range(min(len(self.header), _LEADING_COLUMNS))
        if self.words is None:
            return self.text_columns
        varied = (
            column
            for column in leading
            if len(np.unique(self.words[:_LEADING_ROWS, column]))
            > min(self.row_count, _LEADING_ROWS) / 2
        )
        return {
            column: self.column_text(column) for column in sorted({*self.text_columns, *varied})
        }

    def sampled(self, rows: Sequence[int], columns: Sequence[int]) -> tuple[Floats, Bools]:
        """Some cells' numbers, and whether each is a word: (rows, columns). <LOD is a number."""
        cells = np.ix_(np.array(rows, int), np.array(columns, int))
        numbers = as_floats(self.numbers[cells]).astype(float)
        words = np.zeros(numbers.shape, bool) if self.words is None else self.words[cells] > 0
        if self.words is not None and words.any():
            beyond = self.cells.limit_values(self.words[cells])
            numbers = np.where(np.isnan(beyond), numbers, beyond)
            words &= np.isnan(beyond)
        for place, column in enumerate(columns):
            if (texts := self.text_columns.get(column)) is not None:
                own = self.cells.text(texts[row] for row in rows)
                numbers[:, place] = [
                    float(c) if is_number(c) else limit_value(c) or np.nan for c in own
                ]
                words[:, place] = np.isnan(numbers[:, place]) & np.array(own, object).astype(bool)
        return numbers, words

    def column_codes(self, column: int) -> Ints:
        """Which of the column's different cells each row has."""
        if column in self.text_columns:
            return numbered(self.text_columns[column])[1]
        codes = np.unique(Matrix.of(self.numbers.T).row(column), return_inverse=True)[1]
        if self.words is not None:
            codes = np.unique(
                codes + len(codes) * self.words[:, column].astype(int), return_inverse=True
            )[1]
        return codes

    @cached_property
    def first_column_values(self) -> set[str]:
        return set(self.text_columns[0])

    def column_text(self, column: int) -> list[str]:
        if column in self.text_columns:
            return self.text_columns[column]
        words = None if self.words is None else self.words[:, column]
        return self._spelt(Matrix.of(self.numbers.T).row(column), words)

    def row_text(self, row: int) -> list[str]:
        if row in self.text_rows:
            return self.text_rows[row]
        words = None if self.words is None else self.words[row]
        cells = self._spelt(Matrix.of(self.numbers).row(row), words)
        for column, texts in self.text_columns.items():
            cells[column] = texts[row]
        return cells

    def _spelt(self, numbers: Floats, codes: WordCodes | None) -> list[str]:
        texts = list(map(spelt, numbers.tolist()))
        if codes is None:
            return texts
        words = self.cells.words
        return [words[code] or text for code, text in zip(codes.tolist(), texts)]

    def interpret_column(self, column: int) -> None:
        """Read a column that was kept as text, now that it has turned out to hold values."""
        texts = self.text_columns[column]
        distinct = {text: i for i, text in enumerate(dict.fromkeys(["", *texts]))}
        index = np.fromiter(map(distinct.__getitem__, texts), np.intp, len(texts))
        index[list(self.text_rows)] = distinct[""]
        numbers, codes = self.cells.interpret(list(distinct), index, as_words=column in self.levels)
        numbers = narrowed(numbers, self.numbers.dtype)
        if numbers.dtype != self.numbers.dtype:
            self.numbers = narrowed(self.numbers, numbers.dtype)
        self.numbers[:, column] = numbers
        if codes.any():
            words = np.zeros_like(self.numbers, np.uint8) if self.words is None else self.words
            self.words = words.astype(np.promote_types(words.dtype, codes.dtype), copy=False)
            self.words[:, column] = codes

    def allow_infinities(self) -> None:
        """Bytes cannot hold them."""
        if self.numbers.dtype == np.uint8:
            self.numbers = narrowed(self.numbers, np.float32)

    def place(self, row: int, column: int) -> str:
        where = f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
        return f"{where}, column {self.header[column]!r}"


class ColumnCollector:
    """Builds the grid of a typed format from runs of its columns, left to right."""

    def __init__(
        self,
        header: list[str],
        cells: Cells,
        text_columns: dict[int, list[str]],
        text_rows: dict[int, list[str]],
    ) -> None:
        self._grid = Grid(header, np.empty(0), cells, text_columns, text_rows)
        self._numbers, self._words = RowStore(len(text_columns[0]), len(header)), WordStore()

    def append(self, numbers: Numbers, words: WordCodes | None = None) -> None:
        """Both are (columns, rows)."""
        if words is not None:
            words[:, list(self._grid.text_rows)] = 0
        self._words.put(self._numbers.rows, words)
        self._numbers.append(numbers)

    def finish(self) -> Grid:
        words = self._words.finish(self._numbers.rows, self._numbers.width)
        self._grid.numbers = self._numbers.finish().T
        self._grid.words = None if words is None else words.T
        return self._grid
