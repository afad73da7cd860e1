"""Rows of text as one header, and a body of its width that ends where the table does."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import field
from itertools import chain, takewhile

from bayestwostep.data import names
from bayestwostep.data.features import MOST_FEATURES
from bayestwostep.data.spelling import is_number
from bayestwostep.errors import DataError, option, some
from bayestwostep.io import rectangle
from bayestwostep.io.dialects import (
    OWN_HEADER,
    find_delimiter,
    tab_separated,
    without_formula_guards,
)
from bayestwostep.io.lines import Batch, between_lines, numbered, peek
from bayestwostep.io.rectangle import COLUMNS_SEEN, Border, Row, filled
from bayestwostep.records import mutable_record, record

_FIRST_ROWS = 100  # of the table, which show its shape
_TAG = re.compile(r"#!\{(?:\w:)?(.*?)\}(.*)")  # Perseus puts a row's title into its first cell
_START_MARKER = re.compile(r"\w+_(START|BEGIN)")
_END_MARKER = re.compile(
    rb"\W*(\w+_END|END_\w+|(?i:end( of [\w ]+)?))\W*|\[[A-Z][a-z][A-Za-z ]+\]\s*|//\s*"
)


@mutable_record
class Rows:
    header: list[str]
    body: Iterable[Batch]
    delimiter: str = "\t"
    metadata: str | None = None  # the header of one of our own tables
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    above: dict[str, Row] = field(default_factory=dict)  # rows that describe the columns
    outside: list[int] = field(default_factory=list)  # columns beside the measurements
    has_header: bool = True  # if not, it is made up
    size: int = 0  # of the file in bytes, if that is known


def split_header(
    batches: Iterable[Batch], header_row: int | None = None, last_row: int | None = None
) -> Rows:
    """Find the separator, and unless their lines are given the ends, of delimited text."""
    sample, batches = peek(between_lines(batches, header_row, last_row))
    own = [(number, line) for number, line in sample if line.startswith(OWN_HEADER)]
    if own and not header_row:
        header_row = next((number for number, line in sample if line[:1] != b"#"), None)
    delimiter = "\t" if own else find_delimiter([line for _, line in sample])
    batches = tab_separated(batches, delimiter)
    batches = without_formula_guards(batches) if delimiter == "," else batches
    rows = find_header(batches, header_row, last_row)
    rows.delimiter = delimiter
    rows.metadata = own[0][1].removeprefix(OWN_HEADER).decode() if own else None
    return rows


def find_header(
    batches: Iterable[Batch], header_row: int | None = None, last_row: int | None = None
) -> Rows:
    """The same for lines that are tab-separated already."""
    numbered_sample, batches = peek(between_lines(batches, header_row, last_row))
    if any(line.count(b"\t") >= MOST_FEATURES for _, line in numbered_sample):
        raise DataError(f"it has more than {MOST_FEATURES:,} columns, which is the limit.")
    sample = {number: line.decode().split("\t") for number, line in numbered_sample}
    plain = [number for number, cells in sample.items() if not _is_comment(cells)]
    if not plain:
        if header_row:
            raise DataError(f"{option('header_row', header_row)} is past its last line.")
        raise DataError("empty: there is no header and no data. Did an earlier command fail?")
    first, run = _first_line(sample, plain) if not header_row else (min(sample), [])
    if first not in plain:
        sample[first][0] = sample[first][0].lstrip("# ")
    later = (number for number in plain if number > first)
    lines = [first, *takewhile(lambda number: not _is_end(sample[number]), later)][:_FIRST_ROWS]
    below = [sample[number] for number in lines[1:]]
    run = run or rectangle.first_run(below, lines[1:])
    top_row, margin = _trimmed([cell.strip() for cell in sample[first]], below, run)
    width = len(top_row)
    measures = [column for column in rectangle.measured_columns(run) if column < width]

    def fitted(number: int) -> Row:
        return (sample[number] + [""] * (width - len(sample[number])))[margin:width]

    border = Border(top_row[margin:])
    after = (number for number in sample if number > first)
    if tagged := list(takewhile(lambda number: _TAG.match(fitted(number)[0]), after)):
        lines = [first, *tagged]
        _add_tagged(border, list(map(fitted, tagged)))
    elif not header_row:
        table = [border.header, *map(fitted, lines[1:])]
        border = rectangle.find_border(table, [column - margin for column in measures])

    header, *above = (
        [cell.strip() for cell in row] for row in (border.header, *border.above.values())
    )
    rows = Rows(
        header, (), above=dict(zip(map(str.strip, border.above), above)), outside=border.outside
    )
    skipped = [number for number in plain if number < first]
    _say_what_was_found(rows, border, lines, [(number, sample[number]) for number in skipped])
    if last_row:
        rows.notes.append(f"Read no further than line {last_row}.")
    is_opened = skipped and not last_row and _START_MARKER.fullmatch(sample[skipped[-1]][0])
    shape = _Shape(width, margin, _least_width(below, width), measures, bool(is_opened))
    start = lines[border.height - 1] + 1 if border.height else first
    batches = between_lines(batches, start, None)
    table_lines = batches if last_row else _until_the_end(batches, shape, rows.warnings)
    rows.body = _body(table_lines, shape, rows.warnings)  # which adds to them as it is read
    return rows


def _first_line(sample: dict[int, Row], plain: list[int]) -> tuple[int, list[Row]]:
    top, run = rectangle.locate([sample[number] for number in plain], plain)
    before = max((number for number in sample if number < plain[top]), default=0)
    is_commented = before and _is_commented_header(sample[before], sample[plain[top]])
    return before if is_commented else plain[top], run


def _is_comment(cells: Row) -> bool:
    return cells[0].startswith("#") or next(filter(None, cells), "").startswith("#!")


def _add_tagged(border: Border, rows: list[Row]) -> None:
    """The row `Type` has E, for expression, over the measurements."""
    for cells in rows:
        if tag := _TAG.match(cells[0]):
            border.above[tag[1]] = [tag[2], *cells[1:]]
    border.outside = [c for c, kind in enumerate(border.above.pop("Type", ())) if kind != "E"]
    border.height += len(rows)


def _say_what_was_found(
    rows: Rows, border: Border, lines: list[int], skipped: list[tuple[int, Row]]
) -> None:
    if skipped:
        first, last = skipped[0][0], skipped[-1][0]
        where = f"line {first}" if first == last else f"lines {first} to {last}"
        is_much = any(not rectangle.is_title(cells, rows.header) for _, cells in skipped)
        (rows.warnings if is_much else rows.notes).append(
            f"Skipped {where}, above the table; {option('header_row')} chooses the header."
        )
    if not border.height:
        rows.has_header = False
        rows.warnings.append(
            f"Line {lines[0]} looks like the other lines, so it is read as data. If it is a "
            f"header, add {option('header_row', lines[0])}."
        )
    elif border.above:
        (rows.warnings if border.outside else rows.notes).append(
            f"The header is line {lines[border.at]}, and {some(border.above, 8)} "
            f"describe{'s' * (len(border.above) == 1)} its columns."
        )


def _trimmed(header: Row, below: list[Row], run: list[Row]) -> tuple[Row, int]:
    """The header without empty columns on the right, and how many there are on the left."""
    lacking = _usual_width([header, *below]) - len(header)
    if not "".join(header[:2]) and any(cells[0] for cells in below):
        header += [""] * lacking  # a step may end before the table does
    elif lacking == 1 and any(cells[-1].strip() for cells in below):
        header.insert(0, "")  # R leaves out the heading of its row names
    while (
        len(header) > 1
        and not header[-1]
        and not any("".join(cells[len(header) - 1 :]).strip() for cells in run)
    ):
        header.pop()
    margin = 0
    while (
        margin + 1 < len(header)
        and not header[margin]
        and below
        and not any("".join(c[: margin + 1]) for c in below)
    ):
        margin += 1
    return header, margin


def _least_width(below: list[list[str]], width: int) -> int:
    """Some instruments leave out empty flags at the end of a row. No number may be lost so."""
    short = [len(cells) for cells in below if len(cells) < width]
    if len(short) < 2:
        return width
    numeric = (i for cells in below for i in range(min(short), len(cells)) if is_number(cells[i]))
    return max(max(numeric, default=0) + 1, min(short), width // 2)


@record
class _Shape:
    width: int
    margin: int  # empty columns on the left
    least_width: int  # a row with so many cells is padded
    measures: list[int]  # columns, margin included
    is_opened: bool  # by a marker, so that another must close it


def _usual_width(rows: list[list[str]]) -> int:
    """The commonest below the first row. A tie goes to the first row's, and then to the wider."""
    counts = Counter(map(len, rows[1:] or rows))
    return max(counts, key=lambda width: (counts[width], width == len(rows[0]), width))


