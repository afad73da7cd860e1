"""All the options of each command for panels. A docstring here is that command's help."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from bayestwostep.errors import UsageError, option
from bayestwostep.options import shared
from bayestwostep.options.commands import (
    ClusterOptions,
    PanelUse,
    Plan,
    RunOptions,
)
from bayestwostep.options.declarations import on_off, repeated, required, single
from bayestwostep.options.rules import (
    Blocks,
    ModelSource,
    Options,
    Output,
    OutputFile,
    Switch,
    TableFile,
    TableInput,
    Text,
    Texts,
    WholeNumber,
    model_source,
)
from bayestwostep.options.steps import DiscretizeOptions, RankOptions, SelectOptions
from bayestwostep.options.tables import (
    OUTCOME_OPTIONS,
    BinnedOutputOptions,
    InputOptions,
    OutputOptions,
    ReadOptions,
)

_FOR_A_SAVED_MODEL = {"group", "batch", "rescale", "positive"}
_MOST_MARKERS = 200  # the work of a draw grows with their square
_MOST_DRAWS = 100_000_000  # a hundred times the paper's
_ONLY_FOR_FITTING = ("classes", "one_vs_rest", "categorical", "numeric", "source", *OUTCOME_OPTIONS)
_FIGURES = (
    "marker_values",  # not "markers", which is what most people call the table of hnb-select
    "correlations",
    "roc",
    "size",
    "learning",
    "confusion",
    "calibration",
    "decision",
    "cohorts",
    "survival",
    "survival_calibration",
    "observed",
    "permutations",
)
_FIGURE_FILES = tuple(f"{name}.{kind}" for name in _FIGURES for kind in ("tsv", "svg", "pdf"))


class StudyRequest(Options):
    """Of a command that reads a table and runs the steps of a panel on it."""

    given: InputOptions
    steps: DiscretizeOptions
    out: OutputOptions
    running: RunOptions
    group: Text = shared.patients()

    @property
    def step_options(self) -> SelectOptions:
        return SelectOptions(**self.steps.specified())

    @property
    def describing_columns(self) -> Sequence[str | None]:
        """Those that options name as groups, batches, covariates, strata or folds."""
        options = self.step_options
        return options.group, *options.batch, *options.covariates


class StepRequest(StudyRequest):
    """Of a command that writes a binned table."""

    out: BinnedOutputOptions

    @property
    def writes_recipe(self) -> bool:
        return self.out.output is not None and not self.out.plain

    def check_together(self) -> None:
        if self.writes_recipe and self.given.has_frames:
            raise UsageError(
                f"a DataFrame has no path for the recipe of {option('output')} to lead back to. "
                f"Give paths, or add {option('plain', True)}."
            )


class InspectRequest(Options):
    """Show how a table is read, before you analyse it.

    The result has a row for each thing that was decided: which way round the table is, its sample
    IDs, classes, batches and groups, whether it holds read counts, and anything that was left out.
    """

    not_offered = ("source",)

    given: InputOptions
    out: OutputOptions
    group: Text = shared.group()
    batch: Texts = shared.batch()


class DiscretizeRequest(StepRequest):
    """Cut each continuous feature into bins.

    The result is the table with bin numbers, from 0, in place of its values. Categorical features
    keep their categories, and missing values stay missing.
    """

    cuts: TableFile = single(
        "FILE",
        "Write the limits of each feature's bins.",
        more="The columns are `feature bin lower upper category`. A value on a cut is in the "
        "lower bin.",
    )


class RankRequest(StepRequest):
    """Rank the features by how well they predict the outcome, and keep the best.

    By default, Naive Bayes first screens the features one by one. Forward selection then gives each
    place to the feature that adds most to a linear discriminant of those before it. The result is
    the binned table of the top features, best first.
    """

    steps: RankOptions
    scores: TableFile = single(
        "FILE",
        "Write the rank and score of every feature.",
        more="The columns are `rank feature score training_accuracy points_to`. `score` is that "
        "of the feature alone, so it need not fall along a conditional ranking. `points_to` "
        "is the class with the highest values. The last two columns are for classes only.",
    )


class SelectRequest(StepRequest):
    """Choose a small biomarker panel, and fit its model.

    The panel takes as many of the top-ranked features as inner cross-validation supports. Its model
    gives points for each bin of each marker, and adds Hidden Naive Bayes where that improves the
    inner cross-validation. The accuracy seen here was used to choose the panel, so it is
    optimistic: report the one from evaluate.
    """

    steps: SelectOptions
    model: Annotated[str | None, Output((".json", ".json.gz"))] = single(
        "FILE", "Save the fitted panel as JSON, for predict."
    )
    markers: TableFile = single(
        "FILE", "Write a table of the markers, with the direction, effect size and q-value of each."
    )
    curve: TableFile = single(
        "FILE",
        "Write the apparent (optimistic) accuracy at each panel size.",
        more="The columns are `size apparent_accuracy apparent_balanced_accuracy chosen`, or for "
        "other outcomes `size apparent_correlation chosen`.",
    )
    substitutes: TableFile = single(
        "FILE",
        "Write the five features that correlate best with each marker, and the accuracy if each "
        "replaced it.",
    )


class EvaluateRequest(StudyRequest):
    """Estimate how well a panel will predict new samples.

    By default this is nested cross-validation: normalisation, binning, ranking and the choice of
    panel size are repeated inside every training fold, so nothing is fitted to a test sample. The
    result is a table of metrics with 95% confidence intervals. A verdict says whether the panel
    beats chance, and whether a confounder could explain that.
    """

    steps: SelectOptions
    running: ClusterOptions
    plan: Plan
    model: Annotated[ModelSource | None, model_source] = single(
        "FILE", "Validate this saved panel on the input, with no refitting and no training data."
    )
    test: TableInput = single(
        "FILE",
        "Train on all of the input, and test on this independent cohort, in place of "
        "cross-validation.",
    )
    test_block: Blocks = repeated(
        "NAME=FILE",
        "One omics block of the independent cohort, under the name that {block} gave it.",
        in_python="A dict of names and tables works too.",
    )
    test_samples: TableInput = single("FILE", "The sample sheet of the independent cohort.")
    chosen_elsewhere: Switch = on_off(
        "State that these samples had no part in choosing the features. Cross-validation with "
        "{features} or {include} needs this."
    )
    predictions: TableFile = single(
        "FILE",
        "Write the held-out prediction for every sample in every split.",
        more="For classes, the columns are `sample split fold class predicted`, and a probability "
        "`p_CLASS` for each class.",
    )
    stability: TableFile = single(
        "FILE", "Write the share of folds in which each marker was chosen."
    )
    learning_curve: TableFile = single(
        "FILE",
        "Write held-out performance against the number of training samples, to see whether more "
        "samples would help.",
        more="The columns are `metric samples estimate low high`.",
    )
    summary: Annotated[str | None, Output((".json",))] = single(
        "FILE", "Write the verdict and the main estimates as JSON, for scripts."
    )
    report: Annotated[str | None, Output((".html", ".htm"))] = single(
        "FILE",
        "Write a self-contained HTML report, with the figures and a description of the methods.",
        more="It needs the `plot` extra.",
    )
    figures: Annotated[str | None, Output(files=_FIGURE_FILES)] = single(
        "DIR",
        "Save each figure of the report in this folder as SVG and PDF, with a table of its data.",
        more="It needs the `plot` extra.",
    )

    def check_together(self) -> None:
        if self.model is not None:
            reason = f"is for fitting, and {option('model')} is fitted already"
            self.refuse(("test", "test_block", "test_samples"), reason)
            self.refuse(("chosen_elsewhere", "stability", "learning_curve"), reason)
            self.plan.refuse(("folds", "fold_by", "holdout", "repeats", "baseline"), reason)
            self.steps.refuse(sorted(set(self.steps.keywords()) - _FOR_A_SAVED_MODEL), reason)
        elif self.cohort is not None:
            way = "test_block" if self.test is None else "test"
            self.plan.refuse_splits(way, ("folds", "fold_by", "holdout", "repeats"))
        elif self.test_samples is not None:
            raise UsageError(f"{option('test_samples')} is the sheet of {option('test')}.")

    @property
    def cohort(self) -> InputOptions | None:
        """The one to test on, if any."""
        if self.test is None and not self.test_block:
            return None
        read = ReadOptions(block=self.test_block, samples=self.test_samples)
        return InputOptions(input=self.test, read=read)

    @property
    def draws(self) -> bool:
        return bool(self.report or self.figures)

    @property
    def describing_columns(self) -> Sequence[str | None]:
        return *super().describing_columns, self.plan.permute_within, *self.plan.fold_by


class PredictRequest(Options):
    """Predict the class, value or risk of new samples with a saved model.

    Give raw values, in the units of the training table. Features are matched by name, and only
    those that the model uses are needed. A sample that fails quality control gets no call.
    """

    not_offered = _ONLY_FOR_FITTING

    given: InputOptions
    out: OutputOptions
    running: RunOptions
    use: PanelUse
    model: Annotated[ModelSource, model_source] = required(
        "FILE", "The saved model: a panel from hnb-select, or a network from learn-structure."
    )
    target: Text = single(
        "NODE", "The node to predict, if the model is a network.", unset="the class"
    )
    group: Text = shared.patients()
    allow_absent: Switch = on_off(
        "Treat features of the model that the table lacks as missing values, in place of stopping.",
        more="A model that normalises each sample still needs every feature that it normalised "
        "over.",
    )

    def check_together(self) -> None:
        specified = self.given.specified() | self.given.read.specified()
        for name in _ONLY_FOR_FITTING:
            if name in specified:
                raise UsageError(f"{option(name)} is for fitting a model, not for predicting.")


class RandomPanelsRequest(StudyRequest):
    """Compare random panels of top-ranked features with random panels of the others.

    This is the published check of the ranking step. Each panel is scored by 10-fold
    cross-validation of Hidden Naive Bayes. The top features were ranked with all the labels, so
    their accuracy is optimistic, and the two distributions separate even on noise.
    """

    not_offered = (*OUTCOME_OPTIONS, "covariates", "include")

    steps: RankOptions
    running: ClusterOptions
    group: Text = shared.group()
    size: Annotated[int, WholeNumber(1, _MOST_MARKERS)] = single(
        "K", "The number of markers in each random panel, drawn with replacement.", default=20
    )
    draws: Annotated[int, WholeNumber(1, _MOST_DRAWS)] = single(
        "N",
        "The number of panels to draw from the top-ranked features, and from the other features.",
        default=10_000,
    )
    rest_draws: Annotated[int | None, WholeNumber(0, _MOST_DRAWS)] = single(
        "N",
        "The number of panels to draw from the other features, if it should differ from {draws}.",
    )
    plot: OutputFile = single(
        "FILE", "Plot the two distributions of accuracy, as .svg, .pdf or .png."
    )

    @property
    def step_options(self) -> SelectOptions:
        return replace(super().step_options, group=self.group)
