"""The steps between the values as they were read and the values that a model learns from."""

from collections.abc import Callable
from dataclasses import KW_ONLY, field, replace
from enum import IntEnum
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Feature
from bayestwostep.data.matching import Matched, match_features
from bayestwostep.errors import option, some
from bayestwostep.options.steps import PerSample
from bayestwostep.preparation.covariates import with_covariates
from bayestwostep.preparation.depth import (
    ENOUGH_REFERENCES,
    CountsPerMillion,
    DepthLevels,
    remove_depth,
    scale_to_totals,
)
from bayestwostep.preparation.detection import BelowDetection, find_undetected
from bayestwostep.preparation.housekeeping import Housekeeping, fit_housekeeping
from bayestwostep.preparation.normalisation import SampleRanks, Transform
from bayestwostep.preparation.rescaling import quantiles_within, rescaled
from bayestwostep.records import record, value_record


class LearnsFrom(IntEnum):
    """What a step is fitted to, which decides how often an evaluation must fit it again."""

    NOTHING = 0  # once, before the folds
    SAMPLES = 1  # in each training set
    LABELS = 2  # in each training set, and again for each permutation


AnyTransform = TypeVar("AnyTransform", bound=Transform)


class Step(NamedTuple):
    learns_from: LearnsFrom
    fit: Callable[[Dataset], list[Transform]]  # to the values as they were read


@record
class FittedPreparation:
    transforms: tuple[Transform, ...] = ()
    rescales: bool = False  # last, within each cohort

    @property
    def needed(self) -> list[str]:
        """The features that must be measured, whatever the model."""
        return [name for transform in self.transforms for name in transform.over]

    @property
    def consulted(self) -> list[str]:
        """Further features that it looks at, if a file has them."""
        return [name for transform in self.transforms for name in transform.consulted]

    @property
    def changes_values(self) -> bool:
        return bool(self.needed) or self.rescales

    def of_kind(self, kind: type[AnyTransform]) -> list[AnyTransform]:
        return [found for found in self.transforms if isinstance(found, kind)]

    def within_samples(self, samples: Dataset) -> Dataset:
        for transform in self.transforms:
            samples = transform.apply(samples)
        return samples

    def apply(self, samples: Dataset) -> Dataset:
        samples = self.within_samples(samples)
        return rescaled(samples) if self.rescales else samples


@value_record
class Preparation:
    """What is asked for. Whether and how much of it is done depends on the training samples."""

    _: KW_ONLY
    per_sample: PerSample = "auto"
    housekeeping: tuple[str, ...] = ()  # in place of the whole table, to normalise over
    no_counts: tuple[str, ...] = ()  # features that the user has said are none
    finds_undetected: bool = True
    rescales: bool = False
    enough_references: int = ENOUGH_REFERENCES  # to scale by a median ratio, and not by the total

    @property
    def steps(self) -> list[Step]:
        steps = []
        if self.housekeeping:
            steps.append(Step(LearnsFrom.LABELS, self._by_housekeeping))
        elif self.per_sample == "auto":
            remove = partial(
                remove_depth, excluded=self.no_counts, enough_references=self.enough_references
            )
            steps.append(Step(LearnsFrom.LABELS, remove))
        elif self.per_sample != "none":
            fit = scale_to_totals if self.per_sample == "total" else SampleRanks.fit
            steps.append(Step(LearnsFrom.NOTHING, fit))
        if self.finds_undetected:
            steps.append(Step(LearnsFrom.LABELS, find_undetected))
        return steps

    def _by_housekeeping(self, training: Dataset) -> list[Transform]:
        """A lab then has no total that counts could be downsampled from."""
        chosen = fit_housekeeping(training, self.housekeeping, self.no_counts)
        if self.per_sample != "auto":
            return chosen
        blocks = {transform.block for transform in chosen}
        of_counts = remove_depth(training, self.no_counts, may_downsample=False)
        return [*(own for own in of_counts if not (own.over and own.block in blocks)), *chosen]

    def fit(self, training: Dataset) -> FittedPreparation:
        transforms = (transform for step in self.steps for transform in step.fit(training))
        return FittedPreparation(tuple(transforms), self.rescales)

    def before_folds(self, data: Dataset) -> tuple[Dataset, "Preparation"]:
        """The data after a first step that learns nothing, and what is left for each fold."""
        steps = self.steps
        if not steps or steps[0].learns_from != LearnsFrom.NOTHING:
            return data, self
        once = FittedPreparation(tuple(steps[0].fit(data)))
        return once.within_samples(data), replace(self, per_sample="none")

    def notes(self, fitted: FittedPreparation, data: Dataset) -> list[str]:
        """What was done without being spelt out in an option: a line for each block and step."""
        lines = []
        for transform in fitted.transforms:
            block = transform.block
            levels = [own for own in fitted.of_kind(DepthLevels) if own.block == block]
            done = ", and ".join(own.description for own in (transform, *levels))
            within = f"In {block!r}, " if block else ""
            match transform:
                case CountsPerMillion(asked_as="auto"):
                    stops = f"{option('per_sample', 'none')} turns this off"
                    lines.append(f"{_division(transform, data)}, so {done}; {stops}.")
                case Housekeeping():
                    lines.append(_as_sentence(within + done))
                case BelowDetection():
                    lines.append(_as_sentence(within + transform.description))
        return lines


def _as_sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def _division(scaling: CountsPerMillion, data: Dataset) -> str:
    """Which features of a block are counts."""
    features, block = data.features, scaling.block
    others = np.setdiff1d(features.blocks[block], features.rows_of(scaling.over))
    if not len(others):
        return f"The block {block!r} holds counts" if block else "The values are counts"
    stay = "others are left unchanged" if len(others) > 1 else "other is left unchanged"
    names = some(features.names_of(features.sorted_by_name(others)), 3)
    return (
        f"{len(scaling.over):,} features{f' of {block!r}' if block else ''} are counts, and "
        f"{len(others):,} {stay} ({names})"
    )


NO_PREPARATION = Preparation(per_sample="none", finds_undetected=False)


@record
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
        steps = self.preparation.transforms
        over = (Feature(name, "numeric", block=step.block) for step in steps for name in step.over)
        return [*self.markers, *over]

    @property
    def consulted(self) -> list[str]:
        return self.preparation.consulted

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
