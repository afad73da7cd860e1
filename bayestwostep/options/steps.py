"""The options of the three steps. Each has those of the steps before it; None is not given."""

from dataclasses import dataclass
from typing import Annotated, Literal

from bayestwostep.errors import UsageError, option
from bayestwostep.options.rules import Number, OneOf, Options, Switch, Text, Texts, WholeNumber

Step = Literal["discretize", "rank", "hnb-select"]
Preset = Literal["default", "paper"]
PerSample = Literal["auto", "none", "total", "rank"]
BinMethod = Literal["quantile", "width", "mdl"]
Score = Literal["conditional", "accuracy", "mi", "fisher"]
ClassifierKind = Literal["hnb", "nb"]

MOST_LEVELS = 250  # so that a bin or a category fits in a byte
MOST_CANDIDATES = 500  # the table of pairs grows with their square
NO_COLUMN = "none"  # turns off the search for a group, a batch or a stratum
AUTOMATIC = "auto"  # asks for that search


@dataclass(frozen=True, kw_only=True)
class DiscretizeOptions(Options):
    preset: Annotated[Preset | None, OneOf(Preset)] = None
    per_sample: Annotated[PerSample | None, OneOf(PerSample)] = None
    batch: Text = None
    method: Annotated[BinMethod | None, OneOf(BinMethod)] = None
    bins: Annotated[int | None, WholeNumber(2, MOST_LEVELS)] = None


@dataclass(frozen=True, kw_only=True)
class RankOptions(DiscretizeOptions):
    score: Annotated[Score | None, OneOf(Score)] = None
    top: Annotated[int | None, WholeNumber(1)] = None
    min_accuracy: Annotated[float | None, Number(0, 1)] = None
    pairs: Switch = False


@dataclass(frozen=True, kw_only=True)
class SelectOptions(RankOptions):
    size: Annotated[int | None, WholeNumber(1, MOST_CANDIDATES)] = None
    features: Texts = ()
    classifier: Annotated[ClassifierKind | None, OneOf(ClassifierKind)] = None
    group: Text = None

    def check_together(self) -> None:
        for name in ("score", "top", "min_accuracy", "pairs", "size"):
            if self.features and name in self.specified():
                raise UsageError(
                    f"{option('features')} fixes the panel, so it cannot go with {option(name)}."
                )
        if self.size is not None and self.top is not None and self.size > self.top:
            raise UsageError(
                f"{option('size', self.size)} needs {option('top', self.size)} or more, in rank."
            )


STEP_OPTIONS: dict[Step, type[DiscretizeOptions]] = {
    "discretize": DiscretizeOptions,
    "rank": RankOptions,
    "hnb-select": SelectOptions,
}


def named_columns(*values: str | None) -> tuple[str, ...]:
    """Those of these options' values that name a column."""
    return tuple(
        value for value in values if value and not means_none(value) and value != AUTOMATIC
    )


def means_none(column: str | None) -> bool:
    return column is not None and column.casefold() == NO_COLUMN
