"""A fitted panel: its markers, their bins and its classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from bayestwostep.arrays import Codes, Floats
from bayestwostep.data.matrix import spans_of
from bayestwostep.data.table import Measurements
from bayestwostep.options.steps import SelectOptions
from bayestwostep.panels.binning import Bins
from bayestwostep.panels.calibration import softmax
from bayestwostep.panels.prediction import Inputs, Prediction, calls_of

_BLOCK_POINTS = 1 << 22  # held at a time


def finite_ranges(values: Floats) -> Floats:
    """The least and greatest of each row, (rows, 2); NaN if it has no finite value."""
    finite = np.where(np.isfinite(values), values, np.nan)
    return np.stack([np.fmin.reduce(finite, axis=1), np.fmax.reduce(finite, axis=1)], axis=1)


class Classifier(Protocol):
    """A class's log score is its intercept plus the points of each marker."""

    @property
    def intercepts(self) -> Floats:
        """(classes,)"""

    @property
    def log_prevalence(self) -> Floats:
        """What a probability adds to scores that weigh the classes equally: (classes,)."""

    def points(self, codes: Codes) -> Floats:
        """(classes, markers, samples), from codes (markers, samples). A missing cell has none."""


@dataclass(frozen=True, kw_only=True)
class Panel:
    label: str
    classes: Sequence[str]
    options: SelectOptions  # of the procedure that made it
    inputs: Inputs  # the markers, best first
    bins: Bins
    ranges: Floats  # (markers, 2) the extremes in training; NaN unless numeric
    classifier: Classifier
    slope: float = 1.0  # the calibration's factor on the log scores
    beats_chance: bool | None = None  # in the inner folds, if they could tell
    references: Mapping[str, Floats] = field(default_factory=dict)  # the ranges of other features

    def __len__(self) -> int:
        return len(self.inputs.features)

    @property
    def warnings(self) -> list[str]:
        if self.beats_chance is False:
            return [
                "No panel beat chance in the inner cross-validation, so these markers may well be "
                "noise."
            ]
        return []

    def predict(self, samples: Measurements) -> Prediction:
        return self.classify(self.inputs.read(samples).values)

    def explain(self, samples: Measurements) -> Floats:
        """What each marker adds to each class's log score: (classes, markers, samples)."""
        return self.classifier.points(self.bins.assign(self.inputs.read(samples).values))

    def classify(self, values: Floats) -> Prediction:
        """From the markers' values as `inputs` reads them, (markers, samples)."""
        codes, classifier = self.bins.assign(values), self.classifier
        blocks = spans_of(codes.shape[1], _BLOCK_POINTS // (len(self) * len(self.classes)))
        totals = np.hstack([classifier.points(codes[:, block]).sum(axis=1) for block in blocks])
        scores = classifier.intercepts[:, None] + totals
        prevalence = classifier.log_prevalence[:, None]
        calibrated = softmax(self.slope * scores + prevalence)
        return Prediction(calls_of(scores), calibrated, softmax(scores + prevalence))
