"""How a table is read, and where results go."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from bayestwostep.errors import Advice, UsageError, listed, option
from bayestwostep.options.declarations import comma_list, on_off, repeated, single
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
from bayestwostep.options.samples import Change, Condition, conditions, two_visits
from bayestwostep.options.steps import named_columns

Layout = Literal["samples", "features"]  # what the rows are
Unlisted = Literal["zero", "omit"]  # the samples of a sheet that a list does not mention
OutputFormat = Literal["tsv", "parquet"]

DEFAULT_LABEL = "class"
STANDARD_STREAM = "-"
OUTCOME_OPTIONS = ("outcome", "time", "event", "event_is", "start")  # other than classes


def _encoding(value: object) -> str:
    try:
        b"text".decode(str(value), "ignore")
    except LookupError:
        raise ValueError("the name of an encoding, such as shift_jis") from None
    return str(value)


class ReadOptions(Options):
    """How a table and its sample sheet are read, and which column is the outcome."""

    block: Blocks = repeated(
        "NAME=FILE",
        "One of several tables of the same samples, such as RNA and protein in a multi-omics "
        "study. The main table may then be left out.",
        more="Its features are called `NAME:feature`. A new cohort's blocks need the names that "
        "they had in training.",
        in_python="A dict of names and tables works too.",
    )
    samples: TableInput = single(
        "FILE", "The sample sheet: a table of sample IDs with their classes and other annotations."
    )
    label: Text = single(
        "COLUMN",
        "The column that holds each sample's class, in the table or in the sample sheet.",
        unset="class",
    )
    outcome: Text = single(
        "COLUMN",
        "Predict the continuous outcome in this column (regression), in place of a class.",
        more="An ordered grade can be given as numbers. Ten or more samples must differ from the "
        "commonest value.",
    )
    time: Texts = repeated(
        "COLUMN",
        "Predict survival, with the follow-up times in this column. It needs {event}.",
        more="Times are numbers from 0 in any unit, or dates with {start}. With several columns, "
        "each sample takes the first that it has, so give the time of the event first.",
    )
    event: Text = single(
        "COLUMN",
        "The column that says whether follow-up ended in the event or was censored.",
        more="It may hold 1 or 0, true or false, yes or no, dead or alive, event or censored, or "
        "codes like `1:DECEASED`. There must be at least ten events.",
    )
    event_is: Texts = repeated(
        "VALUE",
        "The value in the {event} column that means an event. Every other value is censored.",
        more="Give several for a composite endpoint.",
        takes_numbers=True,
    )
    start: Text = single(
        "COLUMN",
        "The column of dates from which follow-up is counted, such as the date of diagnosis.",
        more="Times are then in days. It may also hold numbers, such as the age at entry. It is "
        "only subtracted: delayed entry is not modelled.",
    )
    where: Annotated[tuple[Condition, ...], conditions] = repeated(
        "COLUMN=A,B",
        "Keep only the samples that have one of these values in this column. `COLUMN!=A,B` keeps "
        "the others.",
        more="With several conditions, a sample must meet all of them.",
        in_python='A dict works too, such as `{"stage": ["II", "III"]}`.',
    )
    change: Annotated[Change | None, two_visits] = single(
        "COLUMN=FROM,TO",
        "Analyse each patient's change between two visits, as in a before-and-after study: "
        "`visit=pre,post`.",
        more="Each patient becomes one row. Read counts become log2 ratios, and other numbers "
        "become differences.",
    )
    layout: Annotated[Layout | None, OneOf(Layout)] = single(
        "", "Whether the rows of the table are samples or features.", unset="found from the data"
    )
    classes: Texts = comma_list(
        "A,B", "Keep only the samples of these classes.", takes_numbers=True
    )
    one_vs_rest: Text = single(
        "CLASS",
        "Compare this class with all the others, which are merged into a class called `rest`.",
        takes_numbers=True,
    )
    ignore: Texts = repeated("NAME", "Leave out this column or feature.")
    categorical: Texts = repeated(
        "NAME",
        "Treat this feature or covariate as categorical, even if it holds numbers.",
        more="This also keeps a feature that would otherwise be set aside.",
    )
    numeric: Texts = repeated(
        "NAME",
        "Treat this feature or covariate as continuous.",
        more="This also keeps a feature that would otherwise be set aside.",
    )
    missing: Texts = repeated(
        "TEXT",
        "Read cells with this text, such as `n.d.` or `-9`, as missing values.",
        takes_numbers=True,
    )
    not_missing: Texts = repeated(
        "TEXT",
        "Read cells with this text, such as `NA`, as real values and not as missing ones.",
        takes_numbers=True,
    )
    id: Text = single(
        "COLUMN",
        "The column that names the rows of the table, or that holds the sample IDs in the sample "
        "sheet.",
        unset="found from the data",
    )
    header_row: Annotated[int | None, WholeNumber(1)] = single(
        "N",
        "The number of the line that holds the column headings, counted from 1.",
        unset="found from the data",
    )
    last_row: Annotated[int | None, WholeNumber(1)] = single(
        "N",
        "The number of the last line of the table, if something else follows it.",
        unset="found from the data",
    )
    sample_columns: Text = single(
        "PATTERN",
        "Read only the columns that match this pattern as samples, such as `* Intensity` in a "
        "proteomics export.",
    )
    sample_files: Text = single(
        "PATTERN",
        "If the input is a folder with one file per sample, read the files that match this "
        "pattern, such as `*.bracken`.",
        unset="the largest set of similar files",
    )
    value_column: Text = single(
        "COLUMN",
        "If the input is a folder with one file per sample, the name or number of the column to "
        "read in each file, such as `TPM`.",
        unset="the column of read counts",
        takes_numbers=True,
    )
    long: Texts = comma_list(
        "SAMPLE,FEATURE[,VALUE]",
        "Pivot a table in long format, by its columns of samples, features and values. With only "
        "the first two, as in a list of mutations, a value is 1 if it is listed and 0 if not.",
        more="Repeated values are averaged.",
    )
    unlisted: Annotated[Unlisted | None, OneOf(Unlisted)] = single(
        "",
        "What to do with samples of the sample sheet that a list of mutations never mentions: set "
        "all their values to 0, or leave them out.",
        unset="chosen from the data",
    )
    encoding: Annotated[str | None, _encoding] = single(
        "NAME",
        "The text encoding of the files, such as `shift_jis`. UTF-8, UTF-16 and Windows-1252 are "
        "recognised without it.",
    )
    worksheet: Text = single(
        "NAME", "The worksheet to read, if the table is an Excel workbook.", unset="the largest"
    )
    samples_worksheet: Text = single(
        "NAME",
        "The worksheet to read, if the sample sheet is an Excel workbook.",
        unset="the first that has the class column",
    )
    layer: Text = single(
        "NAME", "The layer to read from an AnnData (.h5ad) file, or `raw`.", unset="X"
    )

    def check_together(self) -> None:
        if self.long and not 2 <= len(set(self.long)) == len(self.long) <= 3:
            raise UsageError(
                f"{option('long')} takes three columns: the sample, feature and value. For a list "
                "of mutations, it takes the first two."
            )
        if len(self.long) != 2:
            self.refuse(["unlisted"], f"needs {option('long')} with two columns")
        if self.header_row and self.last_row and self.last_row <= self.header_row:
            raise UsageError(f"{option('last_row')} must come after {option('header_row')}.")
        if bool(self.time) != bool(self.event):
            raise UsageError(f"survival needs both {option('time')} and {option('event')}.")
        if len(set(map(str.casefold, self.follow_up_columns))) < len(self.follow_up_columns):
            names = ["time", "event", *(["start"] if self.start else [])]
            number = "two" if len(self.follow_up_columns) == 2 else "different"
            raise UsageError(f"{' and '.join(map(option, names))} must be {number} columns.")
        for name in ("outcome", "time"):
            if getattr(self, name):
                others = {"label", "outcome", "time", "classes", "one_vs_rest"} - {name}
                self.refuse(sorted(others), f"cannot go with {option(name)}")

    def specified(self) -> dict[str, Any]:
        """As they are typed, which is how recipes and reports hold them."""
        typed = {
            "block": tuple(map(str, self.block)),
            "where": tuple(map(str, self.where)),
            "time": self.time[0] if len(self.time) == 1 else self.time,
            "change": self.change and self.change.to_json(),
        }
        return {name: typed.get(name, value) for name, value in super().specified().items()}

    def following(self, advice: Advice) -> "ReadOptions":
        """As if these options were typed after the others: one that repeats gains the values."""
        changes: dict[str, Any] = dict(advice)
        for name, value in advice.items():
            if isinstance(own := getattr(self, name), tuple) and name not in ("long", "classes"):
                changes[name] = tuple(dict.fromkeys((*own, *listed(value))))
        return replace(self, **changes)

    def paired_by(self, group: str | None, per_sample: str | None = None) -> "ReadOptions":
        """With what the options of a study say of a change."""
        if self.change is None:
            return self
        if per_sample in ("total", "rank"):
            raise UsageError(
                f"{option('per_sample', per_sample)} cannot go with {option('change')}, which "
                "normalises counts itself. Leave it out."
            )
        patient = next(iter(named_columns(group)), self.change.patient)
        counts = () if per_sample == "none" else self.change.counts
        return replace(self, change=replace(self.change, patient=patient, counts=counts))

    def like_training(self, trained: "ReadOptions") -> "ReadOptions":
        """A cohort is recorded as the training samples were, unless the user says otherwise."""
        read = self
        if trained.time and self.named_label is None:
            read = replace(read, time=trained.time, event=trained.event)
        if trained.event and read.event and read.event.casefold() == trained.event.casefold():
            read = replace(read, event_is=read.event_is or trained.event_is)
        if trained.start and read.time == trained.time:
            read = replace(read, start=read.start or trained.start)
        return read.paired_like(trained)

    def paired_like(self, trained: "ReadOptions") -> "ReadOptions":
        if trained.change is None:
            return self
        own = self.change or trained.change
        return replace(self, change=replace(trained.change, column=own.column, visits=own.visits))

    @property
    def follow_up_columns(self) -> list[str]:
        return list(filter(None, (*self.time, self.event, self.start)))

    @property
    def regression_by(self) -> str | None:
        """The option that names an outcome other than classes, if one is given."""
        return "outcome" if self.outcome else "time" if self.time else None

    @property
    def named_label(self) -> str | None:
        """The column of the outcome; for survival, that of the times."""
        return self.label or self.outcome or next(iter(self.time), None)

    @property
    def label_column(self) -> str:
        return self.named_label or DEFAULT_LABEL

    @property
    def picks_classes(self) -> bool:
        return bool(self.classes) or self.one_vs_rest is not None


class InputOptions(Options):
    """A table, and how it is read."""

    input: TableInput = single(
        "INPUT",
        "The table of samples and features. It may be left out if {block} gives the tables.",
        in_python="The rows of a DataFrame are samples, and its index holds their IDs.",
    )
    source: InputFile = single(
        "FILE",
        "The original table, if the input was written by discretize, rank or hnb-select and the "
        "original has moved since.",
    )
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


class OutputOptions(Options):
    """Where the main result goes."""

    output: Annotated[str | None, Output()] = single(
        "FILE",
        "Write the result to this file, in the format that its name ends in: .tsv, .csv, either "
        "with .gz, or .parquet.",
        more="A name such as `result.txt` gets TSV, and one that promises another format is "
        "refused. A binned table cannot be written as CSV.",
    )
    to: Annotated[OutputFormat | None, OneOf(OutputFormat)] = single(
        "", "The format of the result, whatever the name of the file."
    )

    def check_together(self) -> None:
        if self.output and not self.to:
            refuse_misnamed("output", self.output, self.endings)

    @property
    def endings(self) -> tuple[str, ...]:
        return TABLE_ENDINGS


class BinnedOutputOptions(OutputOptions):
    """Where a binned table goes."""

    plain: Switch = on_off(
        "Write a plain table for other programs, without the recipe (the record of the original "
        "file and of the steps so far) that later commands need."
    )

    @property
    def endings(self) -> tuple[str, ...]:
        return tuple(ending for ending in TABLE_ENDINGS if "csv" not in ending)
