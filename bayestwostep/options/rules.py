"""Frozen dataclasses of options. Each field is annotated with the rule that checks its value."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import MISSING, Field, fields
from numbers import Integral, Real
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Self,
    TypeAlias,
    dataclass_transform,
    get_args,
)

from bayestwostep.errors import UsageError, option, some
from bayestwostep.records import VALUE_METHODS, record, value_record, with_fields

if TYPE_CHECKING:
    import pandas as pd


@dataclass_transform(frozen_default=True, kw_only_default=True)
class Options:
    """Checks and tidies its fields when it is made. A field may itself be a set of options."""

    not_offered: ClassVar[tuple[str, ...]] = ()  # in a shared set, but of no use to this command
    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    def __init_subclass__(cls) -> None:
        with_fields(cls, VALUE_METHODS, kw_only=True)

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if _holds_options(field) or value is field.default:
                continue
            is_blank = value is None or (isinstance(value, str) and not value)
            if is_blank and field.default is not MISSING:
                object.__setattr__(self, field.name, field.default)
                continue
            _, rule = get_args(field.type)
            try:
                object.__setattr__(self, field.name, rule(value))
            except ValueError as expected:
                message = f"{option(field.name)} must be {expected}, not {_shown(value)}."
                raise UsageError(message) from None
            if isinstance(rule, Output) and rule.endings:
                refuse_misnamed(field.name, getattr(self, field.name), rule.endings)
        self.check_together()

    def check_together(self) -> None:
        """Refuse values that are each valid, but cannot be combined."""

    def refuse(self, names: Iterable[str], reason: str) -> None:
        """Stop if one of these options is given. The reason follows its name."""
        specified = self.specified()
        for name in names:
            if name in specified:
                raise UsageError(f"{option(name)} {reason}.")

    @classmethod
    def flat_fields(cls) -> "Iterator[Field[Any]]":
        """The field of every option, those of nested sets included."""
        for field in fields(cls):
            nested = _holds_options(field)
            yield from nested.flat_fields() if nested else [field]

    @classmethod
    def keywords(cls) -> list[str]:
        return [field.name for field in cls.flat_fields()]

    @classmethod
    def from_keywords(cls, given: Mapping[str, Any]) -> Self:
        """Deal flat keywords, as both frontends receive them, out to the nested sets."""
        if unknown := sorted(given.keys() - cls.keywords()):
            raise TypeError(f"unknown option {unknown[0]!r}; there are {some(cls.keywords(), 99)}")
        values = {}
        for field in fields(cls):
            if nested := _holds_options(field):
                own = given.keys() & nested.keywords()
                values[field.name] = nested.from_keywords({name: given[name] for name in own})
            elif field.name in given:
                values[field.name] = given[field.name]
        return cls(**values)

    def _given_with_rules(self) -> Iterator[tuple[Any, object]]:
        for field in fields(self):
            value = getattr(self, field.name)
            if _holds_options(field):
                yield from value._given_with_rules()
            elif value is not None:
                yield value, get_args(field.type)[1]

    def paths_read(self) -> list[str]:
        sources = []
        for value, rule in self._given_with_rules():
            if rule is blocks:
                sources += [block.source for block in value]
            elif isinstance(rule, ChoicesOrFiles):
                sources += files_among(value)
            elif rule in READ_FROM_FILES:
                sources.append(value)
        return [source for source in sources if isinstance(source, str)]

    def paths_written(self) -> list[str]:
        """Of an output folder, its own path and those of the files in it."""
        paths = []
        for value, rule in self._given_with_rules():
            if isinstance(rule, Output):
                paths += [value, *(os.path.join(value, name) for name in rule.files)]
        return paths

    def specified(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {field.name: value for field, value in values if value != field.default}


def _holds_options(field: "Field[Any]") -> type[Options] | None:
    if isinstance(field.type, type) and issubclass(field.type, Options):
        return field.type
    return None


def _shown(value: object) -> str:
    if isinstance(value, tuple) and value and all(isinstance(own, str) for own in value):
        return some(value)  # a repeated option
    return repr(value) if isinstance(value, str | Real | None) else f"this {type(value).__name__}"


# A rule returns the value in its one form, or raises a ValueError that says what it takes.


@value_record
class WholeNumber:
    """Within these limits, which are allowed themselves."""

    least: int
    most: float = math.inf

    def __call__(self, value: object) -> int:
        if isinstance(value, Integral) and not isinstance(value, bool):
            number = int(value)
            if self.least <= number <= self.most:
                return number
        if self.most == math.inf:
            raise ValueError(f"a whole number, {self.least} or more")
        raise ValueError(f"a whole number from {self.least} to {self.most:,}")


@value_record
class Number:
    """Within these limits, which are allowed unless they are excluded."""

    least: float
    most: float
    excluded: tuple[float, ...] = ()

    def __call__(self, value: object) -> float:
        if isinstance(value, Real) and not isinstance(value, bool):
            number = float(value)
            if self.least <= number <= self.most and number not in self.excluded:
                return number
        lower = "above" if self.least in self.excluded else "at least"
        upper = "below" if self.most in self.excluded else "at most"
        raise ValueError(f"a number {lower} {self.least:g} and {upper} {self.most:g}")


@value_record
class OneOf:
    """In any letter case."""

    literal: object  # the Literal type that lists the choices

    def __call__(self, value: object) -> str:
        choices = get_args(self.literal)
        if isinstance(value, str) and value.lower() in choices:
            return value.lower()
        raise ValueError(f"one of {', '.join(choices)}")


@value_record
class ChoicesOrFiles:
    """A file is given as @PATH, and is guarded as an input."""

    literal: object

    def __call__(self, value: object) -> tuple[str, ...]:
        choice = OneOf(self.literal)
        try:
            return tuple(own if files_among([own]) else choice(own) for own in texts(value))
        except ValueError as expected:
            raise ValueError(f"{expected}, or @FILE") from None


def files_among(values: Iterable[str]) -> list[str]:
    """No shell expands ~ after @."""
    return [os.path.expanduser(own[1:]) for own in values if own.startswith("@") and own[1:]]


def text(value: object) -> str:
    """A name or a class. A number is spelt as a table would hold it, so that 1.0 is 1."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, str) or not isinstance(value, Iterable):
        return str(value)
    raise ValueError("one name")


