"""A fitted panel: its markers, their bins and its classifier; and how it was chosen."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, field, replace

import numpy as np

from bayestwostep.arrays import Floats, Ints, spans_of
from bayestwostep.data.columns import Columns
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.outcomes.predictions import Calibration, Prediction, Scores
from bayestwostep.errors import DataError, option
from bayestwostep.options.steps import SelectOptions
from bayestwostep.options.tables import ReadOptions
from bayestwostep.panels.binning.bins import Bins
from bayestwostep.panels.classifiers.interface import Classifier
from bayestwostep.panels.fingerprints import Fingerprints
from bayestwostep.panels.references import References
from bayestwostep.panels.sizing.choice import Choice
from bayestwostep.preparation.preparation import Inputs
from bayestwostep.records import record

_BLOCK_POINTS = 1 << 22  # held at a time


@record
class Panel:
    """Its arrays have a row for each of the features of `inputs`."""

    _: KW_ONLY
    label: str  # for survival, the column of the times
    event: str | None = None
    classes: Sequence[str]  # none for a regression
    options: SelectOptions  # of the procedure that made it
    reading: ReadOptions = field(default_factory=ReadOptions)  # how follow-up and visits were read
    inputs: Inputs
    bins: Bins
    ranges: Floats  # (features, 2) the extremes in training; NaN unless a numeric marker
    shares: Floats | None = None  # (features, cuts) of the training values, up to each cut
    classifier: Classifier
    calibration: Calibration
    beats_chance: bool | None = None  # in the inner folds, if they could tell
    # Only a final model has these two, which `predict` judges a sample's quality by.
    references: References = field(default_factory=References)
    weights: Floats | None = None  # (features,) each marker's share of the spread of the points
    fingerprints: Sequence[Fingerprints] = ()
    covariates_alone: "Panel | None" = None  # what a saved model with covariates is compared with

    def __len__(self) -> int:
        """Its markers, without covariates."""
        return len(self.inputs.markers)

    @property
    def warnings(self) -> list[str]:
        threshold = self.calibration.threshold
        warnings = threshold.point.warnings(threshold.units) if threshold else []
        if self.beats_chance is False:
            warnings.append(
                "No panel beat chance in the inner cross-validation, so these markers may well be "
                "noise."
            )
        return warnings

    def rescaling(self) -> "Panel":
        """The same, but with each marker cut at the quantiles at which it was cut in training."""
        if self.inputs.preparation.rescales:
            return self
        if self.shares is None:
            raise DataError(f"{option('rescale', True)} needs a newer model. Save it again.")
        is_marker = np.array([not feature.is_covariate for feature in self.inputs.features])
        is_moved = is_marker[:, None] & np.isfinite(self.bins.cuts)
        cuts = np.where(is_moved, self.shares, self.bins.cuts).astype(self.bins.cuts.dtype)
        preparation = replace(self.inputs.preparation, rescales=True)
        return replace(
            self,
            inputs=replace(self.inputs, preparation=preparation),
            bins=replace(self.bins, cuts=cuts),
            ranges=np.full(self.ranges.shape, np.nan),
            references=References(witnesses=self.references.witnesses),
        )

    @property
    def intercepts(self) -> Floats:
        """Less any threshold for the positive class, so that the highest score is called."""
        threshold, intercepts = self.calibration.threshold, self.classifier.intercepts
        return threshold.shifted(intercepts) if threshold else intercepts

    def predict(self, samples: Dataset) -> Prediction:
        return self.from_values(self.inputs.read(samples).values)

    def points(self, values: Floats) -> Floats:
        """What each feature adds to each class's score: (classes, features, samples)."""
        return self.classifier.points(self.bins.assign(values))

    def from_values(self, values: Floats) -> Prediction:
        """As `inputs` reads them, (features, samples)."""
        classifier, samples = self.classifier, values.shape[1]
        blocks = spans_of(samples, _BLOCK_POINTS // (len(values) * len(classifier.intercepts)))
        totals = np.hstack([self.points(values[:, block]).sum(axis=1) for block in blocks])
        scores = classifier.intercepts[:, None] + totals
        return self.calibration.predict(
            Scores(scores, classifier.class_sizes, classifier.log_prevalence)
        )


@record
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
        if not len(self.panel):
            warnings.append(
                f"No marker adds to the covariates, so the model has only those. {option('size')} "
                "would force some in."
            )
        if self.choice.still_climbing:
            warnings.append(
                f"Accuracy is still rising at {len(self.panel)} markers, the most that were "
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
        metrics = curve.metrics if curve else dict.fromkeys(("accuracy", "balanced_accuracy"), ())
        return {
            "size": sizes,
            **{f"apparent_{name}": list(map(float, values)) for name, values in metrics.items()},
            "chosen": [size == self.choice.size for size in sizes],
        }
