"""Tidy tables as TSV or Parquet: one header row and no comments. None and NaN are empty cells."""

import re

from bayestwostep.data.columns import Columns
from bayestwostep.io.output import is_parquet, output_file, text_output
from bayestwostep.options.tables import OutputFormat

_NEEDS_QUOTES = re.compile(r'["\t\n\r]')


def write_results(columns: Columns, path: str | None, to: OutputFormat | None = None) -> None:
    """Without a path, nothing is written."""
    if path is None:
        return
    if is_parquet(path, to):
        import pyarrow as pa
        import pyarrow.parquet as pq

        arrays = {name: pa.array(cells, from_pandas=True) for name, cells in columns.items()}
        with output_file(path) as file:
            pq.write_table(pa.table(arrays), file)
        return
    rows = zip(*(map(_cell, cells) for cells in columns.values()))
    with text_output(path) as file:
        file.write(("\t".join(map(quoted, columns)) + "\n").encode())
        file.writelines(("\t".join(row) + "\n").encode() for row in rows)


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _cell(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else quoted(str(value))
