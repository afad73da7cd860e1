"""What every model gives for new samples, and the interface through which it does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.data.columns import Columns
from bayestwostep.data.features import Feature
from bayestwostep.data.matching import Matched, match_features
from bayestwostep.data.table import Measurements
from bayestwostep.panels.normalisation import AnyMeasurements, Normalisation

_TIE_DECIMALS = 9  # scores that differ by less tie, whatever the order of their sums


def calls_of(scores: Floats) -> Ints:
    """The best class, which is the second axis from the end. A tie goes to the first."""
    calls: Ints = scores.round(_TIE_DECIMALS).argmax(axis=-2)
    return calls


@dataclass(frozen=True)
class Prediction:
    calls: Ints  # (samples,)
    probabilities: Floats  # (classes, samples)
    uncalibrated: Floats | None = None

    @staticmethod
    def joined(parts: Sequence["Prediction"]) -> "Prediction":
        uncalibrated = [part.uncalibrated for part in parts if part.uncalibrated is not None]
        return Prediction(
            np.concatenate([part.calls for part in parts]),
            np.hstack([part.probabilities for part in parts]),
            np.hstack(uncalibrated) if uncalibrated else None,
        )

    def subset(self, chosen: Ints) -> "Prediction":
        return Prediction(self.calls[chosen], self.probabilities[:, chosen])

    def table(self, classes: Sequence[str]) -> Columns:
        chances = {f"p_{name}": row.tolist() for name, row in zip(classes, self.probabilities)}
        return {"predicted": [classes[call] for call in self.calls.tolist()], **chances}


@dataclass(frozen=True)
class Inputs:
    """The features that a model reads, and the fitted transforms that come before it."""

    features: tuple[Feature, ...] = ()
    normalisation: Normalisation | None = None

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def needed(self) -> list[Feature]:
        """All that must be measured: the model's own features, and those of its transforms."""
        over = self.normalisation.over if self.normalisation else ()
        return [*self.features, *(Feature(name, "numeric") for name in over)]

    def transformed(self, samples: AnyMeasurements) -> AnyMeasurements:
        return self.normalisation.apply(samples) if self.normalisation else samples

    def read(self, samples: Measurements) -> Matched:
        return match_features(self.features, self.transformed(samples))


class Model(Protocol):
    """A panel or a baseline. Held-out folds, second cohorts and new patients all come in here."""

    @property
    def inputs(self) -> Inputs: ...

    def predict(self, samples: Measurements) -> Prediction: ...
