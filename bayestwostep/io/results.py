"""Tidy tables as TSV, CSV or Parquet: one header row, no comments. None and NaN are empty."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from bayestwostep.arrays import spans_of
from bayestwostep.data.columns import Columns
from bayestwostep.data.spelling import is_number
from bayestwostep.io.dialects import FORMULA_START
from bayestwostep.io.output import is_parquet, output_file, text_output
from bayestwostep.options.tables import OutputFormat

_LIKE_A_FORMULA = re.compile(FORMULA_START)
_SPECIAL = '"\t\n\r'
_NEEDS_QUOTES = re.compile(f"[{_SPECIAL}]")
_FLOAT = "%.12g"
_ROWS_AT_ONCE = 10_000  # so that the text of a long table is never held whole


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
    is_csv = to is None and path.lower().endswith((".csv", ".csv.gz"))
    separator = "," if is_csv else "\t"
    count = min(map(len, columns.values()), default=0)
    with text_output(path) as file:
        file.write((separator.join(_spelt(list(columns), is_csv)) + "\n").encode())
        for span in spans_of(count, _ROWS_AT_ONCE):
            rows = zip(*(_spelt(cells[span], is_csv) for cells in columns.values()))
            file.write(("\n".join(map(separator.join, rows)) + "\n").encode())


def _spelt(cells: Sequence[Any], is_csv: bool) -> Iterable[str]:
    """Cells of one type are spelt together, which is several times as quick."""
    types = set(map(type, cells))
    if types == {float}:
        template = "\t".join([_FLOAT] * len(cells))
        text = template % tuple(cells)
        return text.replace("nan", "").split("\t")
    if types == {str} and not is_csv:
        return all_quoted(cells)
    return map(_for_a_spreadsheet if is_csv else _cell, cells)


def _for_a_spreadsheet(value: object) -> str:
    """An apostrophe keeps text that begins like a formula from being run as one."""
    if not isinstance(value, str):
        return _cell(value)
    if _LIKE_A_FORMULA.match(value) and not is_number(value):
        value = f"'{value}"
    return f'"{value}"' if quoted(value) == value and re.search("[,;]", value) else quoted(value)


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def all_quoted(texts: Sequence[str]) -> Sequence[str]:
    together = "".join(texts)
    return list(map(quoted, texts)) if any(own in together for own in _SPECIAL) else texts


def _cell(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    return _FLOAT % value if isinstance(value, float) else quoted(str(value))
