"""The options of running, of evaluating, of learning a network and of applying a panel."""

from typing import Annotated, Literal

from bayestwostep.errors import UsageError, option
from bayestwostep.options import shared
from bayestwostep.options.declarations import on_off, repeated, single
from bayestwostep.options.rules import (
    ChoicesOrFiles,
    Duration,
    InputFile,
    Number,
    OneOf,
    Options,
    OutputFile,
    Share,
    Switch,
    TableFile,
    Text,
    Texts,
    WholeNumber,
)
from bayestwostep.options.steps import MOST_LEVELS, PerSample, refuse_mixed_batches

_MOST_THREADS = 1024  # more than any node has, so a larger number is a slip
Baseline = Literal["majority", "nb", "svm-rfe", "lasso", "blocks"]
# Either would run for days, so a larger number is a slip.
_MOST_REPEATS = 1000
_MOST_PERMUTATIONS = 10_000_000
Search = Literal["order", "mi-mdl", "exact"]
PenaltyName = Literal["sparse", "bic"]
ScaleName = Literal["auto", "values", "ranks"]
Links = Literal["auto", "straight", "curved"]
# Either would run for days on a large table, so a larger number is a slip.
_MOST_EFFORT = 1000
_MOST_REPLICATES = 100_000


class RunOptions(Options):
    """The seed and the cores."""

    seed: Annotated[int | None, WholeNumber(0)] = shared.seed()
    threads: Annotated[int | None, WholeNumber(0, _MOST_THREADS)] = single(
        "N",
        "The number of CPU cores to use. 0 means all that the job is allowed. Results do not "
        "depend on it.",
        unset="1, or the Slurm allocation",
    )


class ClusterOptions(RunOptions):
    """Of a command whose tasks are worth spreading or resuming."""

    scheduler: InputFile = single(
        "ADDRESS|FILE",
        "Run folds, permutations and other independent tasks on a Dask cluster, given by the "
        "scheduler's address or scheduler file.",
    )
    checkpoint: OutputFile = single(
        "FILE",
        "Save finished tasks in this file. If the run is interrupted, the same command resumes "
        "from it.",
    )


class Plan(Options):
    """How samples are split for an evaluation, and what is measured."""

    folds: Annotated[int | None, WholeNumber(2)] = single(
        "K",
        "The number of folds of stratified cross-validation.",
        unset="5",
        more="A class needs as many samples as there are folds, up to five.",
    )
    repeats: Annotated[int | None, WholeNumber(1, _MOST_REPEATS)] = single(
        "R",
        "How many times the cross-validation is repeated, with new folds.",
        unset="3, or 1 with {holdout}",
    )
    fold_by: Texts = repeated(
        "COLUMN",
        "Hold out each value of this column in turn, as in leave-one-cohort-out validation.",
        more="Each further column is another split.",
    )
    holdout: Share = single(
        "SHARE", "Test on this share of the samples, such as 0.3, in place of cross-validation."
    )
    positive: Text = shared.positive()
    prevalence: Share = shared.prevalence()
    horizon: Duration = shared.horizon()
    baseline: Annotated[tuple[str, ...], ChoicesOrFiles(Baseline)] = repeated(
        "NAME|@FILE",
        "Compare with another method on the same folds: `majority`, `nb`, `svm-rfe`, `lasso`, "
        "`blocks` (each omics block alone), or a published signature whose genes are listed in "
        "`@FILE`.",
        more="`majority` calls the commonest class, and `nb` is the same procedure with "
        "{classifier=nb}. With three blocks or more, `blocks` also leaves each out in turn. "
        "A signature is refitted in every fold. `svm-rfe` and `lasso` need the `baselines` "
        "extra.",
    )
    permutations: Annotated[int, WholeNumber(0, _MOST_PERMUTATIONS)] = single(
        "N",
        "Run a permutation test, which repeats the whole procedure on this many shuffles of the "
        "outcome.",
        default=0,
    )
    permute_within: Text = single(
        "COLUMN",
        "Shuffle the outcome only among samples that share a value of this column. `none` "
        "shuffles across all samples.",
        unset="the batch",
    )

    def check_together(self) -> None:
        if self.folds:
            self.refuse_splits("folds", ("fold_by", "holdout"))
        if self.fold_by:
            self.refuse_splits("fold_by", ("holdout", "repeats"))

    def refuse_splits(self, way: str, others: tuple[str, ...]) -> None:
        """Stop if one of these other ways to split is given."""
        self.refuse(others, f"and {option(way)} cannot go together: choose one way to split")


