"""The options of the three steps. Each has those of the steps before it; None is not given."""

from typing import Annotated, Literal

from bayestwostep.errors import UsageError, option
from bayestwostep.options import shared
from bayestwostep.options.declarations import comma_list, on_off, single
from bayestwostep.options.rules import (
    Number,
    OneOf,
    Options,
    Share,
    Switch,
    Text,
    Texts,
    WholeNumber,
)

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


class DiscretizeOptions(Options):
    """How values are normalised, and cut into bins."""

    preset: Annotated[Preset | None, OneOf(Preset)] = single(
        "",
        "`paper` runs the two-step procedure as it was published, in place of this program's own "
        "defaults.",
    )
    per_sample: Annotated[PerSample | None, OneOf(PerSample)] = shared.per_sample()
    housekeeping: Texts = comma_list(
        "A,B|@FILE",
        "Normalise each sample to these housekeeping (reference) genes only, as a qPCR assay "
        "would. `auto` picks five stable ones.",
        more="Prediction then needs only these genes and the markers.",
    )
    batch: Texts = shared.batch()
    rescale: Switch = on_off(
        "Replace each value by its quantile within its own batch, to combine cohorts or "
        "platforms. This assumes a similar mix of patients in every batch.",
        more="Each batch needs ten samples. Without a batch column, the table is one cohort.",
    )
    method: Annotated[BinMethod | None, OneOf(BinMethod)] = single(
        "",
        "How values are cut into bins: equally full bins (`quantile`), equally wide bins "
        "(`width`), or Fayyad-Irani cuts, which use the class labels (`mdl`).",
        unset="quantile",
    )
    bins: Annotated[int | None, WholeNumber(2, MOST_LEVELS)] = single(
        "N",
        "The largest number of bins for each feature.",
        unset="15, or 10 with {method=width}",
        more="With more than 15 classes, the default is one bin for each class, up to 30.",
    )

    def check_together(self) -> None:
        refuse_mixed_batches(self.batch)
        if self.housekeeping and self.per_sample in ("total", "rank"):
            raise UsageError(
                f"{option('housekeeping')} and {option('per_sample', self.per_sample)} are two "
                "ways to normalise. Choose one."
            )


class RankOptions(DiscretizeOptions):
    """How features are ranked, and which are forced in."""

    score: Annotated[Score | None, OneOf(Score)] = single(
        "",
        "How features are ranked. `conditional` scores what a feature adds to those before it. "
        "The others score each feature alone, by Naive Bayes training accuracy (`accuracy`), "
        "mutual information (`mi`) or Fisher's ratio (`fisher`).",
        unset="conditional",
        more="`accuracy` and `mi` use at most ten quantile bins. `fisher` is the variance between "
        "classes over the variance within them, of the unbinned values.",
    )
    top: Annotated[int | None, WholeNumber(1)] = single(
        "M",
        "The number of top-ranked features to keep as candidates.",
        unset="40",
        more="The default rises to the size of the panel, if a larger one is asked for.",
    )
    min_accuracy: Annotated[float | None, Number(0, 1)] = single(
        "A",
        "Keep the features whose training accuracy on their own is at least this, from 0 to 1.",
        more="All that pass are kept, unless {top} is given. Within a fold, the best feature "
        "stands in if none passes.",
    )
    pairs: Switch = on_off(
        "Also search for interactions: features that predict only in pairs, as in epistasis."
    )
    covariates: Texts = comma_list(
        "A,B|@FILE",
        "Clinical covariates, such as age and sex, that are always in the model. Markers are "
        "chosen for what they add to these columns.",
        more="They do not count towards the size of the panel, and are neither normalised nor "
        "rescaled.",
    )
    include: Texts = comma_list(
        "A,B|@FILE", "Features that are always in the panel.", more="They count towards its size."
    )


class SelectOptions(RankOptions):
    """How the panel is chosen and fitted."""

    size: Annotated[int | None, WholeNumber(1, MOST_CANDIDATES)] = single(
        "K", "The number of markers in the panel.", unset="chosen by inner cross-validation"
    )
    features: Texts = comma_list(
        "A,B|@FILE", "Use exactly these features as the panel, with no ranking or selection."
    )
    classifier: Annotated[ClassifierKind | None, OneOf(ClassifierKind)] = single(
        "",
        "`hnb` (Hidden Naive Bayes) also models dependence between markers, where inner "
        "cross-validation shows a gain. `nb` never does.",
        unset="hnb",
        more="With {preset=paper}, `hnb` always models it.",
    )
    group: Text = shared.group()
    specificity: Share = single(
        "S",
        "Set the decision threshold to reach this specificity, such as 0.95. It needs two classes.",
        more="The threshold is taken from inner held-out scores. Probabilities do not change.",
    )
    sensitivity: Share = single(
        "S",
        "Set the decision threshold to reach this sensitivity, such as 0.9. It needs two classes.",
        more="The threshold is taken from inner held-out scores. Probabilities do not change.",
    )
    positive: Text = shared.positive()

    def refuse_those_for_classes(self, regression_by: str) -> None:
        reason = f"is for classes, so it cannot go with {option(regression_by)}"
        self.refuse(("min_accuracy", "pairs", "specificity", "sensitivity", "positive"), reason)
        for name, value, for_classes in (
            ("preset", self.preset, ["paper"]),
            ("method", self.method, ["mdl"]),
            ("score", self.score, ["accuracy", "mi", "fisher"]),
        ):
            if value in for_classes:
                raise UsageError(f"{option(name, value)} {reason}.")

    def check_together(self) -> None:
        super().check_together()
        if self.features:
            self.refuse(
                ("score", "top", "min_accuracy", "pairs", "size", "include"),
                f"cannot go with {option('features')}, which fixes the panel",
            )
        if self.specificity:
            self.refuse(["sensitivity"], f"and {option('specificity')} cannot both be fixed")
        if self.preset == "paper":
            self.refuse(
                ("specificity", "sensitivity"),
                "needs the ranking to be repeated in each inner fold, which "
                f"{option('preset', 'paper')} does not do",
            )
        if len(set(self.include)) > (self.size or self.top or MOST_CANDIDATES):
            limit = option("size" if self.size else "top")
            raise UsageError(f"{option('include')} names more markers than {limit} allows.")
        if self.size is not None and self.top is not None and self.size > self.top:
            raise UsageError(
                f"{option('size')} is {self.size}, so rank needs a {option('top')} of that or more."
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


def refuse_mixed_batches(batch: tuple[str, ...]) -> None:
    if len(set(batch)) > 1 and (words := sorted(set(batch) - set(named_columns(*batch)))):
        raise UsageError(f"{words[0]!r} cannot go with another {option('batch')}.")


def means_none(column: str | None) -> bool:
    return column is not None and column.casefold() == NO_COLUMN