def _is_commented_header(comment: list[str], following: list[str]) -> bool:
    if not comment[0].startswith("#") or len(comment) != len(following) or filled(comment) < 2:
        return False
    corner = comment[0].lstrip("# ")
    if names.names_identifier(corner) or names.names_features(corner):
        return True
    return any(map(is_number, following[1:])) and not any(map(is_number, comment))


def _is_end(cells: Row) -> bool:
    return filled(cells) == 1 and bool(_END_MARKER.fullmatch("".join(cells).encode()))


def _until_the_end(batches: Iterator[Batch], shape: _Shape, warnings: list[str]) -> Iterator[Batch]:
    """The table's lines, up to a marker, or to a gap that something else follows."""
    last, is_dense = -1, False  # unless some rows adjoin, a gap means nothing
    rest = batches
    while (batch := next(rest, None)) is not None:
        if batch.regular_width == shape.width:
            last, is_dense = batch.numbers[-1], True
            yield batch
            continue
        for place, (number, line) in enumerate(zip(batch.numbers, batch.lines)):
            content = line.strip()
            is_lone = b"\t" not in content and shape.width > 1
            is_past = is_lone and bool(_END_MARKER.fullmatch(content))
            if not content and is_dense and number == last + 1 and shape.measures:
                ahead, rest = _looked_ahead(batch, place, rest)
                is_past = rectangle.is_another_part(ahead, shape.measures, shape.width)
            if is_past:
                yield Batch(batch.lines[:place], batch.numbers[:place])
                later = (line for _, line in numbered(rest))
                _say_what_is_left(chain(batch.lines[place:], later), last, warnings)
                return
            if content:
                last, is_dense = number, is_dense or number == last + 1
        yield batch
    if shape.is_opened:
        raise DataError(
            "the line that marks the table's end is missing, so the file may be cut short. If it "
            f"is whole, add {option('last_row', last)}."
        )


