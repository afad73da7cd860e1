"""From an input to the original data behind it.

A table from an earlier command is never used as data. Its recipe leads back to the original,
from which every step is replayed.
"""

from contextlib import ExitStack
from dataclasses import dataclass, replace

from bayestwostep import __version__
from bayestwostep.data.dataset import Dataset
from bayestwostep.errors import DataError, UsageError, option, some
from bayestwostep.io.cells import Cells, Roles
from bayestwostep.io.reading import joined_table, read_sheet, read_table
from bayestwostep.io.source import Source, open_source
from bayestwostep.io.stored.binned_tables import digest_of
from bayestwostep.io.stored.originals import lasting_path, locate
from bayestwostep.io.stored.recipes import Recipe
from bayestwostep.options.rules import InMemory, TableSource
from bayestwostep.options.tables import STANDARD_STREAM, InputOptions, ReadOptions


@dataclass(frozen=True, eq=False, kw_only=True)
class Input:
    """A dataset as it was read, and how to read it again."""

    data: Dataset
    read: ReadOptions
    annotations: tuple[str, ...]  # the columns that were set aside as groups or folds
    source: str | None = None  # where a later command finds it
    digest: str | None = None  # if it is known already
    files: tuple[str, ...] = ()  # that a recipe led to
    sheet: TableSource | None = None  # where its sheet can be read again
    warnings: tuple[str, ...] = ()
    recipe: Recipe | None = None  # of the binned table that led here


def read_input(given: InputOptions, roles: Roles, keep: bool = False) -> Input:
    """An input as it is. With `keep`, whatever came through a pipe is kept for the next command."""
    read = given.read
    if given.input == read.samples == STANDARD_STREAM:
        raise UsageError("the table and its sheet cannot both come from standard input.")
    with ExitStack() as stack:

        def opened(source: TableSource) -> InMemory | Source:
            return stack.enter_context(open_source(source)) if isinstance(source, str) else source

        table_source = opened(given.input)
        sheet_source = None if read.samples is None else opened(read.samples)
        sheet = None if sheet_source is None else read_sheet(sheet_source, read)
        table = joined_table(table_source, sheet, Cells(read, roles))
        is_original = table.origin.recipe is None
        if is_original and given.source is not None:
            raise UsageError(
                f"{option('source')} is for a table written by discretize, rank or hnb-select."
            )
        if isinstance(sheet_source, Source) and (keep or not is_original):
            read = replace(read, samples=lasting_path(sheet_source))
        source = None
        if isinstance(table_source, Source) and keep and is_original:
            source = lasting_path(table_source)
    return Input(
        data=table, read=read, annotations=roles.annotations, source=source, sheet=read.samples
    )


def follow_recipe(recipe: Recipe, binned: Input, given: InputOptions) -> Input:
    """The original of a binned table, read with the recipe's options and then this command's."""
    read = recipe.reading_with(binned.read)
    annotations = tuple(dict.fromkeys((*recipe.annotations, *binned.annotations)))
    table_path, name = given.input if isinstance(given.input, str) else "", binned.data.name
    sheets: list[TableSource | None] = [read.samples]
    if isinstance(read.samples, str):
        sheets = [*locate(read.samples, table_path, name, "samples")]
    places = [given.source] if given.source else locate(recipe.source, table_path, name, "source")
    had_sheet = recipe.read.samples is not None
    table, place, sheet = _unchanged(recipe, places, sheets if had_sheet else [None], name)

    digest: str | None = recipe.digest
    warnings = []
    if _may_read_otherwise(recipe, table) and digest_of(table) != recipe.digest:
        digest = None
        warnings.append(
            f"{name} was made by another release, which read {place} otherwise, or it has changed. "
            "Results are for the file as it is read now."
        )
    added = read.specified().keys() - recipe.read.specified().keys()
    if added or annotations != recipe.annotations:
        sheet = sheet if had_sheet else sheets[0]
        table = read_table(place, replace(read, samples=sheet), Roles(annotations=annotations))
        digest = None
        if recipe.used_labels:
            _refuse_other_data(recipe, sorted(added), table, binned.data)
    return Input(
        data=table,
        read=read,
        annotations=annotations,
        source=given.source or recipe.source,
        digest=digest,
        files=tuple(path for path in (place, sheet) if isinstance(path, str)),
        sheet=sheet,
        warnings=tuple(warnings),
        recipe=recipe,
    )


def _unchanged(
    recipe: Recipe, places: list[str], sheets: list[TableSource | None], binned_name: str
) -> tuple[Dataset, str, TableSource | None]:
    """The original as the recipe read it, and which of the places and sheets gave it."""
    cause = "its values or labels differ"
    roles = Roles(annotations=recipe.annotations)
    for place in places:
        for sheet in sheets:
            try:
                table = read_table(place, replace(recipe.read, samples=sheet), roles)
            except DataError as error:
                cause = error.message.rstrip(".")
                continue
            if digest_of(table) == recipe.digest or _may_read_otherwise(recipe, table):
                return table, place, sheet
    changed = " or ".join(path for path in (places[0], sheets[0]) if isinstance(path, str))
    raise DataError(
        f"{changed} has changed since {binned_name} was made from it ({cause}). "
        f"Make the table again, or give the unchanged original with {option('source')}."
    )


def _may_read_otherwise(recipe: Recipe, original: Dataset) -> bool:
    """Releases read a plain table alike, and may differ on one that needs layout rules."""
    is_plain = not original.warnings and not original.notes and original.origin.names_come_first
    return recipe.release != __version__ and not is_plain


def _refuse_other_data(
    recipe: Recipe, added: list[str], original: Dataset, binned: Dataset
) -> None:
    """Once labels have been used, a later command may not change the samples or features."""
    if lost := set(binned.features.names).difference(original.features.names):
        raise UsageError(
            f"{some(sorted(lost))} was a feature in {recipe.step}, and cannot be left out now. "
            "Start from the original."
        )
    for name in added:
        if name in ("classes", "one_vs_rest") or digest_of(original) != recipe.digest:
            raise recipe.contradiction(name, None)
