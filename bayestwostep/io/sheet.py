"""Sample sheets, which are joined to a table by ID."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bayestwostep.data import names
from bayestwostep.data.spelling import find, made_distinct
from bayestwostep.errors import DataError, some

_MOST_IDS_COMPARED = 100_000  # for a hint, which is not worth more than a second
_FILE_SUFFIXES = re.compile(r"(\.(sorted|bam|sam|cram|cel|gz|fastq|raw))+$")
_ADDED_PREFIX = re.compile(r"^.*[/\\]|^x(?=\d)|^(lfq |reporter )?intensity ")


class SheetMismatchError(DataError):
    """The sheet names none of the table's samples."""


@dataclass(frozen=True)
class Sheet:
    name: str
    columns: dict[str, list[str]]
    positional: bool = False  # a CLS file has no IDs

    @staticmethod
    def of(name: str, header: Sequence[str], columns: Iterable[list[str]]) -> "Sheet":
        distinct, _ = made_distinct(header)
        return Sheet(name, dict(zip(distinct, columns)))

    def column(self, name: str) -> list[str]:
        if (found := find(name, self.columns)) is None:
            raise DataError(f"{self.name}: no column {name!r}; it has {some(self.columns, 12)}.")
        return self.columns[found]

    def overlap(self, ids: Iterable[str]) -> int:
        """How many of these IDs the sheet's best-matching column holds."""
        return max(self._overlaps(ids).values())

    def _overlaps(self, ids: Iterable[str]) -> dict[str, int]:
        wanted = set(map(str.casefold, ids)) - {""}
        return {
            name: len(wanted.intersection(map(str.casefold, cells)))
            for name, cells in self.columns.items()
        }

    def rows_of(self, ids: Sequence[str]) -> tuple[list[int | None], list[str]]:
        """The sheet's row for each ID, and notes on the samples that only one side has."""
        if self.positional:
            (labels,) = self.columns.values()
            if len(labels) != len(ids):
                raise DataError(f"{self.name} has {len(labels)} labels for {len(ids)} samples.")
            return list(range(len(ids))), []
        overlaps = self._overlaps(ids)
        id_column = max(overlaps, key=lambda name: (overlaps[name], names.names_samples(name)))
        own_ids = self.columns[id_column]
        refuse_duplicates([name for name in own_ids if name], f" in {self.name}")
        row_of = {name: row for row, name in enumerate(own_ids) if name}
        rows = list(map(row_of.get, ids))
        if None in rows:
            in_another_case = _rows_in_another_case(row_of, ids)
            rows = [row_of.get(name, in_another_case.get(name.casefold())) for name in ids]
        used = set(rows)
        only_table = [name for name, row in zip(ids, rows) if row is None]
        only_sheet = sorted(name for name, row in row_of.items() if row not in used)
        return rows, self._notes(only_table, only_sheet)

    def _notes(self, only_table: list[str], only_sheet: list[str]) -> list[str]:
        notes = []
        if only_table:
            notes.append(
                f"Left out {len(only_table):,} that {self.name} does not list: {some(only_table)}."
            )
        if only_sheet:
            notes.append(
                f"{len(only_sheet):,} samples are only in {self.name}: {some(only_sheet)}."
            )
        if hint := near_miss(only_table, only_sheet):
            notes.append(hint)
        return notes

    def mismatch(self, candidates: Sequence[str]) -> SheetMismatchError:
        cells = [cell for column in self.columns.values() for cell in column]
        advice = near_miss(candidates, cells) or (
            f"The sheet begins {some(cells[:3])}, and the table {some(candidates[:3])}."
        )
        return SheetMismatchError(f"none of its samples matches an ID in {self.name}. {advice}")


def _rows_in_another_case(row_of: dict[str, int], ids: Sequence[str]) -> dict[str, int]:
    """By folded ID. Letter case is passed over, unless it tells two samples apart."""
    spellings = Counter(map(str.casefold, {*row_of, *ids}))
    unmatched = row_of.keys() - set(ids)
    return {name.casefold(): row_of[name] for name in unmatched if spellings[name.casefold()] == 2}


def refuse_duplicates(ids: Sequence[str], where: str = "") -> None:
    if len(set(ids)) < len(ids):
        twice = [name for name, count in Counter(ids).items() if count > 1]
        raise DataError(f"duplicate sample ID{where}: {some(twice)}. Give each sample its own ID.")


def near_miss(in_table: Sequence[str], in_sheet: Sequence[str]) -> str:
    """A hint if two IDs differ only as R, a path or a spreadsheet would have changed them."""
    by_stem = {_stem(name): name for name in in_sheet}
    for name in in_table[:_MOST_IDS_COMPARED]:
        stem = _stem(name)
        if stem and by_stem.get(stem, name) != name:
            return (
                f"The table's {name!r} looks like the sheet's {by_stem[stem]!r}: "
                "IDs must match exactly."
            )
    return ""


def _stem(name: str) -> str:
    bare = _ADDED_PREFIX.sub("", _FILE_SUFFIXES.sub("", name.lower()))
    return re.sub(r"[\W_]", "", bare).lstrip("0")
