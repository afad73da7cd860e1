"""How a table is read, and where results go."""

from dataclasses import dataclass
from typing import Annotated, Literal

from bayestwostep.errors import UsageError, option
from bayestwostep.options.rules import (
    TABLE_ENDINGS,
    InputFile,
    OneOf,
    Options,
    Output,
    Switch,
    TableInput,
    TableSource,
    Text,
    Texts,
    WholeNumber,
    refuse_misnamed,
    table_source,
)

Layout = Literal["samples", "features"]  # what the rows are
OutputFormat = Literal["tsv", "parquet"]

DEFAULT_LABEL = "class"
STANDARD_STREAM = "-"


def _encoding(value: object) -> str:
    try:
        b"text".decode(str(value), "ignore")
    except LookupError:
        raise ValueError("the name of an encoding, such as shift_jis") from None
    return str(value)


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
    not_missing: Texts = ()
    id: Text = None
    header_row: Annotated[int | None, WholeNumber(1)] = None
    sample_columns: Text = None
    long: Texts = ()
    encoding: Annotated[str | None, _encoding] = None
    worksheet: Text = None
    samples_worksheet: Text = None

    def check_together(self) -> None:
        if self.long and len(set(self.long)) != 3:
            raise UsageError(
                f"{option('long')} takes three columns: the sample, feature and value."
            )

    @property
    def label_column(self) -> str:
        return self.label or DEFAULT_LABEL

    @property
    def picks_classes(self) -> bool:
        return bool(self.classes) or self.one_vs_rest is not None


@dataclass(frozen=True, kw_only=True)
class InputOptions(Options):
    input: Annotated[TableSource, table_source]
    source: InputFile = None  # the original of a binned input, if it has moved
    read: ReadOptions


@dataclass(frozen=True, kw_only=True)
class OutputOptions(Options):
    output: Annotated[str | None, Output()] = None
    to: Annotated[OutputFormat | None, OneOf(OutputFormat)] = None

    def check_together(self) -> None:
        if self.output and not self.to:
            refuse_misnamed("output", self.output, self.endings)

    @property
    def endings(self) -> tuple[str, ...]:
        return TABLE_ENDINGS


@dataclass(frozen=True, kw_only=True)
class BinnedOutputOptions(OutputOptions):
    plain: Switch = False

    @property
    def endings(self) -> tuple[str, ...]:
        return tuple(ending for ending in TABLE_ENDINGS if "csv" not in ending)