def _looked_ahead(
    batch: Batch, place: int, rest: Iterator[Batch]
) -> tuple[list[Row], Iterator[Batch]]:
    """The next rows, and the later batches again."""
    lines, seen = batch.lines[place : place + _FIRST_ROWS], []
    while len(lines) < _FIRST_ROWS and (later := next(rest, None)) is not None:
        seen.append(later)
        lines += later.lines[:_FIRST_ROWS]
    rows = (line.decode().split("\t", COLUMNS_SEEN) for line in lines if line[:1] != b"#")
    return list(rows), chain(seen, rest) if seen else rest


def _say_what_is_left(lines: Iterable[bytes], last: int, warnings: list[str]) -> None:
    texts = (line for line in lines if line.strip() and not line.startswith(b"#"))
    if count := sum(not _END_MARKER.fullmatch(line) for line in texts):
        warnings.append(
            f"The table ends at line {last}. Left out {count:,} more line{'s' * (count > 1)} of "
            f"text; {option('header_row')} and {option('last_row')} choose another part."
        )


def _body(batches: Iterable[Batch], shape: _Shape, warnings: list[str]) -> Iterator[Batch]:
    """The rows without empty ones and comments, all of the header's width."""
    empty, last = [], 0  # rows of separators alone, and the last row with content
    for batch in batches:
        if not shape.margin and batch.regular_width == shape.width:
            last = batch.numbers[-1]
            yield batch
            continue
        kept = {}
        for number, line in zip(batch.numbers, batch.lines):
            if row := _fitted_to_header(line, number, shape, last):
                kept[number], last = row, number
            elif b"\t" in line and not line.strip():
                empty.append(number)
        if kept:
            yield Batch(list(kept.values()), list(kept))
    if inside := [number for number in empty if number < last]:
        warnings.append(
            f"Left out {len(inside):,} wholly empty rows, the first at line {inside[0]}."
        )


def _fitted_to_header(line: bytes, number: int, shape: _Shape, last: int) -> bytes | None:
    """The line without its margins; None for an empty one or a comment."""
    if not line.strip():
        return None
    if line.startswith(OWN_HEADER):
        raise DataError(
            f"line {number}: the #bayestwostep header is out of place; the table was edited."
        )
    width, margin = shape.width, shape.margin
    extra = line.count(b"\t") + 1 - width
    if line.startswith(b"#") and (extra or b"\t" not in line.rstrip()):
        return None
    if extra > 0:
        inside, *beyond = line.rsplit(b"\t", extra)
        if not b"".join(beyond).strip():
            line, extra = inside, 0
    if shape.least_width - width <= extra < 0:
        line, extra = line + b"\t" * -extra, 0
    if extra or line[:margin].strip(b"\t"):
        remedy = "Cells are missing, or the file is cut short."
        if extra >= 0:
            remedy = f"Look for a stray separator; {option('header_row')} chooses another header."
        if last and shape.measures and not any(map(is_number, line.decode().split("\t"))):
            remedy += f" If the table ends above it, add {option('last_row', last)}."
        raise DataError(
            f"line {number} has {width + extra:,} cells, but the header has {width:,}. {remedy}"
        )
    return line[margin:]
