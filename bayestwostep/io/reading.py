"""Recognise an input's format by its content, and read it as a table, a sheet or a list."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from bayestwostep.data.features import Feature
from bayestwostep.data.table import Table
from bayestwostep.errors import DataError, errors_at, option
from bayestwostep.io.assembly import assemble
from bayestwostep.io.cells import Cells, Roles
from bayestwostep.io.formats import genotypes
from bayestwostep.io.formats.delimited import read_delimited
from bayestwostep.io.grid import Grid
from bayestwostep.io.header import Rows, split_header
from bayestwostep.io.lines import Batch, line_batches, numbered
from bayestwostep.io.own_tables import open_own_table, own_cells
from bayestwostep.io.sheet import Sheet
from bayestwostep.io.source import Source, naming_errors, open_source
from bayestwostep.options.rules import InMemory, TableSource
from bayestwostep.options.tables import ReadOptions

_BINARY = {
    b"PAR1": "parquet",
    b"PK\x03\x04": "excel",
    b"\xd0\xcf\x11\xe0": "excel",
    b"\x6c\x1b\x01": "bed",
    b"##fileformat=VCF": "vcf",
    b"BCF\x02": "vcf",
}
_TEXT = {
    "arff": re.compile(rb"(\s|%.*\n)*+@(relation|attribute)\b", re.I),
    "geo": re.compile(rb'\s*"?!(Series|Sample|series)_'),
    "gct": re.compile(rb"#1\.[23]\s"),
    "cls": re.compile(rb"\s*\d+[ \t]+\d+[ \t]+1\s+#"),
}
_OPENING_LINES, _OPENING_WIDTH = 5000, 100  # an ARFF file may begin with pages of comments

_NO_OPTIONS, _NO_ROLES = ReadOptions(), Roles()


def read_table(
    given: TableSource | Source, options: ReadOptions = _NO_OPTIONS, roles: Roles = _NO_ROLES
) -> Table:
    """A path, an open source or a frame, joined to the sheet that the options name."""
    if isinstance(given, str):
        with open_source(given) as source:
            return read_table(source, options, roles)
    sheet = None if options.samples is None else read_sheet(options.samples, options)
    return joined_table(given, sheet, Cells(options, roles))


def joined_table(given: InMemory | Source, sheet: Sheet | None, cells: Cells) -> Table:
    if isinstance(given, InMemory):
        from bayestwostep.io.formats.frames import NAME, read_frame

        with errors_at(NAME):
            return assemble(read_frame(given.frame, cells, sheet), sheet, NAME)
    with naming_errors(given.name):
        grid = _read_grid(given, cells)
        if grid.metadata is not None:
            return open_own_table(grid, grid.metadata, given.name)
        return assemble(grid, sheet, given.name)


def read_features(
    given: TableSource, options: ReadOptions, roles: Roles, features: Sequence[Feature]
) -> Table:
    """Just a model's features, each as the kind that it was in training, and those of `roles`."""
    categorical = tuple(feature.name for feature in features if feature.kind == "category")
    numeric = tuple(feature.name for feature in features if feature.kind != "category")
    wanted = tuple(dict.fromkeys((*numeric, *categorical, *roles.wanted)))
    typed = replace(options, categorical=categorical, numeric=numeric)
    return read_table(given, typed, replace(roles, wanted=wanted))


def _recognise(source: Source) -> tuple[str, Iterator[Batch]]:
    """The format, and its lines if it is text."""
    start = source.stream().read(max(map(len, _BINARY)))
    for magic, kind in _BINARY.items():
        if start.startswith(magic):
            return kind, iter(())
    batches = line_batches(source.stream())
    first = next(batches)
    opening = b"\n".join(line[:_OPENING_WIDTH] for line in first.lines[:_OPENING_LINES])
    kind = next((kind for kind, pattern in _TEXT.items() if pattern.match(opening)), "delimited")
    return kind, chain([first], batches)


def _read_grid(source: Source, cells: Cells) -> Grid:
    kind, batches = _recognise(source)
    match kind:
        case "parquet":
            from bayestwostep.io.formats.parquet import read_parquet

            with source.plain_path() as path:
                return read_parquet(path, cells)
        case "bed":
            return genotypes.read_bed(source, cells)
        case "vcf":
            return genotypes.read_vcf(source, cells)
        case "arff":
            from bayestwostep.io.formats.arff import read_arff

            return read_arff(batches, cells)
        case "geo":
            from bayestwostep.io.formats.geo import read_geo

            return read_geo(batches, cells)
        case "gct":
            from bayestwostep.io.formats.genepattern import read_gct

            return read_gct(batches, cells)
        case "cls":
            raise DataError(
                f"a CLS file holds only labels. Give it as {option('samples')}, beside its GCT."
            )
        case "excel":
            rows = _worksheet(source, cells.options.worksheet, None)
        case _:
            rows = split_header(batches)
    if rows.header[: len(genotypes.PEDIGREE)] == genotypes.PEDIGREE:
        return genotypes.read_raw(rows, cells)
    return read_delimited(rows, own_cells(rows.metadata, cells))


def _worksheet(source: Source, title: str | None, label: str | None) -> Rows:
    from bayestwostep.io.formats.excel import worksheet_rows

    with source.plain_path() as path:
        return worksheet_rows(path, title, label)


def read_sheet(given: TableSource | Source, options: ReadOptions = _NO_OPTIONS) -> Sheet:
    """A small table as text: a sample sheet, or a list of arcs."""
    if isinstance(given, InMemory):
        from bayestwostep.io.formats.frames import sheet_of

        return sheet_of(given.frame)
    if isinstance(given, str):
        with open_source(given) as source:
            return read_sheet(source, options)
    with naming_errors(given.name):
        return _read_sheet(given, options)


def _read_sheet(source: Source, options: ReadOptions) -> Sheet:
    kind, batches = _recognise(source)
    match kind:
        case "cls":
            from bayestwostep.io.formats.genepattern import read_cls

            return Sheet(source.name, {options.label_column: read_cls(batches)}, positional=True)
        case "parquet":
            from bayestwostep.io.formats.parquet import read_parquet

            with source.plain_path() as path:
                grid = read_parquet(path, Cells(options, Roles()), all_text=True)
            return Sheet.of(source.name, grid.header, grid.text_columns.values())
        case "excel":
            rows = _worksheet(source, options.samples_worksheet, options.label_column)
        case "delimited":
            rows = split_header(batches)
        case _:
            raise DataError("this should be a plain table, in delimited text, Excel or Parquet.")
    body = [line.decode().split("\t") for _, line in numbered(rows.body)]
    columns = [[row[i].strip() for row in body] for i in range(len(rows.header))]
    return Sheet.of(source.name, rows.header, columns)


def read_names(path: str) -> list[str]:
    """The first cell of each line of a list."""
    with open_source(path) as source, naming_errors(source.name):
        lines = numbered(line_batches(source.stream()))
        names = [line.decode().split("\t")[0].strip().strip('"') for _, line in lines]
    return [name for name in names if name and not name.startswith("#")]
