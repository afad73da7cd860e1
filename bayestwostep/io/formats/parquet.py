"""Parquet, read a group of columns at a time."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bayestwostep.arrays import Numbers, spans_of
from bayestwostep.data.features import MOST_FEATURES
from bayestwostep.data.spelling import spelt
from bayestwostep.errors import DataError, some
from bayestwostep.io.arrow import to_numpy
from bayestwostep.io.cells import Cells, WordCodes
from bayestwostep.io.grid import ColumnCollector, Grid
from bayestwostep.io.stored.binned_tables import METADATA_KEY, own_cells

_GROUP_CELLS = 1 << 22
_THREADED_ROWS = 20_000  # shorter columns are read before a thread has woken
_GROUP_COLUMNS = 10_000  # each read costs time for every column of the file
_LARGEST_FOOTER = 2**31 - 1  # the default refuses a million columns


def read_parquet(path: str, cells: Cells, all_text: bool = False) -> Grid:
    try:
        with pa.OSFile(path) as native:
            parquet = pq.ParquetFile(
                native,
                pre_buffer=False,
                thrift_string_size_limit=_LARGEST_FOOTER,
                thrift_container_size_limit=_LARGEST_FOOTER,
                page_checksum_verification=True,
            )
            return _read(parquet, cells, all_text)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise EOFError(str(error)) from None


def _read(parquet: pq.ParquetFile, cells: Cells, all_text: bool) -> Grid:
    schema, rows = parquet.schema_arrow, parquet.metadata.num_rows
    stored_names, metadata = schema.names, schema.metadata or {}
    if nested := [name for name, kind in zip(stored_names, schema.types) if kind.num_fields]:
        raise DataError(f"column {some(nested)} holds lists or records. Save a flat table.")
    if not rows or not stored_names:
        raise DataError("it has no rows of data.")
    if len(stored_names) > MOST_FEATURES:
        raise DataError(f"it has more than {MOST_FEATURES:,} columns, which is the limit.")
    own_header = metadata[METADATA_KEY].decode() if METADATA_KEY in metadata else None
    cells = own_cells(own_header, cells)
    pandas_index = json.loads(metadata.get(b"pandas", b"{}")).get("index_columns", [])
    index = [stored_names.index(name) for name in pandas_index if name in stored_names]
    # Pandas stores its index last.
    order = index + [column for column in range(len(stored_names)) if column not in index]
    header = [stored_names[column].strip() for column in order]
    as_text = sorted({*range(len(header) if all_text else len(index)), *cells.kept_as_text(header)})
    text = {
        column: _texts(array)
        for column, array in zip(as_text, _columns(parquet, [order[i] for i in as_text]))
    }
    text_rows = {row: [""] * len(header) for row in cells.annotating(text[0])}
    collector = ColumnCollector(header, cells, text, text_rows)
    empty = pa.chunked_array([pa.nulls(rows)])
    for span in spans_of(len(header), min(_GROUP_COLUMNS, _GROUP_CELLS // rows)):
        group = range(span.start, span.stop)
        read = _columns(parquet, [order[column] for column in group if column not in text])
        arrays = [empty if column in text else next(read) for column in group]
        for row, texts in text_rows.items():
            texts[span] = (
                text[column][row] if column in text else spelt(array[row].as_py())
                for column, array in zip(group, arrays)
            )
        for _, run in groupby(arrays, key=lambda array: array.type):
            collector.append(*_values(list(run), cells))
    grid = collector.finish()
    grid.row_names = _range_index(pandas_index, rows)
    grid.metadata, grid.index_columns = own_header, len(index)
    return grid


def _range_index(pandas_index: list[object], rows: int) -> list[str] | None:
    """Pandas stores evenly spaced IDs as their first, last and step. From 0 they are no IDs."""
    for index in pandas_index:
        if isinstance(index, dict) and index.get("kind") == "range":
            ids = range(index["start"], index["stop"], index["step"])
            if len(ids) == rows and (index["name"] or ids != range(rows)):
                return list(map(str, ids))
    return None


def _columns(parquet: pq.ParquetFile, columns: list[int]) -> Iterator[pa.ChunkedArray]:
    if not columns:
        return iter(())
    if pa.cpu_count() > 1 and parquet.metadata.num_rows > _THREADED_ROWS:
        with suppress(pa.ArrowException):  # ulimit -u may refuse the threads
            return iter(list(parquet.reader.read_all(columns, use_threads=True).columns))
    return iter(list(parquet.reader.read_all(columns, use_threads=False).columns))


def _texts(array: pa.ChunkedArray) -> list[str]:
    cells = array.to_pylist()
    is_text = pa.types.is_string(array.type) or pa.types.is_large_string(array.type)
    return list(map(str.strip if is_text and not array.null_count else spelt, cells))


def _values(run: list[pa.ChunkedArray], cells: Cells) -> tuple[Numbers, WordCodes | None]:
    """Numbers and word codes, (columns, rows), of columns that have one type."""
    kind, shape = run[0].type, (len(run), len(run[0]))
    if pa.types.is_null(kind):
        return np.full(shape, np.nan, np.float32), None
    chunks = [chunk for array in run for chunk in array.chunks]
    if pa.types.is_floating(kind) or pa.types.is_integer(kind):
        numbers = to_numpy(pa.concat_arrays(chunks)).reshape(shape)
        floats = numbers.astype(np.promote_types(numbers.dtype, np.float32), copy=False)
        return cells.without_missing(floats), None
    if pa.types.is_dictionary(kind):
        chunks = [chunk.dictionary_decode() for chunk in chunks]
    encoded = pa.concat_arrays(chunks).dictionary_encode()
    texts = [*map(spelt, encoded.dictionary.to_pylist()), ""]
    return cells.interpret(texts, to_numpy(encoded.indices, len(texts) - 1).reshape(shape))
