"""Sample sheets, which are joined to a table by ID."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from bayestwostep.data import names
from bayestwostep.data.spelling import find, made_distinct
from bayestwostep.errors import DataError, option, some

_MOST_IDS_COMPARED = 100_000  # which is a tenth of a second's work
_MOST_NAMES_PROBED = 2000  # for IDs within them, on an axis that may hold the features
_FILE_SUFFIXES = re.compile(r"(\.(sorted|bam|sam|cram|cel|gz|fastq|raw))+$")
_ADDED_PREFIX = re.compile(r"^.*[/\\]|^x(?=\d)|^(lfq |reporter )?intensity ")
_FOLDER = re.compile(r".*[/\\]")
_SEPARATOR = re.compile(r"[\W_]")
_MOST_SEPARATORS = 24  # in a name, whose pieces grow with their square


class SheetMismatchError(DataError):
    """The sheet names none of the table's samples."""


@dataclass(frozen=True, eq=False)
class Join:
    column: str  # of the sheet
    rows: list[int | None]  # of the sheet, for each name in the table
    pattern: str | None = None  # of those names, if the ID is only the * in it

    @property
    def count(self) -> int:
        return len(set(self.rows) - {None})


@dataclass(frozen=True, eq=False)
class Match:
    """What came of joining one table."""

    column: str  # of the sheet
    rows: list[int]  # of the sheet, for each sample that it lists
    unlisted: list[str]


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str
    columns: dict[str, list[str]]
    positional: bool = False  # a CLS file has no IDs
    asked_id: str | None = None  # the column to join by, if the sheet has it
    warnings: Sequence[str] = field(default_factory=tuple)

    @staticmethod
    def of(name: str, header: Sequence[str], columns: Iterable[list[str]]) -> "Sheet":
        distinct, _ = made_distinct(header)
        return Sheet(name, dict(zip(distinct, columns)))

    def column(self, name: str) -> list[str]:
        if (found := find(name, self.columns)) is None:
            raise DataError(f"{self.name}: no column {name!r}; it has {some(self.columns, 12)}.")
        return self.columns[found]

    @cached_property
    def _id_columns(self) -> dict[str, set[str]]:
        """The columns that are varied enough to be IDs, with their folded values."""
        asked = self.asked_id and find(self.asked_id, self.columns)
        columns = {asked: self.columns[asked]} if asked else self.columns
        values = {name: set(map(str.casefold, cells)) - {""} for name, cells in columns.items()}
        most = max(map(len, values.values()))
        return {
            name: own
            for name, own in values.items()
            if asked or len(own) > most / 2 or names.names_identifier(name)
        }

    def _only_numbers_rows(self, column: str) -> bool:
        return len(self._id_columns) > 1 and names.numbers_rows(column, self.columns[column])

    def overlap(self, ids: Sequence[str]) -> int:
        """How many of these IDs, or of a part if they are many, the best-matching column holds."""
        wanted = set(map(str.casefold, ids[:: 1 + len(ids) // _MOST_IDS_COMPARED]))
        if len(ids) > _MOST_IDS_COMPARED and not any(
            wanted & own for own in self._id_columns.values()
        ):
            wanted = set(map(str.casefold, ids))  # as the sheet may list only a few
        return max((len(wanted & own) for own in self._id_columns.values()), default=0)

    def overlap_within_names(self, longer: Sequence[str]) -> int:
        """The same for names that add a folder, a prefix or a suffix to the IDs."""
        probed = longer[:: 1 + len(longer) // _MOST_NAMES_PROBED]
        return max((join.count for join in self._joins_within(probed)), default=0)

    def join(self, ids: Sequence[str]) -> Join:
        """By the column that matches most IDs. Row numbers are never the way."""
        wanted = list(map(str.casefold, ids))
        overlaps = {name: len(own.intersection(wanted)) for name, own in self._id_columns.items()}
        matching = [name for name, overlap in overlaps.items() if overlap]
        if not matching:
            return self._join_within(ids)
        if all(map(self._only_numbers_rows, matching)):
            raise DataError(
                f"its IDs match only the row numbers of {self.name}. If those are the IDs, add "
                f"{option('id', matching[0])}."
            )

        def fit(name: str) -> tuple[int, bool, bool]:
            return overlaps[name], names.names_samples(name), names.names_identifier(name)

        matching = [name for name in matching if not self._only_numbers_rows(name)]
        best = max(map(fit, matching))
        first, *rivals = (self._join_by(name, ids) for name in matching if fit(name) == best)
        if differing := [join.column for join in rivals if join.rows != first.rows]:
            raise DataError(
                f"its IDs match both {first.column!r} and {differing[0]!r} of {self.name}, in "
                f"different rows. Choose with {option('id')}."
            )
        return first

    def _join_by(self, column: str, ids: Sequence[str]) -> Join:
        row_of = dict(zip(self.columns[column], count()))
        row_of.pop("", None)
        rows = list(map(row_of.get, ids))
        if None in rows:
            in_another_case = _rows_in_another_case(row_of, ids)
            rows = [row_of.get(name, in_another_case.get(name.casefold())) for name in ids]
        return Join(column, rows)

    def _join_within(self, longer: Sequence[str]) -> Join:
        joins = sorted(self._joins_within(longer), key=lambda join: -join.count)
        if not joins:
            raise self.mismatch(longer)
        best = joins[0]
        joined = {place for place, row in enumerate(best.rows) if row is not None}
        rivals = [
            join
            for join in joins[1:]
            if any(row is not None and at not in joined for at, row in enumerate(join.rows))
        ]
        if rivals:
            patterns = dict.fromkeys(join.pattern for join in (best, *rivals[:5]))
            choices = " or ".join(option("sample_columns", pattern) for pattern in patterns)
            raise DataError(
                f"the IDs of {self.name} match in several sets of columns. Choose one: {choices}."
            )
        return best

    def _joins_within(self, longer: Sequence[str]) -> list[Join]:
        """For each prefix and suffix that IDs stand between, if the match is one to one."""
        row_of = {
            column: {cell.casefold(): row for row, cell in enumerate(self.columns[column]) if cell}
            for column in self._id_columns
            if not self._only_numbers_rows(column)
        }
        found: defaultdict[tuple[str, str], dict[int, int]] = defaultdict(dict)
        for place, name in enumerate(longer):
            for pattern, piece in _pieces(name):
                for column, rows in row_of.items():
                    if (row := rows.get(piece)) is not None:
                        found[column, pattern][place] = row
        return [
            Join(column, list(map(rows.get, range(len(longer)))), pattern)
            for (column, pattern), rows in found.items()
            if len(set(rows.values())) == len(rows) > 1
        ]

    def match(self, ids: Sequence[str], join: Join) -> Match:
        refuse_duplicates([name for name in self.columns[join.column] if name], f" in {self.name}")
        unlisted = [name for name, row in zip(ids, join.rows) if row is None]
        return Match(join.column, [row for row in join.rows if row is not None], unlisted)

    def unmatched(self, matches: Sequence[Match]) -> list[str]:
        """Warnings about the samples that only the tables have, or only the sheet."""
        used = {row for match in matches for row in match.rows}
        only_table = list(dict.fromkeys(name for match in matches for name in match.unlisted))
        listed: dict[int, str] = {}
        for match in reversed(matches):
            listed |= {row: name for row, name in enumerate(self.columns[match.column]) if name}
        only_sheet = sorted(name for row, name in listed.items() if row not in used)
        warnings = []
        if only_table:
            warnings.append(
                f"Left out {len(only_table):,} that {self.name} does not list: {some(only_table)}."
            )
        if only_sheet:
            warnings.append(
                f"{len(only_sheet):,} samples are only in {self.name}: {some(only_sheet)}."
            )
        if hint := near_miss(only_table, only_sheet):
            warnings.append(hint)
        return warnings

    def mismatch(self, candidates: Sequence[str]) -> SheetMismatchError:
        keys = (
            self.columns[name] for name in self._id_columns if not self._only_numbers_rows(name)
        )
        cells = [cell for column in keys for cell in column]
        advice = near_miss(candidates, cells) or (
            f"The sheet has {some(cells[:3])}, and the table {some(candidates[:3])}."
        )
        return SheetMismatchError(f"none of its samples matches an ID in {self.name}. {advice}")


def _pieces(name: str) -> Iterable[tuple[str, str]]:
    """Each run of whole words in a file's name, folded, with a pattern that has * in its place."""
    folder = _FOLDER.match(name)
    base, lead = (name[folder.end() :], "*") if folder else (name, "")
    separators = [found.start() for found in _SEPARATOR.finditer(base)][:_MOST_SEPARATORS]
    for start in (0, *(place + 1 for place in separators)):
        for stop in (*separators, len(base)):
            if start < stop:
                pattern = f"{lead}{base[:start]}*{base[stop:]}".replace("**", "*")
                yield pattern, base[start:stop].casefold()


def _rows_in_another_case(row_of: dict[str, int], ids: Sequence[str]) -> dict[str, int]:
    """By folded ID. Letter case is passed over, unless it tells two samples apart."""
    spellings = Counter(map(str.casefold, {*row_of, *ids}))
    unmatched = row_of.keys() - set(ids)
    return {name.casefold(): row_of[name] for name in unmatched if spellings[name.casefold()] == 2}


def refuse_duplicates(ids: Sequence[str], where: str = "") -> None:
    if len(set(ids)) < len(ids):
        twice = [name for name, times in Counter(ids).items() if times > 1]
        raise DataError(f"duplicate sample ID{where}: {some(twice)}. Give each sample its own ID.")


def near_miss(
    in_table: Sequence[str],
    in_sheet: Sequence[str],
    whose: tuple[str, str] = ("The table's", "the sheet's"),
) -> str:
    """A hint if two IDs differ only as R, a path or a spreadsheet would have changed them."""
    by_stem = {_stem(name): name for name in in_sheet}
    for name in in_table[:_MOST_IDS_COMPARED]:
        stem = _stem(name)
        if stem and by_stem.get(stem, name) != name:
            return (
                f"{whose[0]} {name!r} looks like {whose[1]} {by_stem[stem]!r}: "
                "IDs must match exactly."
            )
    return ""


def _stem(name: str) -> str:
    bare = _ADDED_PREFIX.sub("", _FILE_SUFFIXES.sub("", name.lower()))
    return _SEPARATOR.sub("", bare).lstrip("0")
