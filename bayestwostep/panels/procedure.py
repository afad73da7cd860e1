"""The one fitting path: prepare, bin, rank, choose a size, fit. A preset is a value of it."""

from collections.abc import Callable
from dataclasses import KW_ONLY, field, replace
from typing import Any

import numpy as np

from bayestwostep.arrays import Bools, small_buffers
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Feature, Kind
from bayestwostep.data.sampling import enough_of
from bayestwostep.options.steps import AUTOMATIC, MOST_LEVELS, NO_COLUMN, Preset, SelectOptions
from bayestwostep.panels.binning.bins import Binning
from bayestwostep.panels.classifiers.published import PublishedLearner
from bayestwostep.panels.panel import Panel, Selection
from bayestwostep.panels.ranges import finite_ranges
from bayestwostep.panels.ranking.ranker import DEFAULT_TOP, Ranker
from bayestwostep.panels.sizing.choice import Choice, Selector
from bayestwostep.panels.sizing.cross_validation import candidate_sizes, cross_validate
from bayestwostep.panels.sizing.elimination import eliminate_backwards
from bayestwostep.preparation.preparation import (
    NO_PREPARATION,
    FittedPreparation,
    Inputs,
    Preparation,
)
from bayestwostep.records import value_record
from bayestwostep.tasks.runner import SERIAL, Runner

WIDTH_BINS = 10  # the paper's; more bins of equal width would mostly be empty


@value_record
class Procedure:
    _: KW_ONLY
    preset: Preset = "default"  # only a name: the fields below say what runs
    preparation: Preparation = field(default_factory=Preparation)
    selector: Selector = field(default_factory=Selector)
    sizing: Callable[[Selector, Dataset, Runner], Choice] = cross_validate
    subsamples: bool = True  # a very tall table
    seeks_batches: bool = True  # unless one is named

    def with_selector(self, **parts: Any) -> "Procedure":
        return replace(self, selector=replace(self.selector, **parts))

    def on_covariates_alone(self) -> "Procedure":
        alone = self.with_selector(ranker=replace(self.selector.ranker, features=()), size=None)
        return replace(alone, preparation=NO_PREPARATION)

    def learnt_from(self, prepared: Dataset) -> Dataset:
        return enough_of(prepared) if self.subsamples else prepared

    def fit(self, training: Dataset, with_sizes: bool = False) -> tuple[Panel, dict[int, Panel]]:
        """The panel; and if they are wanted, one of each size from the same ranking."""
        preparation = self.preparation.fit(training)
        data = self.learnt_from(preparation.apply(training))
        selection = self.select(data, preparation)
        choice, most = selection.choice, len(selection.choice.candidates.order)
        # A threshold holds for one size only.
        choice = replace(choice, calibration=choice.calibration.without_threshold())
        sizes = candidate_sizes(most).tolist() if with_sizes and most else []
        return selection.panel, {
            size: self._panel(data, preparation, replace(choice, size=size)) for size in sizes
        }

    @small_buffers()
    def select(
        self, data: Dataset, preparation: FittedPreparation, runner: Runner = SERIAL
    ) -> Selection:
        """From data that have been through this preparation."""
        choice = self.sizing(self.selector, data, runner)
        return Selection(self._panel(data, preparation, choice), choice)

    def _panel(self, data: Dataset, preparation: FittedPreparation, choice: Choice) -> Panel:
        rows = np.concatenate([data.features.covariates, choice.candidates.order[: choice.size]])
        binned = self.selector.binning.apply(data, rows)
        features = tuple(
            _with_known_levels(data.features.describe(row), known)
            for row, known in zip(rows.tolist(), binned.bins.known)
        )
        ranges = finite_ranges(data.matrix.take(rows))
        ranges[~np.isin(data.features.kinds[rows], (Kind.AMOUNTS, Kind.COUNTS))] = np.nan
        binned = self.selector.for_learner(
            binned.without_gaps(), data, np.ones(binned.codes.shape, bool)
        )
        return Panel(
            label=data.outcome.column,
            event=data.event,
            classes=data.outcome.class_names,
            options=options_of(self, data, preparation),
            inputs=Inputs(features, preparation),
            bins=self.selector.binning.rounded(binned, data),
            ranges=ranges,
            shares=binned.shares_up_to_cuts(),
            classifier=choice.learner.fit(binned, data),
            calibration=choice.calibration,
            beats_chance=choice.beats_chance,
        )


def procedure_of(options: SelectOptions) -> Procedure:
    """A preset, with the options that are given in place of its own."""
    preset = PRESETS[options.preset or "default"]
    binning, ranker, learner = (
        preset.selector.binning,
        preset.selector.ranker,
        preset.selector.learner,
    )
    method = options.method or binning.method
    top = options.top
    if top is None and options.min_accuracy is None and not options.features:
        top = max(DEFAULT_TOP, options.size or 0, len(options.include))
    preparation = replace(
        preset.preparation,
        per_sample=options.per_sample or preset.preparation.per_sample,
        housekeeping=options.housekeeping,
        rescales=options.rescale,
    )
    selector = Selector(
        binning=Binning(
            method, options.bins or (WIDTH_BINS if method == "width" else binning.bins)
        ),
        ranker=replace(
            ranker,
            score=options.score or ranker.score,
            top=top,
            features=options.features or None,
            min_accuracy=options.min_accuracy,
            pairs=options.pairs,
            include=options.include,
        ),
        learner=learner.without_parents() if options.classifier == "nb" else learner,
        size=options.size,
    )
    return replace(preset, preparation=preparation, selector=selector)


def options_of(procedure: Procedure, data: Dataset, fitted: FittedPreparation) -> SelectOptions:
    """The options that make a procedure again, with every default filled in."""
    preparation, selector, ranker = (
        procedure.preparation,
        procedure.selector,
        procedure.selector.ranker,
    )
    groups, batches = data.design.groups, data.design.batches
    has_no_counts = preparation.per_sample == "auto" and not fitted.needed
    options = SelectOptions(
        preset=procedure.preset,
        per_sample="none" if has_no_counts else preparation.per_sample,
        housekeeping=preparation.housekeeping,
        rescale=preparation.rescales,
        covariates=tuple(data.features.names_of(data.features.covariates)),
        batch=batches.columns if batches else (NO_COLUMN,),
        method=selector.binning.method,
        bins=selector.binning.bins,
        size=selector.size,
        classifier="hnb" if selector.learner.hidden else "nb",
        group=(*groups.columns, AUTOMATIC)[0] if groups else NO_COLUMN,
    )
    if point := selector.operating_point:
        fixed: dict[str, Any] = {point.rate: point.wanted}
        options = replace(options, positive=data.outcome.class_names[point.positive], **fixed)
    if ranker.features is not None:
        return replace(options, features=ranker.features)
    return replace(
        options,
        score=ranker.score,
        top=ranker.top,
        min_accuracy=ranker.min_accuracy,
        pairs=ranker.pairs,
        include=ranker.include,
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
    preparation=NO_PREPARATION,
    selector=Selector(
        binning=Binning("width", WIDTH_BINS),
        ranker=Ranker("accuracy", counted_bins=MOST_LEVELS),
        learner=PublishedLearner(),
    ),
    sizing=eliminate_backwards,
    subsamples=False,
    seeks_batches=False,
)
PRESETS: dict[Preset, Procedure] = {"default": DEFAULT, "paper": PAPER}
