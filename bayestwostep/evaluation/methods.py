"""The procedure and its rivals, behind one interface."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from bayestwostep.arrays import Floats
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.table import Measurements
from bayestwostep.options.evaluation import Baseline
from bayestwostep.panels.prediction import Inputs, Model, Prediction
from bayestwostep.panels.procedure import Procedure

OWN_METHOD = "nb-hnb"


class Method(Protocol):
    def fit(self, data: Dataset) -> Model: ...

    def fit_sizes(self, data: Dataset) -> tuple[Model, Mapping[int, Model]]:
        """The same model, and the best one of each size."""


@dataclass(frozen=True)
class Tested:
    """What one method made of one test set."""

    prediction: Prediction
    markers: list[str]
    by_size: dict[int, Prediction] = field(default_factory=dict)


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class CommonestClass:
    prevalence: Floats  # (classes,)
    inputs: Inputs = field(default_factory=Inputs)

    def predict(self, samples: Measurements) -> Prediction:
        probabilities = np.repeat(self.prevalence[:, None], samples.matrix.shape[1], axis=1)
        return Prediction(probabilities.argmax(axis=0), probabilities)


class Majority:
    def fit(self, data: Dataset) -> CommonestClass:
        return CommonestClass(data.outcome.sizes / len(data))

    def fit_sizes(self, data: Dataset) -> tuple[Model, Mapping[int, Model]]:
        return self.fit(data), {}


def methods_of(procedure: Procedure, baselines: Sequence[Baseline]) -> dict[str, Method]:
    """The procedure first, and then each baseline, by name."""
    methods: dict[str, Method] = {OWN_METHOD: procedure}
    for name in baselines:
        if name == "majority":
            methods[name] = Majority()
        elif name == "nb":
            methods[name] = replace(procedure, learner=procedure.learner.without_parents())
        else:
            from bayestwostep.evaluation.baselines import PATHS, LinearBaseline

            methods[name] = LinearBaseline(PATHS[name], procedure)
    return methods
