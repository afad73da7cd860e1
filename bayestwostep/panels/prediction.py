"""What every model gives for new samples, and the interface through which it does."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Protocol

import numpy as np

from bayestwostep.arrays import Floats, Index, Ints
from bayestwostep.data.columns import Columns
from bayestwostep.data.table import Measurements
from bayestwostep.panels.forecasts import Forecast
from bayestwostep.panels.inputs import Inputs

_TIE_DECIMALS = 9  # scores that differ by less tie, whatever the order of their sums


def calls_of(scores: Floats) -> Ints:
    """The best class, which is the second axis from the end. A tie goes to the first."""
    calls: Ints = scores.round(_TIE_DECIMALS).argmax(axis=-2)
    return calls


@dataclass(frozen=True, eq=False)
class Prediction:
    """Of classes. Samples are the last axis."""

    calls: Ints  # (samples,)
    probabilities: Floats  # (classes, samples)
    uncalibrated: Floats | None = None
    priors: Floats | None = None  # how common each class was in training

    @staticmethod
    def joined(parts: Sequence["Prediction"]) -> "Prediction":
        by_field = ([getattr(part, field.name) for part in parts] for field in fields(Prediction))
        calls, probabilities, *rest = by_field
        return Prediction(
            np.hstack(calls),
            np.hstack(probabilities),
            *(None if arrays[0] is None else np.hstack(arrays) for arrays in rest),
        )

    def subset(self, chosen: Index) -> "Prediction":
        rest = (None if own is None else own[:, chosen] for own in (self.uncalibrated, self.priors))
        return Prediction(self.calls[chosen], self.probabilities[:, chosen], *rest)

    def at_prevalence(self, prevalence: float, positive: int) -> "Prediction":
        """By Bayes's rule, for a population in which the positive class has this share."""
        assert self.priors is not None
        is_positive = np.arange(len(self.priors))[:, None] == positive
        of_others = (1 - prevalence) / (1 - self.priors[positive])
        odds = self.probabilities * np.where(is_positive, prevalence / self.priors, of_others)
        return replace(self, probabilities=odds / odds.sum(axis=0))

    def table(self, classes: Sequence[str]) -> Columns:
        chances = {f"p_{name}": row.tolist() for name, row in zip(classes, self.probabilities)}
        return {"predicted": [classes[call] for call in self.calls.tolist()], **chances}


def priors_of(class_sizes: Floats | Ints, samples: int) -> Floats:
    return np.broadcast_to((class_sizes / class_sizes.sum())[:, None], (len(class_sizes), samples))


class Model(Protocol):
    """A panel or a baseline. Held-out folds, second cohorts and new patients all come in here."""

    @property
    def inputs(self) -> Inputs: ...

    def predict(self, samples: Measurements) -> Prediction | Forecast: ...
