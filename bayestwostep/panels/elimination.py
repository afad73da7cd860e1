"""The paper's third step: one ranking from all samples, and the smallest size of best accuracy."""

from typing import TYPE_CHECKING

import numpy as np

from bayestwostep.arrays import EVERY
from bayestwostep.data.dataset import Dataset
from bayestwostep.panels.choice import Choice, Curve, InnerFolds, inner_scores
from bayestwostep.panels.folds import inner_trainings
from bayestwostep.tasks.runner import Runner

if TYPE_CHECKING:
    from bayestwostep.panels.procedure import Procedure

PAPER_FOLDS = 10


def eliminate_backwards(procedure: "Procedure", data: Dataset, runner: Runner) -> Choice:
    (candidates,) = procedure.candidates(data, np.ones((1, len(data)), bool), EVERY, runner)
    order, learner = candidates.order, procedure.learner
    largest = min(procedure.size or len(order), len(order))
    trainings = inner_trainings(data, PAPER_FOLDS)
    if not len(trainings):
        return Choice(candidates, largest, learner)
    least = max(candidates.included, 1) if procedure.features is None else len(order)
    sizes = np.arange(least, len(order) + 1)
    features = np.concatenate([data.features.covariates, order])
    binned = procedure.binning.apply(data, features).without_gaps()
    folds = [
        InnerFolds(binned, np.array([len(binned)]), training[None], [np.flatnonzero(~training)])
        for training in trainings
    ]
    scores, held_out = inner_scores(learner, data, folds, sizes)
    curve = Curve(sizes, held_out.figures(scores[0]))
    size = largest if procedure.size else int(sizes[curve.figures["accuracy"].argmax()])
    return Choice(candidates, size, learner, curve)
