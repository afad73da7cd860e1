"""Binned tables as TSV or Parquet, in the orientation that was read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayestwostep.arrays import MISSING
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Features
from bayestwostep.data.matrix import Matrix
from bayestwostep.io.dialects import OWN_HEADER
from bayestwostep.io.output import is_parquet, output_file, text_output
from bayestwostep.io.results import quoted
from bayestwostep.io.stored.binned_tables import METADATA_KEY, header_of
from bayestwostep.options.tables import OutputFormat

# Padded with zero bytes to one width, so that a whole block is spelt by one lookup.
_SPELT = np.array([*(b"\t%d" % code for code in range(MISSING)), b"\tNA"], "S4").view(np.uint32)
_TEXT_BLOCK_CELLS, _PARQUET_BLOCK_CELLS = 1 << 20, 1 << 24


@dataclass(frozen=True, eq=False)
class _Layout:
    """A binned table the way round that it is written."""

    text_columns: list[tuple[str, Sequence[str]]]  # each with its name, on the left
    headings: Sequence[str]  # of the columns of `body`
    label_row: tuple[str, Sequence[str]] | None  # above the body
    body: Matrix  # one byte per cell

    @staticmethod
    def of(table: Dataset) -> "_Layout":
        labels = None if table.label is None else (table.label, table.labels)
        if table.origin.layout == "features":
            names = (table.origin.corner or "feature", table.features.names)
            return _Layout([names], table.samples.ids, labels, table.matrix)
        ids = (
            (table.origin.corner or "sample", table.samples.ids)
            if table.samples.identified
            else None
        )
        text_columns = [column for column in (ids, labels) if column is not None]
        return _Layout(text_columns, table.features.names, None, table.matrix.transposed())

    @property
    def header(self) -> list[str]:
        return [*(name for name, _ in self.text_columns), *self.headings]


def write_table(table: Dataset, path: str, to: OutputFormat | None) -> None:
    """Write a table whose matrix holds one byte per cell, with its recipe if it has one."""
    if table.origin.layout == "features" and not table.origin.label_in_table:
        table = replace(table, label=None)  # the labels stay in their sheet
    features = Features.of(table.features.names)  # categories are now numbers
    table = replace(table, features=features, event=None)
    own_header = None if table.origin.recipe is None else header_of(table)
    write = _write_parquet if is_parquet(path, to) else _write_tsv
    write(_Layout.of(table), own_header, path)


def _write_tsv(laid: _Layout, own_header: str | None, path: str) -> None:
    def joined(cells: Sequence[str]) -> bytes:
        return "\t".join(map(quoted, cells)).encode()

    with text_output(path) as file:
        if own_header is not None:
            file.write(OWN_HEADER + own_header.encode() + b"\n")
        file.write(joined(laid.header) + b"\n")
        if laid.label_row is not None:
            name, labels = laid.label_row
            file.write(joined([name, *labels]) + b"\n")
        texts = zip(*(cells for _, cells in laid.text_columns))
        for span in laid.body.spans(_TEXT_BLOCK_CELLS):
            block = np.ascontiguousarray(laid.body.take_stored(span), np.uint8)
            newlines = np.full((len(block), 1), ord("\n"), np.uint32)
            padded = np.concatenate([_SPELT.take(block), newlines], axis=1)
            lines = padded.tobytes().translate(None, b"\0").splitlines(keepends=True)
            if laid.text_columns:
                file.write(b"".join(joined(left) + line for line, left in zip(lines, texts)))
            else:
                file.write(b"".join(line.removeprefix(b"\t") for line in lines))


def _write_parquet(laid: _Layout, own_header: str | None, path: str) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    from bayestwostep.io.arrow import from_codes, from_texts

    arrays = [from_texts(cells) for _, cells in laid.text_columns]
    columns, rows = laid.body.transposed(), laid.body.shape[0]
    for span in columns.spans(_PARQUET_BLOCK_CELLS):
        block = from_codes(columns.take_stored(span).ravel())
        arrays += [block.slice(start, rows) for start in range(0, len(block), rows)]
    if laid.label_row is not None:  # which makes every column text
        name, labels = laid.label_row
        arrays = [
            pa.concat_arrays([from_texts([top]), array.cast(pa.string())])
            for top, array in zip([name, *labels], arrays)
        ]
    metadata = None if own_header is None else {METADATA_KEY: own_header}
    with output_file(path) as file:
        table = pa.Table.from_arrays(arrays, laid.header, metadata=metadata)
        pq.write_table(table, file, write_statistics=False, write_page_checksum=True)
