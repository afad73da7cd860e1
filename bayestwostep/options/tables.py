"""How a table is read, and where results go."""

from dataclasses import dataclass
from typing import Annotated, Literal

from bayestwostep.options.rules import (
    File,
    OneOf,
    Options,
    Switch,
    TableInput,
    TableSource,
    Text,
    Texts,
    table_source,
)

Layout = Literal["samples", "features"]  # what the rows are
OutputFormat = Literal["tsv", "parquet"]

DEFAULT_LABEL = "class"
STANDARD_STREAM = "-"


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Options):
    samples: TableInput = None
    label: Text = None
    layout: Annotated[Layout | None, OneOf(Layout)] = None
    classes: Texts = ()
    one_vs_rest: Text = None
    ignore: Texts = ()
    categorical: Texts = ()
    numeric: Texts = ()
    missing: Texts = ()
    worksheet: Text = None
    samples_worksheet: Text = None

    @property
    def label_column(self) -> str:
        return self.label or DEFAULT_LABEL

    @property
    def picks_classes(self) -> bool:
        return bool(self.classes) or self.one_vs_rest is not None


@dataclass(frozen=True, kw_only=True)
class InputOptions(Options):
    input: Annotated[TableSource, table_source]
    source: File = None  # the original of a binned input, if it has moved
    read: ReadOptions


@dataclass(frozen=True, kw_only=True)
class OutputOptions(Options):
    output: File = None
    to: Annotated[OutputFormat | None, OneOf(OutputFormat)] = None


@dataclass(frozen=True, kw_only=True)
class BinnedOutputOptions(OutputOptions):
    plain: Switch = False
