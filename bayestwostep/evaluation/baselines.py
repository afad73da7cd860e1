"""SVM-RFE and the lasso, from scikit-learn, prepared and tuned within the training fold."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.counting.strata import balancing_weights
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.table import Measurements
from bayestwostep.errors import DataError, require
from bayestwostep.evaluation.standardising import Standardiser
from bayestwostep.panels.calibration import HeldOut, softmax
from bayestwostep.panels.folds import inner_trainings
from bayestwostep.panels.prediction import Inputs, Model, Prediction
from bayestwostep.panels.procedure import Procedure
from bayestwostep.panels.ranking import DEFAULT_TOP
from bayestwostep.panels.sizing import INNER_FOLDS, candidate_sizes

MOST_CELLS = 250_000_000  # 2 GB a copy, as scikit-learn needs doubles in memory
SVM_COSTS = (0.01, 1.0)  # a soft margin, and the library's default
_HALVING_ABOVE = 4  # times the largest size; from there on, a fifth of the features go at a time
_LASSO_SCREEN = 2000  # a path of a few dozen features does not reach further down the gradients
_LASSO_PATH = 1.2 ** np.arange(1, 40)  # costs, over that at which the first feature enters
_INTERCEPT_SCALING = 10  # liblinear penalises the intercept, and this weakens that


@dataclass(frozen=True)
class Coefficients:
    columns: Ints
    weights: Floats  # (classes, columns)
    intercepts: Floats  # (classes,)

    @staticmethod
    def of(parts: list[Any], columns: Ints) -> "Coefficients":
        weights = np.concatenate([part.coef_ for part in parts])
        intercepts = np.concatenate([part.intercept_ for part in parts])
        if len(intercepts) == 1:  # two classes share one set of log-odds
            weights = np.concatenate([-weights, weights]) / 2
            intercepts = np.concatenate([-intercepts, intercepts]) / 2
        used = weights.any(axis=0)
        return Coefficients(columns[used], weights[:, used], intercepts)

    def scores(self, own_columns: Floats) -> Floats:
        """(classes, samples), from (samples, columns)."""
        scores: Floats = self.weights @ own_columns.T + self.intercepts[:, None]
        return scores


# From (samples, columns), labels, the samples' weights and sizes: for each setting that is tuned,
# a model of each size.
Path = Callable[[Floats, Ints, Floats, Ints], list[list[Coefficients]]]


def _svm_rfe(
    design: Floats, labels: Ints, weights: Floats, sizes: Ints
) -> list[list[Coefficients]]:
    return [_eliminate(design, labels, weights, sizes, cost) for cost in SVM_COSTS]


def _eliminate(
    design: Floats, labels: Ints, weights: Floats, sizes: Ints, cost: float
) -> list[Coefficients]:
    from sklearn.svm import LinearSVC

    svm = LinearSVC(
        C=cost, class_weight="balanced", dual=True, tol=0.01, max_iter=200, random_state=0
    )
    columns = np.arange(design.shape[1])
    by_size: dict[int, Coefficients] = {}
    while len(by_size) < len(sizes):
        svm.fit(design[:, columns], labels, weights)
        count = len(columns)
        for size in sizes[sizes >= count].tolist():
            by_size.setdefault(size, Coefficients.of([svm], columns))
        target = count // 2 if count > _HALVING_ABOVE * sizes[-1] else count * 4 // 5
        next_size = sizes[sizes < count].max(initial=1)
        strongest_first = np.argsort(-(svm.coef_**2).sum(axis=0), kind="stable")
        columns = columns[strongest_first[: max(target, next_size)]]
    return [by_size[size] for size in sizes.tolist()]


def _lasso(design: Floats, labels: Ints, weights: Floats, sizes: Ints) -> list[list[Coefficients]]:
    """For each size, the least penalised model on the path that has at most so many features."""
    from sklearn.base import clone
    from sklearn.linear_model import LogisticRegression

    inside = labels == np.arange(labels.max() + 1)[:, None]
    outside = ~inside
    contrasts = inside / inside.mean(1, keepdims=True) - outside / outside.mean(1, keepdims=True)
    gradients = (
        np.abs(contrasts * weights @ design).max(axis=0) / 4
    )  # of the balanced log loss, at zero
    columns = np.argsort(-gradients, kind="stable")[:_LASSO_SCREEN]
    screened = design[:, columns]
    empty = Coefficients(columns[:0], np.zeros((len(inside), 0)), np.zeros(len(inside)))
    models = [empty] * len(sizes)
    for cost in _LASSO_PATH / (gradients.max() or 1):
        lasso = LogisticRegression(
            C=cost,
            l1_ratio=1,
            solver="liblinear",
            class_weight="balanced",
            intercept_scaling=_INTERCEPT_SCALING,
            random_state=0,
        )
        against_rest = inside[1:] if len(inside) == 2 else inside
        parts = [clone(lasso).fit(screened, members, weights) for members in against_rest]
        model = Coefficients.of(parts, columns)
        if len(model.columns) > sizes[-1]:
            break
        models = [model if len(model.columns) <= size else old for size, old in zip(sizes, models)]
    return [models]


PATHS: dict[str, Path] = {"svm-rfe": _svm_rfe, "lasso": _lasso}


@dataclass(frozen=True)
class LinearModel:
    inputs: Inputs
    standardiser: Standardiser
    coefficients: Coefficients
    slope: float  # of the calibration
    log_prevalence: Floats

    def predict(self, samples: Measurements) -> Prediction:
        scores = self.coefficients.scores(self.standardiser.apply(self.inputs.read(samples).values))
        probabilities = softmax(self.slope * scores + self.log_prevalence[:, None])
        return Prediction(scores.argmax(axis=0), probabilities)


@dataclass(frozen=True)
class LinearBaseline:
    path: Path
    rival: Procedure  # whose normalisation and limit on size it shares

    def __post_init__(self) -> None:
        require("sklearn", "baselines")

    def fit(self, data: Dataset) -> Model:
        return self.fit_sizes(data)[0]

    def fit_sizes(self, data: Dataset) -> tuple[Model, Mapping[int, Model]]:
        if len(data.features) * len(data) > MOST_CELLS:
            raise DataError(f"the scikit-learn baselines are limited to {MOST_CELLS:,} cells.")
        data = self.rival.normalised(data)
        fixed_size = self.rival.size or len(self.rival.features)
        sizes = candidate_sizes(fixed_size or self.rival.ranker.top or DEFAULT_TOP)
        with warnings.catch_warnings(action="ignore"):  # of empty features, and slow convergence
            values = data.matrix.take()
            standardiser = Standardiser.fit(data, values)
            design = standardiser.apply(values)
            models = self._models(data, design, sizes)
            accuracy, slopes = self._tune(data, design, sizes, len(models))
        by_size = {}
        for place, setting in enumerate(accuracy.argmax(axis=0).tolist()):
            coefficients, slope = models[setting][place], float(slopes[setting, place])
            by_size[int(sizes[place])] = self._model(data, standardiser, coefficients, slope)
        best_size = fixed_size or int(sizes[accuracy.max(axis=0).argmax()])
        return by_size[best_size], by_size

    def _models(self, data: Dataset, design: Floats, sizes: Ints) -> list[list[Coefficients]]:
        """With the classes of each batch weighted alike, as in the figures."""
        labels = data.outcome.labels
        weights = balancing_weights(labels, data.strata)
        if weights.all():
            return self.path(design, labels, weights, sizes)
        counted = weights > 0
        return self.path(design[counted], labels[counted], weights[counted], sizes)

    def _tune(
        self, data: Dataset, design: Floats, sizes: Ints, settings: int
    ) -> tuple[Floats, Floats]:
        """Inner balanced accuracy and the calibration's slope, each (settings, sizes)."""
        shape = settings, len(sizes)
        trainings = inner_trainings(data, INNER_FOLDS)
        if not len(trainings):  # then the largest, least regularised model wins
            return np.arange(float(settings * len(sizes))).reshape(shape), np.ones(shape)
        by_fold = []
        for training in trainings:
            models = self._models(data.with_samples(training), design[training], sizes)
            held_out = design[~training]
            by_fold.append([m.scores(held_out[:, m.columns]) for row in models for m in row])
        scores = np.concatenate(by_fold, axis=2)
        tested = np.concatenate([np.flatnonzero(~training) for training in trainings])
        samples = HeldOut.of(data, tested)
        accuracy = samples.mean(samples.are_right(scores)).round(9)
        return accuracy.reshape(shape), np.reshape(
            list(map(samples.calibrated_slope, scores)), shape
        )

    def _model(
        self, data: Dataset, standardiser: Standardiser, coefficients: Coefficients, slope: float
    ) -> LinearModel:
        own, needed = standardiser.narrowed(coefficients.columns)
        features = tuple(map(data.features.describe, needed.tolist()))
        inputs = Inputs(features, self.rival.normalisation(data))
        return LinearModel(inputs, own, coefficients, slope, np.log(data.outcome.sizes))
