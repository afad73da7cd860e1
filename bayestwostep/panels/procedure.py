"""The one fitting path: normalise, bin, rank, choose a size, fit. A preset is a value of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self

import numpy as np

from bayestwostep.arrays import Bools, Floats, Index, Ints, small_buffers
from bayestwostep.data.covariates import with_covariates_joined
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Feature
from bayestwostep.data.outcome import Classes, Survival
from bayestwostep.errors import DataError, option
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
from bayestwostep.panels.choice import Choice, InnerFolds
from bayestwostep.panels.elimination import eliminate_backwards
from bayestwostep.panels.housekeeping import Housekeeping
from bayestwostep.panels.inputs import Inputs
from bayestwostep.panels.normalisation import Normalisation
from bayestwostep.panels.panel import Classifier, Panel, finite_ranges
from bayestwostep.panels.published import PublishedLearner
from bayestwostep.panels.ranking import DEFAULT_TOP, Candidates, Ranker, Ranking
from bayestwostep.panels.rescaling import rescaled
from bayestwostep.panels.scorecard import Scorecard, ScorecardLearner
from bayestwostep.panels.selection import Selection
from bayestwostep.panels.sizing import candidate_sizes, cross_validate
from bayestwostep.panels.subsampling import enough_of
from bayestwostep.panels.thresholds import OperatingPoint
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

    def held_out_scores(self, folds: InnerFolds, data: Dataset, sizes: Ints) -> Iterator[Floats]:
        """For each fold, of each prefix: (variants, sizes, classes, tested samples).

        Later variants are left out if the data cannot support them.
        """


@dataclass(frozen=True, kw_only=True)
class Procedure:
    preset: Preset = "default"  # only a name: the fields below say what runs
    per_sample: PerSample = "auto"
    housekeeping: tuple[str, ...] = ()  # in place of the whole table, to normalise over
    subsamples: bool = True  # a very tall table
    seeks_batches: bool = True  # unless one is named
    rescales: bool = False
    binning: Binning = field(default_factory=Binning)
    ranker: Ranker = field(default_factory=Ranker)
    features: tuple[str, ...] | None = None  # in place of a ranking
    size: int | None = None  # in place of a choice
    sizing: Callable[["Procedure", Dataset, Runner], Choice] = cross_validate
    learner: Learner = field(default_factory=ScorecardLearner)
    operating_point: OperatingPoint | None = None  # which `Study` sets, as it takes the classes

    @staticmethod
    def from_options(options: SelectOptions) -> "Procedure":
        """A preset, with the options that are given in place of its own."""
        preset = PRESETS[options.preset or "default"]
        method = options.method or preset.binning.method
        bins = options.bins or (WIDTH_BINS if method == "width" else preset.binning.bins)
        top = options.top
        if top is None and options.min_accuracy is None and not options.features:
            top = max(DEFAULT_TOP, options.size or 0, len(options.include))
        score = options.score or preset.ranker.score
        return replace(
            preset,
            per_sample=options.per_sample or preset.per_sample,
            housekeeping=options.housekeeping,
            rescales=options.rescale,
            binning=Binning(method, bins),
            ranker=replace(
                preset.ranker,
                score=score,
                top=top,
                min_accuracy=options.min_accuracy,
                pairs=options.pairs,
                include=options.include,
            ),
            features=options.features or None,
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
            housekeeping=self.housekeeping,
            rescale=self.rescales,
            covariates=tuple(data.features.names_of(data.features.covariates)),
            batch=batches.column if batches else NO_COLUMN,
            method=self.binning.method,
            bins=self.binning.bins,
            size=self.size,
            classifier="hnb" if self.learner.hidden else "nb",
            group=(*groups.columns, AUTOMATIC)[0] if groups else NO_COLUMN,
        )
        if point := self.operating_point:
            fixed: dict[str, Any] = {point.rate: point.wanted}
            options = replace(options, positive=data.outcome.names[point.positive], **fixed)
        if self.features is not None:
            return replace(options, features=self.features)
        ranker = self.ranker
        return replace(
            options,
            score=ranker.score,
            top=ranker.top,
            min_accuracy=ranker.min_accuracy,
            pairs=ranker.pairs,
            include=ranker.include,
        )

    @property
    def counted_binning(self) -> Binning:
        """Bins that are few enough for a table of counts."""
        return self.binning.coarsened(self.ranker.counted_bins)

    def of_covariates_alone(self) -> "Procedure":
        return replace(
            self, per_sample="none", housekeeping=(), rescales=False, features=(), size=None
        )

    def normalisation(self, data: Dataset) -> Normalisation | Housekeeping | None:
        if isinstance(data.normalised, Normalisation | Housekeeping):
            return data.normalised
        if self.housekeeping:
            return Housekeeping.fit(self.housekeeping, data)
        return Normalisation.fit(self.per_sample, data)

    def normalised(self, data: Dataset) -> Dataset:
        if data.normalised or (normalisation := self.normalisation(data)) is None:
            return data
        remedy = depth_remedy(data, may_thin=not self.housekeeping)  # which takes every count
        return normalisation.apply(data).with_design(depth_levels=remedy.levels)

    def prepared(self, data: Dataset) -> Dataset:
        """Normalised and rescaled, with the covariates as its last features."""
        data = self.normalised(data)
        return with_covariates_joined(rescaled(data) if self.rescales else data)

    def _fitted_part(self, data: Dataset) -> Dataset:
        data = self.prepared(data)
        return enough_of(data) if self.subsamples else data

    def before_folds(self, data: Dataset) -> Dataset:
        """Normalised if that fits nothing, which spares each fold the work."""
        return self.normalised(data) if self.per_sample in ("total", "rank") else data

    def inputs(self, data: Dataset, features: Sequence[Feature]) -> Inputs:
        """Of a model that is fitted to prepared data."""
        normalisation = self.normalisation(data) if data.normalised else None
        return Inputs(tuple(features), normalisation, self.rescales)

    def rank(self, data: Dataset, runner: Runner = SERIAL) -> Ranking:
        return self.ranker.rank(self._fitted_part(data), self.binning, runner)

    def fit(self, data: Dataset, runner: Runner = SERIAL) -> Panel:
        return self.select(data, runner).panel

    @small_buffers()
    def select(self, data: Dataset, runner: Runner = SERIAL) -> Selection:
        """The panel, and how it was chosen."""
        data = self._fitted_part(data)
        choice = self.sizing(self, data, runner)
        return Selection(self._panel_of(data, choice, choice.size), choice)

    def fit_sizes(self, data: Dataset) -> tuple[Panel, dict[int, Panel]]:
        """The panel, and one of each size from the same ranking."""
        data = self._fitted_part(data)
        selection = self.select(data)
        choice = replace(selection.choice, threshold=None)  # which holds for one size only
        most = len(choice.candidates.order)
        sizes = candidate_sizes(most).tolist() if most else []
        return selection.panel, {size: self._panel_of(data, choice, size) for size in sizes}

    def _panel_of(self, data: Dataset, choice: Choice, size: int) -> Panel:
        tuned = replace(self, learner=choice.learner)
        panel = tuned.fit_markers(data, choice.candidates.order[:size])
        panel = replace(panel, beats_chance=choice.beats_chance)
        if choice.scale is None:
            return replace(panel, slope=choice.slope, threshold=choice.threshold)
        assert isinstance(panel.classifier, Scorecard)
        return replace(panel, classifier=panel.classifier.scaled(choice.slope), scale=choice.scale)

    def candidates(
        self, data: Dataset, trainings: Bools, fitted_on: Index, runner: Runner
    ) -> list[Candidates]:
        """For each set of training samples, the features that may enter the panel."""
        if self.features is not None:
            found = [Candidates(data.positions_of(self.features, "features"))] * len(trainings)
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

    def fit_markers(self, data: Dataset, markers: Ints) -> Panel:
        """The panel of just these features and any covariates, from prepared data."""
        rows, outcome = np.concatenate([data.features.covariates, markers]), data.outcome
        binned = self.binning.apply(data, rows)
        features = [
            _with_known_levels(data.features.describe(row), known)
            for row, known in zip(rows.tolist(), binned.bins.known)
        ]
        ranges = finite_ranges(data.matrix.take(rows))
        ranges[binned.bins.categorical | self.rescales] = np.nan
        ranges[: data.features.covariate_count] = np.nan
        binned = binned.without_gaps()
        return Panel(
            label=outcome.column,
            event=outcome.event_column if isinstance(outcome, Survival) else None,
            classes=outcome.names if isinstance(outcome, Classes) else (),
            options=self.to_options(data),
            inputs=self.inputs(data, features),
            bins=binned.bins,
            ranges=ranges,
            shares=binned.shares_up_to_cuts(),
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
    subsamples=False,
    seeks_batches=False,
    binning=Binning("width", WIDTH_BINS),
    ranker=Ranker("accuracy", counted_bins=MOST_LEVELS),
    sizing=eliminate_backwards,
    learner=PublishedLearner(),
)
PRESETS: dict[Preset, Procedure] = {"default": DEFAULT, "paper": PAPER}
