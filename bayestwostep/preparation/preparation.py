"""The steps between the values as they were read and the values that a model learns from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import partial
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Feature
from bayestwostep.data.matching import Matched, match_features
from bayestwostep.errors import option
from bayestwostep.options.steps import PerSample
from bayestwostep.preparation.covariates import with_covariates
from bayestwostep.preparation.depth import DepthLevels
from bayestwostep.preparation.housekeeping import Housekeeping
from bayestwostep.preparation.normalisation import CountsPerMillion, SampleRanks
from bayestwostep.preparation.rescaling import quantiles_within, rescaled


class LearnsFrom(IntEnum):
    """What a step is fitted to, which decides how often an evaluation must fit it again."""

    NOTHING = 0  # once, before the folds
    SAMPLES = 1  # in each training set
    LABELS = 2  # in each training set, and again for each permutation


class Transform(Protocol):
    """A fitted step that takes each sample alone, so that a new one can be predicted alone."""

    @property
    def over(self) -> Sequence[str]:
        """The features that it needs."""

    @property
    def description(self) -> str: ...

    def apply(self, samples: Dataset) -> Dataset: ...


AnyTransform = TypeVar("AnyTransform", bound=Transform)


class Step(NamedTuple):
    learns_from: LearnsFrom
    fit: Callable[[Dataset], Transform | None]  # to the values as read; None if nothing is to do


@dataclass(frozen=True, eq=False)
class FittedPreparation:
    transforms: tuple[Transform, ...] = ()
    rescales: bool = False  # last, within each cohort

    @property
    def needed(self) -> list[str]:
        """The features that must be measured, whatever the model."""
        return [name for transform in self.transforms for name in transform.over]

    @property
    def changes_values(self) -> bool:
        return bool(self.needed) or self.rescales

    @property
    def description(self) -> str:
        return ", and ".join(transform.description for transform in self.transforms)

    def transform(self, kind: type[AnyTransform]) -> AnyTransform | None:
        return next((found for found in self.transforms if isinstance(found, kind)), None)

    @property
    def is_downsampled(self) -> bool:
        scaling = self.transform(CountsPerMillion)
        return scaling is not None and scaling.cap is not None

    def within_samples(self, samples: Dataset) -> Dataset:
        for transform in self.transforms:
            samples = transform.apply(samples)
        return samples

    def apply(self, samples: Dataset) -> Dataset:
        samples = self.within_samples(samples)
        return rescaled(samples) if self.rescales else samples


@dataclass(frozen=True, kw_only=True)
class Preparation:
    """What is asked for. Whether and how much of it is done depends on the training samples."""

    per_sample: PerSample = "auto"
    housekeeping: tuple[str, ...] = ()  # in place of the whole table, to normalise over
    rescales: bool = False

    @property
    def steps(self) -> list[Step]:
        if self.housekeeping:  # a lab then has no total that counts could be downsampled from
            return [
                Step(LearnsFrom.SAMPLES, partial(Housekeeping.fit, self.housekeeping)),
                Step(LearnsFrom.LABELS, partial(DepthLevels.fit, may_downsample=False)),
            ]
        return _PER_SAMPLE[self.per_sample]

    def fit(self, training: Dataset) -> FittedPreparation:
        fitted = (step.fit(training) for step in self.steps)
        return FittedPreparation(tuple(filter(None, fitted)), self.rescales)

    def before_folds(self, data: Dataset) -> tuple[Dataset, "Preparation"]:
        """The data after the steps that learn nothing, and what is left for each training set."""
        if any(step.learns_from != LearnsFrom.NOTHING for step in self.steps):
            return data, self
        return self.fit(data).within_samples(data), replace(self, per_sample="none")

    def notes(self, fitted: FittedPreparation) -> list[str]:
        """What was done without being spelt out in an option."""
        if self.housekeeping:
            return [f"First, {fitted.transforms[0].description}."]
        if self.per_sample != "auto" or not fitted.transforms:
            return []
        stops = f"{option('per_sample', 'none')} stops that"
        return [f"These are counts, so {fitted.description}; {stops}."]


_PER_SAMPLE: dict[PerSample, list[Step]] = {
    "none": [],
    "total": [Step(LearnsFrom.NOTHING, CountsPerMillion.of_all_features)],
    "rank": [Step(LearnsFrom.NOTHING, SampleRanks.fit)],
    "auto": [
        Step(LearnsFrom.LABELS, CountsPerMillion.of_counts),
        Step(LearnsFrom.LABELS, DepthLevels.fit),
    ],
}
NO_PREPARATION = Preparation(per_sample="none")


@dataclass(frozen=True, eq=False)
class Inputs:
    features: tuple[Feature, ...] = ()  # any covariates, and the markers
    preparation: FittedPreparation = field(default_factory=FittedPreparation)

    @property
    def markers(self) -> list[Feature]:
        return [feature for feature in self.features if not feature.is_covariate]

    @property
    def covariates(self) -> list[Feature]:
        return [feature for feature in self.features if feature.is_covariate]

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.markers]

    @property
    def needed(self) -> list[Feature]:
        """All that must be measured: the markers, and the features of the preparation."""
        return [*self.markers, *(Feature(name, "numeric") for name in self.preparation.needed)]

    @property
    def consulted(self) -> list[str]:
        """Further features that the preparation looks at, if a file has them."""
        return []

    def with_covariates(self, cohort: Dataset) -> Dataset:
        """A new cohort, with the covariates of training taken from its columns."""
        names = [feature.name for feature in self.covariates]
        numeric = {feature.name for feature in self.covariates if feature.kind == "numeric"}
        return with_covariates(cohort, names, set(names) - numeric, numeric)

    def read(self, samples: Dataset) -> Matched:
        return self.matched(self.preparation.within_samples(samples))

    def matched(self, normalised: Dataset) -> Matched:
        """The second half of reading. Rescaling comes last, so that it takes only the markers."""
        matched = match_features(self.features, normalised)
        if not self.preparation.rescales:
            return matched
        values = matched.values.astype(np.float32)
        rows = np.flatnonzero([f.kind == "numeric" and not f.is_covariate for f in self.features])
        values[rows] = quantiles_within(matched.values[rows], normalised.design.cohorts)
        return replace(matched, values=values)
