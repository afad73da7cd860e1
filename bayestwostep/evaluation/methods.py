"""The procedure and its rivals, behind one interface."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from bayestwostep.arrays import Bools, Floats
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.outcome import Classes
from bayestwostep.data.table import Measurements
from bayestwostep.errors import UsageError, option
from bayestwostep.options.evaluation import Baseline
from bayestwostep.panels.forecasts import Forecast
from bayestwostep.panels.inputs import Inputs
from bayestwostep.panels.prediction import Model, Prediction, priors_of
from bayestwostep.panels.procedure import Procedure

OWN_METHOD, COVARIATES = "nb-hnb", "covariates"


class Method(Protocol):
    def fit(self, data: Dataset) -> Model: ...

    def fit_sizes(self, data: Dataset) -> tuple[Model, Mapping[int, Model]]:
        """The same model, and the best one of each size."""


@dataclass(frozen=True, eq=False)
class Tested:
    """What one method made of one test set."""

    prediction: Prediction | Forecast
    markers: list[str]
    by_size: dict[int, Prediction | Forecast] = field(default_factory=dict)

    def subset(self, chosen: Bools) -> "Tested":
        by_size = {size: found.subset(chosen) for size, found in self.by_size.items()}
        return Tested(self.prediction.subset(chosen), self.markers, by_size)


@dataclass(frozen=True, eq=False)
class Fitted:
    """What one method made of one training set."""

    model: Model
    by_size: Mapping[int, Model] = field(default_factory=dict)

    @staticmethod
    def of(method: Method, training: Dataset, with_sizes: bool) -> "Fitted":
        return Fitted(*method.fit_sizes(training)) if with_sizes else Fitted(method.fit(training))

    @property
    def models(self) -> list[Model]:
        return [self.model, *self.by_size.values()]

    def test(self, samples: Measurements) -> Tested:
        samples = self.model.inputs.transformed(samples)  # once, for the models of every size
        by_size = {size: model.predict(samples) for size, model in self.by_size.items()}
        return Tested(self.model.predict(samples), self.model.inputs.names, by_size)

    def test_fold(self, data: Dataset, test: Bools) -> Tested:
        """A rescaled sample is placed among its whole cohort, as it would be in use."""
        if self.model.inputs.rescales:
            return self.test(data.measurements_of()).subset(test)
        return self.test(data.measurements_of(test))


@dataclass(frozen=True, eq=False)
class CommonestClass:
    prevalence: Floats  # (classes,)
    inputs: Inputs = field(default_factory=Inputs)

    def predict(self, samples: Measurements) -> Prediction:
        priors = priors_of(self.prevalence, samples.matrix.shape[1])
        return Prediction(priors.argmax(axis=0), priors, priors=priors)


class Majority:
    def fit(self, data: Dataset) -> CommonestClass:
        return CommonestClass(data.outcome.sizes / len(data))

    def fit_sizes(self, data: Dataset) -> tuple[Model, Mapping[int, Model]]:
        return self.fit(data), {}


def methods_of(
    procedure: Procedure, data: Dataset, baselines: Sequence[Baseline]
) -> dict[str, Method]:
    """The procedure first, and then each baseline, by name."""
    methods: dict[str, Method] = {OWN_METHOD: procedure}
    has_classes = isinstance(data.outcome, Classes)
    if data.covariates is not None:
        methods[COVARIATES] = procedure.of_covariates_alone()
    for name in baselines:
        if not has_classes and name != "lasso":
            raise UsageError(f"{option('baseline', name)} is for classes. Use the lasso.")
        if name == "majority":
            methods[name] = Majority()
        elif name == "nb":
            methods[name] = replace(procedure, learner=procedure.learner.without_parents())
        else:
            from bayestwostep.evaluation.baselines import LinearBaseline
            from bayestwostep.evaluation.linear_paths import path_for

            methods[name] = LinearBaseline(path_for(name, data.outcome), procedure)
    return methods
