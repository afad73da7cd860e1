"""Pandas DataFrames, in memory. The index holds the IDs, unless it only counts the rows."""

from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from bayestwostep.arrays import Ints, Numbers, as_floats, as_slice, spans_of
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.spelling import spelt
from bayestwostep.errors import DataError
from bayestwostep.io.cells import Cells, WordCodes
from bayestwostep.io.grid import ColumnCollector, Grid
from bayestwostep.io.sheet import Sheet

NAME = "the frame"
MADE_FROM_LABELS = "bayestwostep.made_from_labels"  # in `attrs`, which pandas carries along
_BLOCK_CELLS = 1 << 22


def read_frame(frame: pd.DataFrame, cells: Cells, sheet: Sheet | None) -> Grid:
    """Rows are samples, unless the options or the IDs of a sheet show otherwise."""
    if frame.attrs.get(MADE_FROM_LABELS):
        raise DataError(
            "it was binned or ranked with all the labels, so any accuracy from it would be "
            "optimistic. Give the original frame, with the same options."
        )
    if frame.empty:
        raise DataError("it has no rows of data." if frame.shape[1] else "it has no features.")
    index = _index_columns(frame)
    header = [*(name for name, _ in index), *_headings(frame)]
    text = {column: level for column, (_, level) in enumerate(index)}
    for column in sorted(cells.kept_as_text(header) - text.keys()):
        text[column] = _texts(frame.iloc[:, column - len(index)])
    text_rows = {
        row: [*(level[row] for _, level in index), *_texts(frame.iloc[row])]
        for row in cells.annotating(text[0])
    }

    collector, rows = ColumnCollector(header, cells, text, text_rows), len(frame)
    kinds: list[str | None] = [None] * len(index)
    kinds += map(_kind_of_values, frame.dtypes)
    for column in text:
        kinds[column] = None
    for kind, run in groupby(range(len(header)), key=kinds.__getitem__):
        in_frame = np.array(list(run)) - len(index)
        for span in spans_of(len(in_frame), _BLOCK_CELLS // rows):
            if kind is None:
                collector.append(np.full((len(in_frame[span]), rows), np.nan, np.float32))
            else:
                collector.append(*_values(frame.iloc[:, as_slice(in_frame[span])], kind, cells))
    grid = collector.finish()
    grid.format, grid.index_columns = "DataFrame", len(index)
    if sheet is None and not (cells.options.layout or cells.options.sample_columns):
        grid.layout = "samples"
    return grid


def sheet_of(frame: pd.DataFrame) -> Sheet:
    name = "the sheet"
    if not frame.shape[1]:
        raise DataError(f"{name} has no columns.")
    index = _index_columns(frame, keep_name=True)
    header = [*(heading for heading, _ in index), *_headings(frame)]
    columns = [_texts(frame.iloc[:, column]) for column in range(frame.shape[1])]
    return Sheet.of(name, header, [*(level for _, level in index), *columns])


def _index_columns(frame: pd.DataFrame, keep_name: bool = False) -> list[tuple[str, list[str]]]:
    """Each level's heading and cells. A lone level has no heading, which marks it as the IDs."""
    index = frame.index
    if isinstance(index, pd.RangeIndex) and index.name is None:
        return []
    headings = [spelt(name) for name in index.names] if keep_name or index.nlevels > 1 else [""]
    return [(name, _texts(index.get_level_values(i))) for i, name in enumerate(headings)]


def _headings(frame: pd.DataFrame) -> list[str]:
    return [str(name).strip() for name in frame.columns]


def _kind_of_values(dtype: Any) -> str:
    """The numpy type that holds a column's numbers, or else "words"."""
    if dtype.kind not in "fiu":
        return "words"
    return "float32" if dtype == np.float32 else "float64"


def _values(block: pd.DataFrame, kind: str, cells: Cells) -> tuple[Numbers, WordCodes | None]:
    """Numbers and word codes, (columns, rows)."""
    if kind != "words":
        return cells.without_missing(block.to_numpy(kind, na_value=np.nan).T), None
    by_column = [cells.interpret(*_distinct(block.iloc[:, i])) for i in range(block.shape[1])]
    floats = [as_floats(numbers) for numbers, _ in by_column]
    return np.stack(floats), np.stack([codes for _, codes in by_column])


def _distinct(column: "pd.Series[Any] | pd.Index[Any]") -> tuple[list[str], Ints]:
    """The column's different cells as text, and which of them each row has."""
    try:
        codes, values = pd.factorize(column)
    except TypeError:
        raise DataError(
            f"column {column.name!r} holds lists or records. Give a flat table."
        ) from None
    plain = (value.item() if isinstance(value, np.generic) else value for value in values)
    return [*map(spelt, plain), ""], codes  # a missing cell has the code -1


def _texts(column: "pd.Series[Any] | pd.Index[Any]") -> list[str]:
    texts, codes = _distinct(column)
    return [texts[code] for code in codes.tolist()]


def frame_of(binned: Dataset, made_from_labels: bool) -> pd.DataFrame:
    """A binned table with samples in rows, after its label. Missing cells are NaN."""
    index = pd.Index(binned.samples.ids, name="sample") if binned.samples.identified else None
    frame = pd.DataFrame(binned.matrix.take().T, index, list(binned.features.names))
    if binned.label is not None:
        frame.insert(0, binned.label, binned.labels, allow_duplicates=True)
    frame.attrs[MADE_FROM_LABELS] = made_from_labels
    return frame
