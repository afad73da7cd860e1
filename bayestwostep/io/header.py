"""Find the header of rows of text, past titles and comments, and square the body with it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from bayestwostep.data import names
from bayestwostep.data.spelling import is_number
from bayestwostep.errors import DataError
from bayestwostep.io.dialects import OWN_HEADER, find_delimiter, tab_separated
from bayestwostep.io.lines import Batch, peek

_MOST_TITLE_CELLS = 12  # a title may have commas in it, but not as many as a table


@dataclass
class Rows:
    header: list[str]
    body: Iterable[Batch]
    delimiter: str = "\t"
    metadata: str | None = None  # the header of one of our own tables
    notes: list[str] = field(default_factory=list)


def split_header(batches: Iterable[Batch]) -> Rows:
    """Find the separator and the header of delimited text."""
    sample, batches = peek(batches)
    own = [line for _, line in sample if line.startswith(OWN_HEADER)]
    delimiter = "\t" if own else find_delimiter([line for _, line in sample])
    rows = find_header(tab_separated(batches, delimiter))
    rows.delimiter = delimiter
    rows.metadata = own[0].removeprefix(OWN_HEADER).decode() if own else None
    return rows


def find_header(batches: Iterable[Batch]) -> Rows:
    """The same for lines that are tab-separated already."""
    numbered_sample, batches = peek(batches)
    line_numbers = [number for number, _ in numbered_sample]
    sample = [line.decode().split("\t") for _, line in numbered_sample]
    plain = [i for i, cells in enumerate(sample) if not cells[0].startswith("#")]
    if not plain:
        raise DataError("empty: there is no header and no data. Did an earlier command fail?")
    most_filled = max(_filled(sample[i]) for i in plain)
    at = next((i for i in plain if not _is_title(sample[i], most_filled)), plain[0])
    notes = [f"Skipped line {line_numbers[i]}, a title." for i in plain if i < at]
    if at and _is_commented_header(sample[at - 1], sample[at]):
        at -= 1
        sample[at][0] = sample[at][0].lstrip("# ")

    header, below = [cell.strip() for cell in sample[at]], [sample[i] for i in plain if i > at]
    width = _usual_width([sample[i] for i in plain])
    if len(header) == width - 1 and any(cells[-1].strip() for cells in below):
        header.insert(0, "")  # R leaves out the heading of its row names
    while not header[-1] and not any("".join(cells[len(header) - 1 :]).strip() for cells in below):
        header.pop()
    margin = 0  # empty columns on the left
    while not header[margin] and below and not any("".join(c[: margin + 1]) for c in below):
        margin += 1
    return Rows(
        header[margin:], _squared(batches, line_numbers[at], len(header), margin), notes=notes
    )


def _usual_width(rows: list[list[str]]) -> int:
    """The commonest below the first row. A tie goes to the first row's, and then to the wider."""
    counts = Counter(map(len, rows[1:] or rows))
    return max(counts, key=lambda width: (counts[width], width == len(rows[0]), width))


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _is_title(cells: list[str], most_filled: int) -> bool:
    if most_filled == 2:  # where a lone word could be R's shorter header
        is_padded_or_a_phrase = len(cells) > 1 or " " in cells[0]
        return _filled(cells) == 1 and bool(cells[0]) and is_padded_or_a_phrase
    clearly_shorter = min(most_filled - 2, max(1, most_filled // 2))
    return _filled(cells) <= min(clearly_shorter, _MOST_TITLE_CELLS)


def _is_commented_header(comment: list[str], following: list[str]) -> bool:
    if not comment[0].startswith("#") or len(comment) != len(following) or _filled(comment) < 2:
        return False
    corner = comment[0].lstrip("# ")
    if names.names_identifier(corner) or names.names_features(corner):
        return True
    return any(map(is_number, following[1:])) and not any(map(is_number, comment))


def _squared(
    batches: Iterable[Batch], header_line: int, width: int, margin: int
) -> Iterator[Batch]:
    """The rows below the header, without empty rows and comments, all of the header's width."""
    for batch in batches:
        is_body = bool(batch.lines) and batch.numbers[0] > header_line
        if is_body and not margin and _is_regular(batch, width):
            yield batch
            continue
        kept = {
            number: row
            for number, line in zip(batch.numbers, batch.lines)
            if number > header_line and (row := _squared_row(line, number, width, margin))
        }
        if kept:
            yield Batch(list(kept.values()), list(kept))


def _is_regular(batch: Batch, width: int) -> bool:
    """Whether every line has `width` cells, and none can be empty or a comment."""
    content = np.frombuffer(batch.text, np.uint8)
    separators = np.flatnonzero((content == ord("\t")) | (content == ord("\n")))
    line_ends = separators[width - 1 :: width]
    if len(separators) != width * len(batch.lines) or (content[line_ends] != ord("\n")).any():
        return False
    first_bytes = content[np.append(0, line_ends[:-1] + 1)].tobytes()
    return set(first_bytes).isdisjoint(b"#\t\n ")


def _squared_row(line: bytes, number: int, width: int, margin: int) -> bytes | None:
    """The line without its margins; None for an empty one or a comment."""
    if not line.strip():
        return None
    if line.startswith(OWN_HEADER):
        raise DataError(f"line {number}: our header is out of place; the table was edited.")
    extra = line.count(b"\t") + 1 - width
    if line.startswith(b"#") and (extra or b"\t" not in line.rstrip()):
        return None
    if extra > 0:
        inside, *beyond = line.rsplit(b"\t", extra)
        if not b"".join(beyond).strip():
            line, extra = inside, 0
    if extra or line[:margin].strip(b"\t"):
        raise DataError(
            f"line {number} has {width + extra:,} cells, but the header has {width:,}. "
            "Look for a stray separator or a file cut short."
        )
    return line[margin:]