class SearchOptions(Options):
    """How a network is scored and searched for."""

    search: Annotated[Search, OneOf(Search)] = single(
        "",
        "The search algorithm. `order` searches over orderings of the variables, `exact` finds "
        "the best network of up to 20 variables, and `mi-mdl` is the published greedy heuristic.",
        default="order",
    )
    penalty: Annotated[PenaltyName | None, OneOf(PenaltyName)] = single(
        "",
        "The penalty for complexity in the network's score. `bic` charges for each parameter. "
        "`sparse` also charges for each arc, which keeps false arcs out of wide tables.",
        unset="sparse, or bic with {search=mi-mdl}",
    )
    effort: Annotated[float | None, Number(0, _MOST_EFFORT)] = single(
        "N",
        "Search about this many times as long, for a better-scoring network. 0 is a single "
        "descent.",
        unset="1",
    )
    max_parents: Annotated[int | None, WholeNumber(0)] = single(
        "N", "The largest number of parents that a node may have.", unset="no limit"
    )
    bootstrap: Annotated[int, WholeNumber(0, _MOST_REPLICATES)] = single(
        "N",
        "Learn this many networks from bootstrap resamples, and return their consensus with the "
        "strength of each arc.",
        default=0,
    )
    threshold: Annotated[float | None, Number(0, 1, excluded=(0,))] = single(
        "S",
        "The share of bootstrap networks that must have an edge for it to be in the consensus.",
        unset="0.5",
    )
    bins: Annotated[int | None, WholeNumber(2, MOST_LEVELS)] = single(
        "N",
        "Cut continuous variables into this many bins, and learn a discrete network in place of "
        "regressions.",
    )
    scale: Annotated[ScaleName, OneOf(ScaleName)] = single(
        "",
        "Whether continuous variables are modelled by their standardised values or by the normal "
        "scores of their ranks. `auto` chooses from the data.",
        default="auto",
        more="Ranks suit intensities that were not logged, many zeros, and outliers.",
    )
    links: Annotated[Links, OneOf(Links)] = single(
        "",
        "Whether a link between continuous variables is linear (`straight`) or may be non-linear "
        "(`curved`). `auto` tests for curves, and keeps the better network.",
        default="auto",
    )

    @property
    def is_sparse(self) -> bool:
        """The published search keeps the BIC."""
        return self.penalty == "sparse" if self.penalty else self.search != "mi-mdl"

    def check_together(self) -> None:
        if self.effort is not None and self.search != "order":
            raise UsageError(
                f"{option('effort')} is for the default search, not for {self.search}."
            )
        if self.threshold is not None and not self.bootstrap:
            raise UsageError(f"{option('threshold')} needs {option('bootstrap')}.")
        if self.bins or self.search == "mi-mdl":
            binning = option("bins") if self.bins else option("search", self.search)
            self.refuse(
                ("scale", "links"),
                f"is for continuous variables, but {binning} cuts them into bins",
            )
        if self.links == "curved" and self.search != "order":
            raise UsageError(
                f"{option('links', 'curved')} is for the default search, not for {self.search}."
            )


class DesignOptions(Options):
    """What ties the samples of a network's table together."""

    per_sample: Annotated[PerSample | None, OneOf(PerSample)] = shared.per_sample()
    batch: Texts = repeated(
        "COLUMN",
        "The column of batches, whose effects are regressed out before the search. `none` turns "
        "this off.",
        unset="columns with names like batch, plate or site",
    )
    group: Text = single(
        "COLUMN",
        "The column that identifies repeated samples of one patient, which are modelled as a "
        "random effect. `none` treats the samples as independent.",
        unset="found from the data",
    )
    lag_by: Text = single(
        "COLUMN",
        "Learn a dynamic Bayesian network from a time course, along this column of times. `none` "
        "says that the rows are independent.",
        more="The value of `X` at the previous time point becomes the node `X@-1`.",
    )

    def check_together(self) -> None:
        refuse_mixed_batches(self.batch)


class PanelUse(Options):
    """How a saved panel is applied."""

    call_all: Switch = on_off(
        "Also predict the samples that fail quality control, which otherwise get no call.",
        more="The column `quality` still names the fault.",
    )
    rescale: Switch = on_off(
        "Match the quantiles of each marker in the new cohort to those in training, for data from "
        "another platform. This assumes a similar mix of patients.",
        more="A model that was trained with {rescale} always does this.",
    )
    batch: Texts = repeated(
        "COLUMN",
        "The column of cohorts that {rescale} treats separately. `none` treats the table as one "
        "cohort.",
    )
    prevalence: Share = shared.prevalence()
    positive: Text = shared.positive()
    horizon: Duration = shared.horizon()
    explain: TableFile = single(
        "FILE",
        "Write the points that each marker contributes to each sample's score.",
        more="The columns are `sample marker value class points`.",
    )

    def check_together(self) -> None:
        refuse_mixed_batches(self.batch)
        if self.prevalence is None:
            self.refuse(["positive"], f"needs {option('prevalence')}")
