"""What the third step settles, and the inner cross-validation that both presets settle it by."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.counting.strata import balancing_weights
from bayestwostep.data.dataset import Dataset
from bayestwostep.panels.binning import Binned
from bayestwostep.panels.calibration import HeldOut
from bayestwostep.panels.ranking import Candidates

if TYPE_CHECKING:
    from bayestwostep.panels.procedure import Learner


@dataclass(frozen=True)
class Curve:
    """Inner cross-validation by panel size. It chose the size, so its best point is optimistic."""

    sizes: Ints
    accuracy: Floats
    balanced_accuracy: Floats

    @staticmethod
    def of(scores: Floats, held_out: HeldOut, sizes: Ints) -> "Curve":
        right = held_out.are_right(scores)
        weights = balancing_weights(held_out.labels, held_out.batches)
        return Curve(sizes, (right * weights).mean(axis=1), held_out.mean(right))


@dataclass(frozen=True)
class Choice:
    candidates: Candidates
    size: int
    learner: "Learner"
    curve: Curve | None = None  # None where no inner fold was possible
    slope: float = 1.0  # of the calibration
    beats_chance: bool | None = None  # None if the inner folds cannot tell
    still_climbing: bool = False  # at the largest size that was allowed


@dataclass(frozen=True)
class InnerFold:
    candidates: Binned  # best first
    training: Bools
    tested: Ints


def inner_scores(
    learner: "Learner", data: Dataset, folds: list[InnerFold], sizes: Ints
) -> tuple[Floats, HeldOut]:
    """The scores of the folds' tested samples, (variants, sizes, classes, samples)."""
    scores = [
        learner.held_out_scores(
            fold.candidates,
            data,
            fold.training,
            fold.tested,
            np.minimum(sizes, len(fold.candidates)),
        )
        for fold in folds
    ]
    variants = min(map(len, scores))
    tested = np.concatenate([fold.tested for fold in folds])
    held_out = HeldOut.of(data, tested)
    return np.concatenate([of_fold[:variants] for of_fold in scores], axis=3), held_out
