"""What the third step is given and what it settles, and the inner folds' part in that."""

from dataclasses import KW_ONLY, field

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.outcomes.predictions import Calibration, HeldOutScores, OperatingPoint
from bayestwostep.panels.binning.bins import Binned, Binning
from bayestwostep.panels.binning.steps import with_steps
from bayestwostep.panels.classifiers.interface import InnerFolds, Learner
from bayestwostep.panels.classifiers.scorecard import ScorecardLearner
from bayestwostep.panels.ranking.ranker import Ranker, Ranking
from bayestwostep.records import record, value_record
from bayestwostep.tasks.runner import SERIAL, Runner


@value_record
class Selector:
    """All that makes a panel from prepared data, but for the rule that chooses its size."""

    _: KW_ONLY
    binning: Binning = field(default_factory=Binning)
    ranker: Ranker = field(default_factory=Ranker)
    learner: Learner = field(default_factory=ScorecardLearner)
    size: int | None = None  # in place of a choice
    operating_point: OperatingPoint | None = None

    @property
    def counted_binning(self) -> Binning:
        """Bins that are few enough for a table of counts."""
        return self.binning.coarsened(self.ranker.counted_bins)

    def for_learner(self, markers: Binned, data: Dataset, training: Bools) -> Binned:
        """With any steps, from the labels of each marker's `training`, (markers, samples)."""
        if not self.learner.uses_steps:
            return markers
        return with_steps(markers, self.binning, data, training)

    def rank(self, prepared: Dataset, runner: Runner = SERIAL) -> Ranking:
        return self.ranker.rank(prepared, self.binning, runner)


@record
class Curve:
    """Inner cross-validation by panel size. It chose the size, so its best point is optimistic."""

    sizes: Ints
    metrics: dict[str, Floats]
    trainings: Bools  # (folds, samples)
    orders: list[Ints]  # each fold's own ranking
    variant: int = 0  # of the learner, at the chosen size


@record
class Choice:
    candidates: Ranking
    size: int  # in markers
    learner: Learner
    calibration: Calibration
    curve: Curve | None = None  # None where no inner fold was possible
    beats_chance: bool | None = None  # None if the inner folds cannot tell
    still_climbing: bool = False  # at the largest size that was allowed

    @staticmethod
    def untuned(candidates: Ranking, size: int, learner: Learner, data: Dataset) -> "Choice":
        factor, calibration = data.outcome.untuned_calibration()
        return Choice(candidates, size, learner.tuned(0, factor), calibration)


def inner_scores(
    learner: Learner, data: Dataset, folds: list[InnerFolds], sizes: Ints
) -> tuple[Floats, HeldOutScores]:
    """The scores of the folds' tested samples, (variants, sizes, classes, samples)."""
    lengths = sizes + len(data.features.covariates)
    scores = [of_fold for own in folds for of_fold in learner.held_out_scores(own, data, lengths)]
    variants = min(map(len, scores))
    held_out = data.held_out(np.concatenate([tested for own in folds for tested in own.tested]))
    return np.concatenate([of_fold[:variants] for of_fold in scores], axis=3), held_out
