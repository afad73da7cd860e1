"""From an input to the original data behind it.

A table from an earlier command is never used as data. Its recipe leads back to the original,
from which every step is replayed.
"""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import KW_ONLY, replace
from itertools import islice, product, starmap

from bayestwostep import __version__
from bayestwostep.data.dataset import Dataset
from bayestwostep.errors import DataError, UsageError, option, some
from bayestwostep.io.cells import Cells, Roles
from bayestwostep.io.reading import joined_table, opened_tables, read_sheet, read_table
from bayestwostep.io.source import Source, open_source
from bayestwostep.io.stored.binned_tables import digest_of, digests_of_columns
from bayestwostep.io.stored.originals import lasting_path, locate
from bayestwostep.io.stored.recipes import Recipe
from bayestwostep.options.rules import Block, TableSource
from bayestwostep.options.tables import STANDARD_STREAM, InputOptions, ReadOptions
from bayestwostep.records import record

_MOST_SETS_OF_BLOCKS = 32  # each is read in full; this is two places for each of five blocks


@record
class Input:
    """A dataset as it was read, and how to read it again."""

    _: KW_ONLY
    data: Dataset
    read: ReadOptions
    annotations: tuple[str, ...]  # the columns that were set aside as groups or folds
    source: str | None = None  # where a later command finds it; "" for only blocks
    digest: str | None = None  # if it is known already
    files: tuple[str, ...] = ()  # that a recipe led to
    sheet: TableSource | None = None  # where its sheet can be read again
    warnings: tuple[str, ...] = ()
    recipe: Recipe | None = None  # of the binned table that led here
    was_piped: bool = False  # whether that table came straight from another command


@record
class _Place:
    """Where each file of an original is."""

    source: TableSource | None
    blocks: tuple[Block, ...]
    sheet: TableSource | None

    @property
    def paths(self) -> tuple[str, ...]:
        sources = self.source, *(block.source for block in self.blocks), self.sheet
        return tuple(source for source in sources if isinstance(source, str))

    def table(self, read: ReadOptions, annotations: tuple[str, ...]) -> Dataset:
        read = replace(read, block=self.blocks, samples=self.sheet)
        return read_table(self.source, read, Roles(annotations=annotations))


def read_input(given: InputOptions, roles: Roles, keep: bool = False) -> Input:
    """An input as it is. With `keep`, whatever came through a pipe is kept for the next command."""
    read = given.read
    with ExitStack() as stack:
        tables = stack.enter_context(opened_tables(given.input, read))
        sheet_source: TableSource | Source | None = read.samples
        if isinstance(sheet_source, str):
            sheet_source = stack.enter_context(open_source(sheet_source))
        sheet = None if sheet_source is None else read_sheet(sheet_source, read)
        table = joined_table(tables, sheet, Cells(read, roles))
        is_original = table.origin.recipe is None
        if is_original and given.source is not None:
            raise UsageError(
                f"{option('source')} is for a table written by discretize, rank or hnb-select."
            )
        if isinstance(sheet_source, Source) and (keep or not is_original):
            read = replace(read, samples=lasting_path(sheet_source))
        source = None
        if keep or not is_original:
            lasting = {
                name: lasting_path(own) if isinstance(own, Source) else own
                for name, own in tables.items()
                if name or is_original
            }
            source = path if isinstance(path := lasting.pop("", ""), str) else None
            read = replace(read, block=tuple(starmap(Block, lasting.items())))
    return Input(
        data=table, read=read, annotations=roles.annotations, source=source, sheet=read.samples
    )


def follow_recipe(recipe: Recipe, binned: Input, given: InputOptions) -> Input:
    """The original of a binned table, read with the recipe's options and then this command's."""
    read = recipe.reading_with(binned.read)
    annotations = tuple(dict.fromkeys((*recipe.annotations, *binned.annotations)))
    name = binned.data.name
    places = _places(recipe, read, given, name)
    had_sheet = recipe.read.samples is not None
    as_made = places if had_sheet else [replace(place, sheet=None) for place in places]
    table, place = _unchanged(recipe, as_made, name)

    digest: str | None = recipe.digest
    warnings = []
    if _may_read_otherwise(recipe, table) and digest_of(table) != recipe.digest:
        digest = None
        warnings.append(
            f"{name} was made by another release, which read {table.name} differently, or the "
            "file has changed. Results are for the file as it is read now."
        )
    added = read.specified().keys() - recipe.read.specified().keys()
    if added or annotations != recipe.annotations:
        place = place if had_sheet else replace(place, sheet=places[0].sheet)
        table = place.table(read, annotations)
        digest = None
        if recipe.used_labels:
            _refuse_other_data(recipe, sorted(added), table, binned.data)
    return Input(
        data=table,
        read=read,
        annotations=annotations,
        source=given.source or recipe.source,
        digest=digest,
        files=place.paths,
        sheet=place.sheet,
        warnings=tuple(warnings),
        recipe=recipe,
        was_piped=_is_piped(given.input),
    )


def _is_piped(source: TableSource | None) -> bool:
    """Standard input may also be redirected from a saved file."""
    path = "/dev/stdin" if source == STANDARD_STREAM else source
    return isinstance(path, str) and not os.path.isfile(path)


def _places(recipe: Recipe, read: ReadOptions, given: InputOptions, name: str) -> list[_Place]:
    """Wherever the files of a recipe may now be, the likeliest first."""
    table_path = given.input if isinstance(given.input, str) else ""

    def found(source: TableSource, remedy: str) -> Sequence[TableSource]:
        return locate(source, table_path, name, remedy) if isinstance(source, str) else [source]

    if given.source and not recipe.source:
        raise UsageError(f"{name} was made from blocks. Give their paths with {option('block')}.")
    sheets = [None] if read.samples is None else found(read.samples, option("samples"))
    sources: Sequence[TableSource | None] = [given.source]
    if recipe.source and not given.source:
        sources = found(recipe.source, option("source"))
    of_blocks = [
        [Block(own.name, at) for at in found(own.source, f"{option('block')} {own.name}=FILE")]
        for own in read.block
    ]
    choices = product(sources, islice(product(*of_blocks), _MOST_SETS_OF_BLOCKS), sheets)
    return list(starmap(_Place, choices))


def _unchanged(recipe: Recipe, places: list[_Place], binned_name: str) -> tuple[Dataset, _Place]:
    """The original as the recipe read it, and which of the places gave it."""
    cause = "its values or labels differ"
    for place in places:
        try:
            table = place.table(recipe.read, recipe.annotations)
        except DataError as error:
            cause = error.message.rstrip(".")
            continue
        now = digests_of_columns(table, recipe.columns)
        edited = [name for name, digest in recipe.columns.items() if now.get(name) != digest]
        if _may_read_otherwise(recipe, table) or (digest_of(table) == recipe.digest and not edited):
            return table, place
        if edited and digest_of(table) == recipe.digest:
            cause = f"the column {some(edited)} differs"
    remedy = option("block" if recipe.read.block else "source")
    if recipe.read.samples is not None:
        remedy += f" or {option('samples')}"
    raise DataError(
        f"{' or '.join(places[0].paths)} has changed since {binned_name} was made from it "
        f"({cause}). Make the table again, or give the unchanged original with {remedy}."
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
        if (
            name in ("classes", "one_vs_rest", "event_is", "start")
            or digest_of(original) != recipe.digest
        ):
            raise recipe.contradiction(name, None)