def texts(value: object) -> tuple[str, ...]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        return (text(value),)
    try:
        return tuple(map(text, value))
    except ValueError:
        raise ValueError("a list of names") from None


def statements(value: object) -> tuple[str, ...]:
    """NODE=STATE for each piece of evidence."""
    if isinstance(value, Mapping):
        return tuple(f"{text(name)}={text(state)}" for name, state in value.items())
    stated = texts(value)
    if not all("=" in statement for statement in stated):
        raise ValueError("written as NODE=STATE")
    return stated


def switch(value: object) -> bool:
    if isinstance(value, Iterable) or value not in (True, False):
        raise ValueError("True or False")
    return bool(value)


def path(value: object) -> str:
    if isinstance(value, str | os.PathLike) and value:
        return os.fsdecode(value)
    raise ValueError("a path")


@value_record
class Output:
    """A path that is written, and so is guarded."""

    endings: tuple[str, ...] = ()  # of the names of the formats that can be written there
    files: tuple[str, ...] = ()  # that are written in it, if it is a folder

    def __call__(self, value: object) -> str:
        if self.files and os.path.isfile(path(value)):
            raise ValueError("a folder")
        return path(value)


TABLE_ENDINGS = (".tsv", ".tsv.gz", ".csv", ".csv.gz", ".parquet")
# Names that promise a format. Any other, such as .txt or none, takes the option's own.
_FORMAT_ENDING = re.compile(
    r"\.(tsv|csv|json|parquet|xls[xmb]?|ods|html?|pdf|svg|png|jpe?g|docx?|graphml|bif|rds|rdata"
    r"|feather|arrow|h5|h5ad|arff|gct|zip|bz2|xz|zst)(\.gz)?$",
    re.I,
)


