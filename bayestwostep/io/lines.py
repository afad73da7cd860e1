"""Text as batches of numbered lines, in UTF-8."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import IO

from bayestwostep.errors import DataError

BLOCK_BYTES = 1 << 21  # about what the processor's cache holds
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
_SAMPLED_LINES = 40  # enough to outvote a title and a few comments
_SAMPLED_BYTES, _FEWEST_SAMPLED_LINES = 1 << 18, 4  # of very long lines, a few will do
_SPACED_OUT = str.maketrans("\t\n\r", "   ")


@dataclass
class Batch:
    lines: list[bytes]
    numbers: Sequence[int]  # in the file, from 1

    @cached_property
    def text(self) -> bytes:
        return b"\n".join([*self.lines, b""])


def text_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """The stream in large blocks of UTF-8."""
    decoder = None
    while block := stream.read(BLOCK_BYTES) + stream.readline():
        if decoder is None and not block.isascii():
            decoder = codecs.getincrementaldecoder(_encoding(block))()
        if decoder is not None:
            block = decoder.decode(block).replace("\ufeff", "").encode()
        if b"\0" in block:
            raise DataError("not a table: it holds binary data. The manual lists the formats.")
        yield block


def _encoding(block: bytes) -> str:
    from charset_normalizer import from_bytes

    whole_characters = block.removesuffix(b"\n") if len(block) % 2 else block
    matches = from_bytes(whole_characters, cp_isolation=_ENCODINGS, threshold=9, steps=1)
    # A table has too little prose for the library's own preference: it takes "µg" for Latin-1.
    possible = {name for match in matches for name in match.could_be_from_charset}
    return next((name for name in _ENCODINGS if name in possible), "utf_8")


def line_batches(stream: IO[bytes]) -> Iterator[Batch]:
    count, unfinished = 0, b""
    for block in chain(text_blocks(stream), [b"\n"]):
        block = unfinished + block
        lines = block.splitlines() if b"\r" in block else block.removesuffix(b"\n").split(b"\n")
        unfinished = b"" if block.endswith(b"\n") or not lines else lines.pop()
        if block.endswith(b"\r"):  # the next block may bring its newline
            unfinished += b"\r"
        yield Batch(lines, range(count + 1, count + 1 + len(lines)))
        count += len(lines)


def numbered(batches: Iterable[Batch]) -> Iterator[tuple[int, bytes]]:
    return chain.from_iterable(zip(batch.numbers, batch.lines) for batch in batches)


def batched(rows: Iterable[tuple[int, Sequence[str]]]) -> Iterator[Batch]:
    """Numbered rows of cells as batches of tab-separated lines."""
    lines, numbers, size = [], [], 0
    for number, cells in rows:
        line = "\t".join(cells)
        if line.count("\t") >= len(cells) or "\n" in line or "\r" in line:
            line = "\t".join(cell.translate(_SPACED_OUT) for cell in cells)
        lines.append(line.encode())
        numbers.append(number)
        size += len(line)
        if size > BLOCK_BYTES:
            yield Batch(lines, numbers)
            lines, numbers, size = [], [], 0
    yield Batch(lines, numbers)


def peek(batches: Iterable[Batch]) -> tuple[list[tuple[int, bytes]], Iterator[Batch]]:
    """The first lines with content, and all the batches again."""
    rest, seen, sample = iter(batches), [], []
    plain, size = 0, 0
    for batch in rest:
        seen.append(batch)
        for number, line in zip(batch.numbers, batch.lines):
            if line.strip(b" \t,;"):
                sample.append((number, line))
                if not line.startswith((b"#", b'"#')):
                    plain, size = plain + 1, size + len(line)
            if plain >= _SAMPLED_LINES or (
                size > _SAMPLED_BYTES and plain >= _FEWEST_SAMPLED_LINES
            ):
                return sample, chain(seen, rest)
    return sample, iter(seen)
