"""How a table is read, and where results go."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from bayestwostep.errors import UsageError, option
from bayestwostep.options.rules import (
    TABLE_ENDINGS,
    Blocks,
    InMemory,
    InputFile,
    OneOf,
    Options,
    Output,
    Switch,
    TableInput,
    Text,
    Texts,
    WholeNumber,
    refuse_misnamed,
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
    block: Blocks = ()
    samples: TableInput = None
    label: Text = None
    outcome: Text = None
    time: Text = None
    event: Text = None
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
    layer: Text = None

    def check_together(self) -> None:
        if self.long and len(set(self.long)) != 3:
            raise UsageError(
                f"{option('long')} takes three columns: the sample, feature and value."
            )
        if (self.time is None) != (self.event is None):
            raise UsageError(f"survival needs both {option('time')} and {option('event')}.")
        if self.time and self.time.casefold() == (self.event or "").casefold():
            raise UsageError(f"{option('time')} and {option('event')} must be two columns.")
        for name in ("outcome", "time"):
            if getattr(self, name):
                others = {"label", "outcome", "time", "classes", "one_vs_rest"} - {name}
                self.refuse(sorted(others), f"cannot go with {option(name)}")

    def specified(self) -> dict[str, Any]:
        """With blocks as they are typed, which is how recipes and reports hold them."""
        return super().specified() | ({"block": tuple(map(str, self.block))} if self.block else {})

    @property
    def regression_by(self) -> str | None:
        """The option that names an outcome other than classes, if one is given."""
        return "outcome" if self.outcome else "time" if self.time else None

    @property
    def named_label(self) -> str | None:
        """The column of the outcome; for survival, that of the times."""
        return self.label or self.outcome or self.time

    @property
    def label_column(self) -> str:
        return self.named_label or DEFAULT_LABEL

    @property
    def picks_classes(self) -> bool:
        return bool(self.classes) or self.one_vs_rest is not None


@dataclass(frozen=True, kw_only=True)
class InputOptions(Options):
    input: TableInput = None  # which blocks may replace
    source: InputFile = None  # the original of a binned input, if it has moved
    read: ReadOptions

    def check_together(self) -> None:
        if self.input is None and not self.read.block:
            raise UsageError(f"give a table, or several with {option('block')}.")
        if self.input == self.read.samples == STANDARD_STREAM:
            raise UsageError("the table and its sheet cannot both come from standard input.")
        if self.paths_read().count(STANDARD_STREAM) > 1:
            raise UsageError("only one file can come from standard input.")

    @property
    def has_frames(self) -> bool:
        sources = self.input, self.read.samples, *(block.source for block in self.read.block)
        return any(isinstance(source, InMemory) for source in sources)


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
