"""Linear rivals of the procedure, prepared, tuned and calibrated within the training fold."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.table import Measurements
from bayestwostep.errors import DataError
from bayestwostep.evaluation.linear_paths import Coefficients, Path
from bayestwostep.evaluation.standardising import Standardiser
from bayestwostep.panels.calibration import HeldOut, softmax
from bayestwostep.panels.choice import GradedHeldOut, judge_of
from bayestwostep.panels.folds import inner_trainings
from bayestwostep.panels.forecasts import Forecast, RiskScale, ValueScale, calibrated_scale
from bayestwostep.panels.inputs import Inputs
from bayestwostep.panels.prediction import Model, Prediction, priors_of
from bayestwostep.panels.procedure import Procedure
from bayestwostep.panels.ranking import DEFAULT_TOP
from bayestwostep.panels.sizing import INNER_FOLDS, candidate_sizes

MOST_CELLS = 250_000_000  # 2 GB a copy, as scikit-learn needs doubles in memory


@dataclass(frozen=True, eq=False)
class LinearModel:
    inputs: Inputs
    standardiser: Standardiser
    coefficients: Coefficients
    class_sizes: Ints
    slope: float = 1  # of the calibration
    shifts: Floats | float = 0  # of the scores before the call, for a threshold
    scale: ValueScale | RiskScale | None = None

    def predict(self, samples: Measurements) -> Prediction | Forecast:
        scores = self.coefficients.scores(self.standardiser.apply(self.inputs.read(samples).values))
        if self.scale is not None:
            return Forecast(self.slope * scores[0], self.scale)
        priors = priors_of(self.class_sizes, scores.shape[1])
        probabilities = softmax(self.slope * scores + np.log(self.class_sizes)[:, None])
        return Prediction((scores + self.shifts).argmax(axis=0), probabilities, priors=priors)


@dataclass(frozen=True, eq=False)
class LinearBaseline:
    path: Path
    rival: Procedure  # whose transforms, limit on size and operating point it shares

    def fit(self, data: Dataset) -> Model:
        return self.fit_sizes(data)[0]

    def fit_sizes(self, data: Dataset) -> tuple[Model, Mapping[int, Model]]:
        if len(data.features) * len(data) > MOST_CELLS:
            raise DataError(f"the scikit-learn baselines are limited to {MOST_CELLS:,} cells.")
        data = self.rival.prepared(data)
        fixed_size = self.rival.size or len(self.rival.features or ())
        sizes = candidate_sizes(fixed_size or self.rival.ranker.top or DEFAULT_TOP)
        lengths = sizes + data.features.covariate_count
        with warnings.catch_warnings(action="ignore"):  # of empty features, and slow convergence
            values = data.matrix.take()
            standardiser = Standardiser.fit(data, values)
            design = standardiser.apply(values)
            models = self.path(design, data, lengths)
            scores, judge = self._inner_scores(data, design, lengths, models)
        *_, figures = judge.figures(scores.reshape(-1, *scores.shape[2:])).values()
        figures = figures.round(9).reshape(scores.shape[:2])
        by_size = {}
        for place, setting in enumerate(figures.argmax(axis=0).tolist()):
            model = self._model(data, standardiser, models[setting][place])
            by_size[int(sizes[place])] = self._calibrated(model, scores[setting, place], judge)
        return by_size[fixed_size or int(sizes[figures.max(axis=0).argmax()])], by_size

    def _inner_scores(
        self, data: Dataset, design: Floats, sizes: Ints, whole: list[list[Coefficients]]
    ) -> tuple[Floats, HeldOut | GradedHeldOut]:
        """(settings, sizes, classes, samples). Without inner folds, of the training samples."""
        folds = [
            (
                self.path(design[training], data.with_samples(training), sizes),
                np.flatnonzero(~training),
            )
            for training in inner_trainings(data, INNER_FOLDS)
        ] or [(whole, np.arange(len(data)))]
        by_fold = [
            [
                [model.scores(design[np.ix_(tested, model.columns)]) for model in row]
                for row in models
            ]
            for models, tested in folds
        ]
        judge = judge_of(data, np.concatenate([tested for _, tested in folds]))
        return np.concatenate(by_fold, axis=3), judge

    def _model(
        self, data: Dataset, standardiser: Standardiser, coefficients: Coefficients
    ) -> LinearModel:
        own, needed = standardiser.narrowed(coefficients.columns)
        inputs = self.rival.inputs(data, list(map(data.features.describe, needed.tolist())))
        return LinearModel(inputs, own, coefficients, data.outcome.sizes)

    def _calibrated(
        self, model: LinearModel, scores: Floats, judge: HeldOut | GradedHeldOut
    ) -> LinearModel:
        if isinstance(judge, GradedHeldOut):
            slope, scale = calibrated_scale(judge.outcome, scores[0], judge.batches)
            return replace(model, slope=slope, scale=scale)
        shifts = np.zeros((len(scores), 1))
        if point := self.rival.operating_point:
            shifts[point.positive] = -point.threshold(scores, judge).margin
        return replace(model, slope=judge.calibrated_slope(scores), shifts=shifts)
