"""The header of the binned tables that we write, and how they are read back with no guessing."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from bayestwostep.data.dataset import Dataset, Origin
from bayestwostep.data.features import Features
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.samples import RowNumbers, Samples
from bayestwostep.errors import DataError
from bayestwostep.io.cells import Cells, Roles
from bayestwostep.io.grid import Grid
from bayestwostep.io.stored.digest import digest_of
from bayestwostep.options.tables import ReadOptions

VERSION = 1
METADATA_KEY = b"bayestwostep"  # of the header, in a Parquet file


def header_of(table: Dataset) -> str:
    """One line of ASCII JSON, for a binned table whose only annotation is its label."""
    header = {
        "version": VERSION,
        "layout": table.origin.layout,
        "ids": table.samples.identified,
        "label": table.label,
        "features": len(table.features),
        "samples": len(table.samples),
        "checksum": _checksum(table),
        "recipe": table.origin.recipe,
    }
    return json.dumps(header, separators=(",", ":"))


def _checksum(table: Dataset) -> str:
    """Covers the recipe too, so that an edited option is noticed like an edited cell."""
    content = digest_of(table) + json.dumps(table.origin.recipe, sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:32]


def own_cells(metadata: str | None, cells: Cells) -> Cells:
    """Our own tables are read by what their header says, whatever the options say."""
    if metadata is None:
        return cells
    try:
        label = json.loads(metadata)["label"]
    except (ValueError, KeyError, TypeError):
        label = None  # open_own_table reports it
    return Cells(ReadOptions(label=str(label)), Roles(has_outcome=label is not None))


def open_own_table(grid: Grid, metadata: str, name: str) -> Dataset:
    """The table as it was written; an error if it was changed since."""
    try:
        header = json.loads(metadata)
        if header["version"] != VERSION:
            raise DataError(f"it has table format {header['version']}. Upgrade bayestwostep.")
        rebuild = _with_samples_in_rows if header["layout"] == "samples" else _with_features_in_rows
        origin = Origin(layout=header["layout"], recipe=header["recipe"])
        table = replace(rebuild(grid, header, name), origin=origin)
        promised, found = (header["features"], header["samples"]), table.matrix.shape
        if promised != found:
            raise DataError(
                f"cut short or edited: its header promises {promised[0]:,} features and "
                f"{promised[1]:,} samples, but it has {found[0]:,} and {found[1]:,}. "
                "Make it again; to leave something out, filter the original."
            )
        intact = _checksum(table) == header["checksum"]
    except (ValueError, KeyError, TypeError, IndexError):
        raise DataError("its #bayestwostep header is damaged. Make the table again.") from None
    if not intact:
        raise DataError("it was edited after bayestwostep wrote it. Edit the original, and rerun.")
    return table


def _with_samples_in_rows(grid: Grid, header: Mapping[str, Any], name: str) -> Dataset:
    label, rows = header["label"], len(grid.numbers)
    label_column = 1 if header["ids"] else 0
    first_feature = label_column if label is None else label_column + 1
    ids = grid.text_columns[0] if header["ids"] else RowNumbers(rows)
    annotations = {} if label is None else {label: grid.column_text(label_column)}
    for column in grid.text_columns:
        if column >= first_feature:
            grid.interpret_column(column)
    return Dataset.of(
        name=name,
        matrix=Matrix(grid.numbers.T, np.arange(first_feature, len(grid.header)), np.arange(rows)),
        features=Features.of(grid.header[first_feature:]),
        samples=Samples(ids, header["ids"], annotations),
        label=label,
    )


def _with_features_in_rows(grid: Grid, header: Mapping[str, Any], name: str) -> Dataset:
    label = header["label"]
    first_feature = 0 if label is None else 1
    annotations = {} if label is None else {label: grid.row_text(0)[1:]}
    for column in grid.text_columns.keys() - {0}:
        grid.interpret_column(column)
    return Dataset.of(
        name=name,
        matrix=Matrix.of(grid.numbers).subset(slice(first_feature, None), slice(1, None)),
        features=Features.of(grid.text_columns[0][first_feature:]),
        samples=Samples(grid.header[1:], file_columns=annotations),
        label=label,
    )