def refuse_misnamed(name: str, output: str, endings: tuple[str, ...]) -> None:
    if _FORMAT_ENDING.search(output) and not output.lower().endswith(endings):
        raise UsageError(
            f"{option(name, output)}: that format is not written. End the name in "
            f"{' or '.join(endings)}."
        )


@record
class InMemory:
    """A DataFrame in place of a file."""

    frame: "pd.DataFrame"


TableSource: TypeAlias = str | InMemory


def table_source(value: object) -> TableSource:
    if isinstance(value, InMemory):
        return value
    if isinstance(value, str | os.PathLike):
        return path(value)
    import pandas as pd

    if isinstance(value, pd.Series):
        return InMemory(value.to_frame())
    if isinstance(value, pd.DataFrame):
        return InMemory(value)
    raise ValueError("a path or a DataFrame")


_MOST_BLOCKS = 30  # they are numbered in one byte, and a file of 10x may hold eight


@value_record
class Block:
    """One of several tables of the same samples."""

    name: str
    source: TableSource

    def __str__(self) -> str:
        return f"{self.name}={self.source if isinstance(self.source, str) else '...'}"


def blocks(value: object) -> tuple[Block, ...]:
    """In order of name, so that the order in which they are given changes no result."""
    try:
        if isinstance(value, Mapping):
            found = [Block(text(name).strip(), table_source(own)) for name, own in value.items()]
        else:
            found = list(map(_block, value if isinstance(value, list | tuple) else [value]))
    except ValueError:
        raise ValueError("names, each with a path or a DataFrame") from None
    names = [block.name.casefold() for block in found]
    for block in found:
        if not block.name or ":" in block.name or "=" in block.name or not block.name.isprintable():
            raise UsageError(f"the block {str(block)!r} needs a name, with no colon or = in it.")
        if names.count(block.name.casefold()) > 1:
            raise UsageError(f"two blocks are called {block.name!r}. Give each its own name.")
    if len(found) > _MOST_BLOCKS:
        raise UsageError(f"there are {len(found)} blocks; the limit is {_MOST_BLOCKS}.")
    return tuple(sorted(found, key=lambda block: block.name))


def _block(value: object) -> Block:
    if isinstance(value, Block):
        return value
    if not isinstance(value, str | os.PathLike):
        raise ValueError
    name, _, file = os.fsdecode(value).partition("=")
    if not file:
        raise UsageError(f"a block is given as NAME=FILE, such as rna=counts.tsv, not {value!r}.")
    return Block(name.strip(), os.path.expanduser(file))  # not every shell expands ~ after =


ModelSource: TypeAlias = str | Mapping[str, Any]


def model_source(value: object) -> ModelSource:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, str | os.PathLike):
        return path(value)
    raise ValueError("a path, or a model as a dict")


READ_FROM_FILES = table_source, model_source, path

Text: TypeAlias = Annotated[str | None, text]
Texts: TypeAlias = Annotated[tuple[str, ...], texts]
Share: TypeAlias = Annotated[float | None, Number(0, 1, excluded=(0, 1))]
Duration: TypeAlias = Annotated[float | None, Number(0, 1e12, excluded=(0,))]
Switch: TypeAlias = Annotated[bool, switch]
InputFile: TypeAlias = Annotated[str | None, path]
OutputFile: TypeAlias = Annotated[str | None, Output()]  # whose user checks its name
TableFile: TypeAlias = Annotated[str | None, Output(TABLE_ENDINGS)]
Blocks: TypeAlias = Annotated[tuple[Block, ...], blocks]
TableInput: TypeAlias = Annotated[TableSource | None, table_source]
