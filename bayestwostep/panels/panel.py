"""A fitted panel: its markers, their bins and its classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from bayestwostep.arrays import Codes, Floats, Ints, spans_of
from bayestwostep.data.table import Measurements
from bayestwostep.errors import DataError, option
from bayestwostep.guards.fingerprints import Fingerprints
from bayestwostep.options.steps import SelectOptions
from bayestwostep.panels.binning import Bins
from bayestwostep.panels.calibration import softmax
from bayestwostep.panels.forecasts import Forecast, RiskScale, ValueScale
from bayestwostep.panels.inputs import Inputs
from bayestwostep.panels.prediction import Prediction, calls_of, priors_of
from bayestwostep.panels.thresholds import Threshold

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
    def class_sizes(self) -> Ints:
        """In training."""

    @property
    def log_prevalence(self) -> Floats:
        """What a probability adds to scores that weigh the classes equally: (classes,)."""

    def points(self, codes: Codes) -> Floats:
        """(classes, markers, samples), from codes (markers, samples). A missing cell has none."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Panel:
    """Its arrays have a row for each of the features of `inputs`."""

    label: str  # for survival, the column of the times
    event: str | None = None
    classes: Sequence[str]  # none for a graded outcome
    options: SelectOptions  # of the procedure that made it
    inputs: Inputs
    bins: Bins
    ranges: Floats  # (features, 2) the extremes in training; NaN unless a numeric marker
    shares: Floats | None = None  # (features, cuts) of the training values, up to each cut
    classifier: Classifier
    slope: float = 1.0  # the calibration's factor on the log scores
    threshold: Threshold | None = None
    scale: ValueScale | RiskScale | None = None  # of a graded outcome's score
    beats_chance: bool | None = None  # in the inner folds, if they could tell
    references: Mapping[str, Floats] = field(default_factory=dict)  # the ranges of other features
    fingerprints: Sequence[Fingerprints] = ()

    def __len__(self) -> int:
        """Its markers, without covariates."""
        return len(self.inputs.markers)

    @property
    def warnings(self) -> list[str]:
        warnings = self.threshold.point.warnings(self.threshold.units) if self.threshold else []
        if self.beats_chance is False:
            warnings.append(
                "No panel beat chance in the inner cross-validation, so these markers may well be "
                "noise."
            )
        return warnings

    def rescaling(self) -> "Panel":
        """The same, but with each marker cut at the quantiles at which it was cut in training."""
        if self.inputs.rescales:
            return self
        if self.shares is None:
            raise DataError(f"{option('rescale', True)} needs a newer model. Save it again.")
        is_marker = np.array([not feature.is_covariate for feature in self.inputs.features])
        is_moved = is_marker[:, None] & np.isfinite(self.bins.cuts)
        cuts = np.where(is_moved, self.shares, self.bins.cuts).astype(self.bins.cuts.dtype)
        return replace(
            self,
            inputs=replace(self.inputs, rescales=True),
            bins=replace(self.bins, cuts=cuts),
            ranges=np.full(self.ranges.shape, np.nan),
            references={},
        )

    @property
    def intercepts(self) -> Floats:
        """Less any threshold for the positive class, so that the highest score is called."""
        intercepts = self.classifier.intercepts.copy()
        if self.threshold:
            intercepts[self.threshold.point.positive] -= self.threshold.margin
        return intercepts

    def predict(self, samples: Measurements) -> Prediction | Forecast:
        return self.from_values(self.inputs.read(samples).values)

    def points(self, values: Floats) -> Floats:
        """What each feature adds to each class's score: (classes, features, samples)."""
        return self.classifier.points(self.bins.assign(values))

    def from_values(self, values: Floats) -> Prediction | Forecast:
        """As `inputs` reads them, (features, samples)."""
        classifier, samples = self.classifier, values.shape[1]
        blocks = spans_of(samples, _BLOCK_POINTS // (len(values) * len(classifier.intercepts)))
        totals = np.hstack([self.points(values[:, block]).sum(axis=1) for block in blocks])
        scores = classifier.intercepts[:, None] + totals
        if self.scale is not None:
            return Forecast(scores[0], self.scale)
        prevalence = classifier.log_prevalence[:, None]
        return Prediction(
            calls_of(self.intercepts[:, None] + totals),
            softmax(self.slope * scores + prevalence),
            softmax(scores + prevalence),
            priors_of(classifier.class_sizes, samples),
        )
