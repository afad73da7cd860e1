"""The one fitting path: normalise, bin, rank, choose a size, fit. A preset is a value of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

import numpy as np

from bayestwostep.arrays import Bools, Floats, Index, Ints, small_buffers
from bayestwostep.data.columns import Columns
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Feature
from bayestwostep.errors import DataError, option, some
from bayestwostep.guards.depth import depth_remedy
from bayestwostep.options.steps import (
    AUTOMATIC,
    MOST_CANDIDATES,
    MOST_LEVELS,
    NO_COLUMN,
    PerSample,
    Preset,
    SelectOptions,
)
from bayestwostep.panels.binning import Binned, Binning
from bayestwostep.panels.choice import Choice
from bayestwostep.panels.elimination import eliminate_backwards
from bayestwostep.panels.normalisation import Normalisation
from bayestwostep.panels.panel import Classifier, Panel, finite_ranges
from bayestwostep.panels.prediction import Inputs
from bayestwostep.panels.published import PublishedLearner
from bayestwostep.panels.ranking import DEFAULT_TOP, Candidates, Ranker
from bayestwostep.panels.scorecard import ScorecardLearner
from bayestwostep.panels.sizing import candidate_sizes, cross_validate
from bayestwostep.tasks.runner import SERIAL, Runner

WIDTH_BINS = 10  # the paper's; more bins of equal width would mostly be empty


class Learner(Protocol):
    """Fits a classifier to binned markers, whose bins are numbered without gaps."""

    @property
    def hidden(self) -> bool:
        """Whether markers have hidden parents."""

    @property
    def description(self) -> str:
        """For the methods paragraph."""

    @property
    def variants(self) -> Sequence[Self]:
        """The settings that inner folds may choose among, the simplest first."""

    def without_parents(self) -> Self: ...

    def fit(self, binned: Binned, data: Dataset) -> Classifier: ...

    def held_out_scores(
        self, binned: Binned, data: Dataset, training: Bools, tested: Index, sizes: Ints
    ) -> Floats:
        """Fit each prefix to the training samples: (variants, sizes, classes, tested samples).

        Later variants are left out if the data cannot support them.
        """


@dataclass(frozen=True)
class Selection:
    panel: Panel
    choice: Choice

    @property
    def markers(self) -> Ints:
        """Their positions in the dataset."""
        return self.choice.candidates.order[: self.choice.size]

    @property
    def warnings(self) -> list[str]:
        warnings = self.panel.warnings
        if len(self.panel) < (self.panel.options.size or 0):
            warnings.append(
                f"There are only {len(self.panel)} candidates, fewer than {option('size')}."
            )
        if self.choice.still_climbing:
            warnings.append(
                f"Accuracy is still climbing at {len(self.panel)} markers, the most that were "
                f"allowed. A larger {option('top')} may do better."
            )
        if self.choice.curve is None:
            warnings.append(
                "No inner fold had every class, so the panel is neither tuned nor calibrated."
            )
        return warnings

    def curve_table(self) -> Columns:
        curve = self.choice.curve
        sizes = curve.sizes.tolist() if curve else []
        return {
            "size": sizes,
            "apparent_accuracy": curve.accuracy.tolist() if curve else [],
            "apparent_balanced_accuracy": curve.balanced_accuracy.tolist() if curve else [],
            "chosen": [size == self.choice.size for size in sizes],
        }


@dataclass(frozen=True, kw_only=True)
class Procedure:
    preset: Preset = "default"  # only a name: the fields below say what runs
    per_sample: PerSample = "auto"
    seeks_batches: bool = True  # unless one is named
    binning: Binning = field(default_factory=Binning)
    ranker: Ranker = field(default_factory=Ranker)
    features: tuple[str, ...] = ()  # in place of a ranking
    size: int | None = None  # in place of a choice
    sizing: Callable[["Procedure", Dataset, Runner], Choice] = cross_validate
    learner: Learner = field(default_factory=ScorecardLearner)

    @staticmethod
    def from_options(options: SelectOptions) -> "Procedure":
        """A preset, with the options that are given in place of its own."""
        preset = PRESETS[options.preset or "default"]
        method = options.method or preset.binning.method
        bins = options.bins or (WIDTH_BINS if method == "width" else preset.binning.bins)
        top = options.top
        if top is None and options.min_accuracy is None and not options.features:
            top = max(DEFAULT_TOP, options.size or 0)
        score = options.score or preset.ranker.score
        return replace(
            preset,
            per_sample=options.per_sample or preset.per_sample,
            binning=Binning(method, bins),
            ranker=replace(
                preset.ranker,
                score=score,
                top=top,
                min_accuracy=options.min_accuracy,
                pairs=options.pairs,
            ),
            features=options.features,
            size=options.size,
            learner=preset.learner.without_parents()
            if options.classifier == "nb"
            else preset.learner,
        )

    def to_options(self, data: Dataset) -> SelectOptions:
        """The options that make this procedure again, with every default filled in."""
        groups, batches = data.design.groups, data.design.batches
        has_no_counts = self.per_sample == "auto" and data.design.reads is None
        options = SelectOptions(
            preset=self.preset,
            per_sample="none" if has_no_counts else self.per_sample,
            batch=batches.column if batches else NO_COLUMN,
            method=self.binning.method,
            bins=self.binning.bins,
            size=self.size,
            classifier="hnb" if self.learner.hidden else "nb",
            group=(*groups.columns, AUTOMATIC)[0] if groups else NO_COLUMN,
        )
        if self.features:
            return replace(options, features=self.features)
        ranker = self.ranker
        return replace(
            options,
            score=ranker.score,
            top=ranker.top,
            min_accuracy=ranker.min_accuracy,
            pairs=ranker.pairs,
        )

    @property
    def counted_binning(self) -> Binning:
        """Bins that are few enough for a table of counts."""
        return self.binning.coarsened(self.ranker.counted_bins)

    def normalisation(self, data: Dataset) -> Normalisation | None:
        return Normalisation.fit(self.per_sample, data)

    def normalised(self, data: Dataset) -> Dataset:
        normalisation = self.normalisation(data)
        if normalisation is None:
            return data
        return normalisation.apply(data).with_design(depth_levels=depth_remedy(data).levels)

    def before_folds(self, data: Dataset) -> Dataset:
        """Normalised if that fits nothing, which spares each fold the work."""
        return data if self.per_sample == "auto" else self.normalised(data)

    def fit(self, data: Dataset, runner: Runner = SERIAL) -> Panel:
        return self.select(data, runner).panel

    @small_buffers()
    def select(self, data: Dataset, runner: Runner = SERIAL) -> Selection:
        """The panel, and how it was chosen."""
        data = self.normalised(data)
        choice = self.sizing(self, data, runner)
        return Selection(self._panel_of(data, choice, choice.size), choice)

    def fit_sizes(self, data: Dataset) -> tuple[Panel, dict[int, Panel]]:
        """The panel, and one of each size from the same ranking."""
        data = self.normalised(data)
        selection = self.select(data)
        sizes = candidate_sizes(len(selection.choice.candidates.order)).tolist()
        return selection.panel, {
            size: self._panel_of(data, selection.choice, size) for size in sizes
        }

    def _panel_of(self, data: Dataset, choice: Choice, size: int) -> Panel:
        tuned = replace(self, learner=choice.learner)
        panel = tuned.fit_markers(data, choice.candidates.order[:size])
        return replace(panel, slope=choice.slope, beats_chance=choice.beats_chance)

    def candidates(
        self, data: Dataset, trainings: Bools, fitted_on: Index, runner: Runner
    ) -> list[Candidates]:
        """For each set of training samples, the features that may enter the panel."""
        if self.features:
            found = [Candidates(self._listed(data))] * len(trainings)
        else:
            rankings = self.ranker.rank_each(data, self.binning, trainings, fitted_on, runner)
            found = [ranking.candidates for ranking in rankings]
        if trainings[0].all() and len(found[0].order) > MOST_CANDIDATES:
            raise DataError(
                f"{len(found[0].order):,} candidates are too many to eliminate from; the limit is "
                f"{MOST_CANDIDATES}. Use a smaller {option('top')} or a higher "
                f"{option('min_accuracy')}."
            )
        return found

    def _listed(self, data: Dataset) -> Ints:
        positions = data.features.positions
        if absent := [name for name in self.features if name not in positions]:
            raise DataError(
                f"{option('features')} names {some(absent)}, which the table does not have."
            )
        return np.array([positions[name] for name in dict.fromkeys(self.features)])

    def fit_markers(self, data: Dataset, markers: Ints) -> Panel:
        """The panel of just these features, from normalised data."""
        binned = self.binning.apply(data, markers)
        features = tuple(
            _with_known_levels(data.features.describe(marker), known)
            for marker, known in zip(markers.tolist(), binned.bins.known)
        )
        ranges = finite_ranges(data.matrix.take(markers))
        ranges[binned.bins.categorical] = np.nan
        binned = binned.without_gaps()
        return Panel(
            label=data.outcome.column,
            classes=data.outcome.names,
            options=self.to_options(data),
            inputs=Inputs(features, self.normalisation(data)),
            bins=binned.bins,
            ranges=ranges,
            classifier=self.learner.fit(binned, data),
        )


def _with_known_levels(feature: Feature, known: Bools) -> Feature:
    if feature.kind == "numeric":
        return feature
    return replace(
        feature, levels=tuple(level for level, seen in zip(feature.levels, known) if seen)
    )


DEFAULT = Procedure()
PAPER = Procedure(
    preset="paper",
    per_sample="none",
    seeks_batches=False,
    binning=Binning("width", WIDTH_BINS),
    ranker=Ranker("accuracy", counted_bins=MOST_LEVELS),
    sizing=eliminate_backwards,
    learner=PublishedLearner(),
)
PRESETS: dict[Preset, Procedure] = {"default": DEFAULT, "paper": PAPER}
