"""A published signature: its file, however that is laid out, and its names in a table."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, filterfalse, zip_longest
from pathlib import Path

import numpy as np

from bayestwostep.data.features import Features
from bayestwostep.data.spelling import folded, is_number, made_distinct
from bayestwostep.errors import DataError, some
from bayestwostep.io.reading import read_list
from bayestwostep.options.steps import MOST_CANDIDATES
from bayestwostep.records import value_record

_MOST_IN_A_FILE = 50  # MSigDB's hallmarks; a whole collection would run for hours
_FEATURES_PER_NAME = 10  # on average. An array has a few probes for a gene; a chromosome has more
_HEADING = re.compile(
    r"x|v1|(.*[\W_])?(gene|feature|marker|protein|probe(set)?|snp|signature|variable|term|symbol"
    r"|name|id)(s|id|name|symbol)?([\W_].*)?",
    re.I,
)
_INTERCEPT = re.compile(r"\(?intercept\)?", re.I)
_GMT_DESCRIPTION = re.compile(r"|na|.*(\s|://).*", re.I)
# A copy's number, Ensembl's version, and what joins names: TP53|7157, DDR1 /// MIR4640.
_BESIDE_A_NAME = re.compile(r"#\d+$|(?<=\d{11})\.\d+|\||\s*///\s*")
_SEPARATORS = "\t,; "


@value_record
class Signature:
    name: str
    features: tuple[str, ...]  # as the table calls them
    listed: int  # distinct names
    absent: tuple[str, ...]

    @property
    def note(self) -> str:
        found, features = self.listed - len(self.absent), len(self.features)
        matching = "" if features == found else f", which match {features:,} features"
        note = (
            f"The signature {self.name!r} is refitted with {found:,} of its {self.listed:,} names"
        )
        absent = f" Absent from the table: {some(self.absent, MOST_CANDIDATES)}."
        return f"{note}{matching}.{absent if self.absent else ''}"


class _Index:
    """The features that go by each name: their own, or else one in a column such as of symbols."""

    def __init__(self, features: Features) -> None:
        self._features, measured = features, np.arange(features.measured_count)
        self.covariates = set(map(folded, features.names_of(features.covariates)))
        columns = [
            cells[: len(measured)]
            for cells in features.annotations.values()
            if len(set(cells)) * _FEATURES_PER_NAME > sum(map(bool, cells))
        ]
        own = features.names_of(measured), features.bare_names(measured)
        self._own, self._annotated = self._by_key(own), self._by_key(columns)

    def _by_key(self, columns: Iterable[Sequence[str]]) -> dict[str, set[str]]:
        found = defaultdict(set)
        for column in columns:
            for name, cell in zip(self._features.names, column):
                for key in filter(None, (cell, *_BESIDE_A_NAME.split(cell))):
                    found[folded(key)].add(name)
        return dict(found)

    def is_feature(self, name: str) -> bool:
        return folded(name) in self._own

    def __call__(self, name: str) -> set[str]:
        for key in map(folded, (name, _BESIDE_A_NAME.split(name)[0])):
            if found := self._own.get(key) or self._annotated.get(key):
                is_exact = name in found and self._features.copies_of(name) == 1
                return {name} if is_exact else found
        return set()

    def of(self, cells: Iterable[str]) -> set[frozenset[str]]:
        """What the cells stand for. A probe beside its gene's symbol may be one thing."""
        return {frozenset(self(cell)) for cell in cells} - {frozenset()}

    def evidence(self, cells: Sequence[str]) -> tuple[int, int]:
        """That these are the names. Words count first, as a number may match by accident."""
        return len(self.of(filterfalse(is_number, cells))), len(self.of(cells))


def read_signatures(paths: Sequence[str], features: Features) -> list[Signature]:
    if not paths:
        return []
    index = _Index(features)
    lists = [(path, *named) for path in dict.fromkeys(paths) for named in _lists_in(path, index)]
    titles, _ = made_distinct([title for _, title, _ in lists])
    return [_matched(path, title, names, index) for title, (path, _, names) in zip(titles, lists)]


def _matched(path: str, title: str, names: list[str], index: _Index) -> Signature:
    found = {
        name: index(name)
        for name in sorted(names)
        if name and not _INTERCEPT.fullmatch(name) and folded(name) not in index.covariates
    }
    features = sorted(set().union(*found.values()))
    if not features:
        raise DataError(
            f"{path}: the table has no feature of the signature {title!r}, which lists "
            f"{some(found) or 'nothing'}. Use the same kind of identifier as the table does."
        )
    if len(features) > MOST_CANDIDATES:
        raise DataError(
            f"{path}: the signature {title!r} has {len(features):,} features; the limit is "
            f"{MOST_CANDIDATES}."
        )
    absent = tuple(name for name, own in found.items() if not own)
    return Signature(title, tuple(features), len(found), absent)


def _lists_in(path: str, index: _Index) -> list[tuple[str, list[str]]]:
    """Each with its title. A GMT file has one to a line, after a title and a description."""
    lines = ["\t".join(cells) for cells in read_list(path) if not cells[0].startswith("#")]
    name, rows = Path(re.sub(r"\.(gz|bz2|xz|zst)$", "", path)), _cells(lines, "\t")
    if rows and (name.suffix.lower() == ".gmt" or all(_is_gmt(row, index) for row in rows)):
        if len(rows) > _MOST_IN_A_FILE:
            raise DataError(
                f"{path} has {len(rows):,} signatures; the limit is {_MOST_IN_A_FILE}. Keep only "
                "the lines that you want."
            )
        return [(row[0], row[2:]) for row in rows]
    readings = (_names_in(_cells(lines, separator), index) for separator in _SEPARATORS)
    return [(name.stem, max(readings, key=index.evidence))]


def _cells(lines: list[str], separator: str) -> list[list[str]]:
    cell = re.compile(rf'(?:^|{separator}) *("[^"]*"|[^{separator}]*)')
    return [[own.strip().strip("\"'") for own in cell.findall(line)] for line in lines]


def _is_gmt(row: list[str], index: _Index) -> bool:
    is_titled = len(row) > 2 and not index(row[0]) and not index(row[1])
    return is_titled and bool(_GMT_DESCRIPTION.fullmatch(row[1])) and len(index.of(row)) > 1


def _names_in(rows: list[list[str]], index: _Index) -> list[str]:
    """The column with the most names of features; or every cell, if names run along the lines."""
    columns = [list(column) for column in zip_longest(*rows, fillvalue="")]
    best = max(filterfalse(_numbers_the_rows, columns), key=index.evidence, default=[])
    along_a_line = max((index.evidence(row)[0] for row in rows), default=0)
    if len(rows) == 1 or along_a_line > max(index.evidence(best)[0], 1):
        cells = chain.from_iterable(rows)
        return [cell for cell in cells if not is_number(cell) or (len(rows) == 1 and index(cell))]
    heads_numbers = any(not is_number(own[0]) and is_number(own[-1]) for own in columns)
    if best and not index.is_feature(best[0]) and (heads_numbers or _HEADING.fullmatch(best[0])):
        return best[1:]
    return best


def _numbers_the_rows(column: list[str]) -> bool:
    """From 0 as pandas does or from 1 as R does, below a heading."""
    count = len(column) - 1
    return count > 1 and any(column[1:] == list(map(str, range(n, n + count))) for n in (0, 1))
