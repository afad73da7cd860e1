"""From a grid and a sample sheet to a table."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from bayestwostep.data.features import MOST_FEATURES, Features
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.samples import RowNumbers, Samples
from bayestwostep.data.spelling import find, is_number, made_distinct, one_spelling
from bayestwostep.data.table import Table
from bayestwostep.errors import DataError, some
from bayestwostep.io import kinds
from bayestwostep.io.grid import Grid
from bayestwostep.io.layout import Axes, find_axes
from bayestwostep.io.sheet import Sheet, refuse_duplicates
from bayestwostep.options.tables import DEFAULT_LABEL


def assemble(grid: Grid, sheet: Sheet | None, name: str) -> Table:
    options, wanted = grid.cells.options, grid.cells.roles.wanted
    axes = find_axes(grid, sheet)
    if len(axes.features) > MOST_FEATURES:
        raise DataError(f"it has more than {MOST_FEATURES:,} features, which is the limit.")
    _drop_ignored(axes, options.ignore, sheet)
    samples = _joined_samples(grid, axes, sheet)
    if not axes.features or not axes.samples:
        raise DataError(f"it has no {'samples' if axes.features else 'features'}.")

    names, copies = made_distinct([axes.feature_names[i] for i in axes.features])
    if wanted:
        optional = kinds.positions(names, grid.cells.roles.optional)
        numeric = (i for i in optional if not _has_words(grid, axes, axes.features[i]))
        kept = sorted({*kinds.positions(names, wanted), *numeric})
        axes.features, names = [axes.features[i] for i in kept], [names[i] for i in kept]
    else:
        _refuse_unknown((*options.categorical, *options.numeric), names)
    matrix, found = _typed_matrix(grid, axes, names)
    features = Features(
        names,
        found.levels,
        levels_declared=bool(grid.levels),
        genotypes=not found.levels and not options.numeric and kinds.holds_genotypes(matrix),
        alleles={n: grid.alleles[i] for n, i in zip(names, axes.features)} if grid.alleles else {},
        copies=copies,
        annotations=_feature_annotations(grid, axes),
    )
    label = _label_name(options.label or grid.label or DEFAULT_LABEL, samples.annotations)
    declared_apart = {*grid.annotations, *(sheet.columns if sheet else ())}
    table = Table(
        name=name,
        matrix=matrix,
        features=features,
        samples=samples,
        label=label,
        label_in_table=label in axes.annotations and label not in declared_apart,
        layout=axes.layout,
        corner=axes.corner,
        notes=(*grid.notes, *axes.notes),
    )
    table = _with_one_spelling_of_labels(table)
    if copies and not wanted:
        table = table.noting(f"Repeated feature names are numbered, as in NAME#2: {some(copies)}.")
    return _with_free_text_aside(table, found.free_text, grid, axes)


def _has_words(grid: Grid, axes: Axes, feature: int) -> bool:
    if axes.layout == "samples" and feature in grid.text_columns:
        return not all(map(is_number, filter(None, grid.cells.text(grid.text_columns[feature]))))
    if grid.words is None:
        return False
    by_feature = grid.words.T if axes.layout == "samples" else grid.words
    return bool(by_feature[feature, axes.samples].any())


def _feature_annotations(grid: Grid, axes: Axes) -> dict[str, list[str]]:
    """The columns of words beside the samples, such as gene symbols."""
    annotations = {}
    for column in axes.describing:
        has_words = grid.words is not None and grid.words[:, column].any()
        is_text = has_words or column in grid.text_columns
        if is_text and grid.header[column] and column not in axes.samples:
            cells = grid.column_text(column)
            annotations[grid.header[column]] = [cells[row] for row in axes.features]
    return annotations


def _refuse_unknown(asked: Collection[str], known: Sequence[str]) -> None:
    if asked and (unknown := set(asked).difference(known)):
        raise DataError(f"it has no column or feature {some(sorted(unknown))}. Check the spelling.")


def _drop_ignored(axes: Axes, ignore: tuple[str, ...], sheet: Sheet | None) -> None:
    if not ignore:
        return
    sample_columns = axes.ids if axes.layout == "features" and axes.ids else []
    distinct, _ = made_distinct([axes.feature_names[i] for i in axes.features])
    known = [*axes.feature_names, *distinct, *sample_columns, *axes.annotations]
    known += sheet.columns if sheet else []
    ignored = {name if name in known else find(name, known) or name for name in ignore}
    _refuse_unknown(ignored, known)
    axes.features = [
        position
        for position, name in zip(axes.features, distinct)
        if name not in ignored and axes.feature_names[position] not in ignored
    ]
    if sample_columns:
        axes.samples = [i for i in axes.samples if sample_columns[i] not in ignored]


def _joined_samples(grid: Grid, axes: Axes, sheet: Sheet | None) -> Samples:
    """Samples that the sheet lacks are dropped from `axes`."""
    from_sheet: dict[str, list[str]] = {}
    if sheet is not None:
        if not sheet.positional and (axes.ids is None or not sheet.overlap(_ids(axes))):
            raise sheet.mismatch([] if axes.ids is None else _ids(axes))
        rows, notes = sheet.rows_of(_ids(axes))
        axes.notes += notes
        axes.samples = [i for i, row in zip(axes.samples, rows) if row is not None]
        found = [row for row in rows if row is not None]
        from_sheet = {name: [cells[row] for row in found] for name, cells in sheet.columns.items()}
    ids = _ids(axes)
    if axes.ids is not None:
        if "" in ids:
            raise DataError(f"{grid.place(axes.samples[ids.index('')], 0)}: the sample has no ID.")
        refuse_duplicates(ids)

    columns = {name: [cells[i] for i in axes.samples] for name, cells in axes.annotations.items()}
    for name, cells in from_sheet.items():
        if (overridden := find(name, columns)) is not None:
            del columns[overridden]
        columns[name] = cells
    options = grid.cells.options
    ignored = {find(name, columns) for name in options.ignore} - {
        find(options.label_column, columns)
    }
    annotations = {n: grid.cells.text(cells) for n, cells in columns.items() if n not in ignored}
    return Samples(ids, axes.ids is not None, annotations)


def _ids(axes: Axes) -> Sequence[str]:
    if axes.ids is None:
        return RowNumbers(len(axes.samples))
    return [axes.ids[i] for i in axes.samples]


def _typed_matrix(grid: Grid, axes: Axes, names: list[str]) -> tuple[Matrix, kinds.Kinds]:
    samples_in_rows = axes.layout == "samples"
    value_columns = axes.features if samples_in_rows else axes.samples
    for column in sorted(grid.text_columns.keys() & value_columns):
        grid.interpret_column(column)
    features, samples = np.array(axes.features, int), np.array(axes.samples, int)
    matrix = Matrix(grid.numbers.T if samples_in_rows else grid.numbers, features, samples)
    words = None
    if grid.words is not None:
        words = Matrix(grid.words.T if samples_in_rows else grid.words, features, samples)

    def place(feature: int, sample: int) -> str:
        if samples_in_rows:
            return grid.place(samples[sample], features[feature])
        return f"{grid.place(features[feature], samples[sample])} (feature {names[feature]!r})"

    declared = {i: grid.levels[at] for i, at in enumerate(axes.features) if at in grid.levels}
    return matrix, kinds.code_categories(grid.cells, matrix, words, names, declared, place)


def _label_name(asked: str, annotations: Collection[str]) -> str | None:
    without_geo_prefix = asked.removeprefix("!").removeprefix("Sample_")
    return find(asked, annotations) or find(without_geo_prefix, annotations)


def _with_one_spelling_of_labels(table: Table) -> Table:
    if table.label is None:
        return table
    spelling = one_spelling(Counter(table.labels))
    if not (merged := [word for word, chosen in spelling.items() if word != chosen]):
        return table
    table = table.with_labels(table.label, [spelling[cell] for cell in table.labels])
    return table.noting(f"Labels merged with another letter case: {some(merged)}.")


def _with_free_text_aside(table: Table, features: list[int], grid: Grid, axes: Axes) -> Table:
    if not features:
        return table
    reason = "text that differs in most samples, like an ID"
    if len(features) == len(table.features):
        raise DataError(f"every feature is {reason}. Is the separator right?")
    text_of = grid.column_text if axes.layout == "samples" else grid.row_text
    for feature in features:
        cells = text_of(axes.features[feature])
        own = grid.cells.text(cells[sample] for sample in axes.samples)
        table = replace(
            table, samples=table.samples.with_column(table.features.names[feature], own)
        )
    left_out = some(table.features.names[i] for i in features)
    return table.without_features(features).noting(f"Left out, as {reason}: {left_out}.")
