"""The features that a model reads, and the fitted preparation that comes before it."""

from dataclasses import dataclass, field, replace

import numpy as np

from bayestwostep.data.covariates import with_covariates
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Feature
from bayestwostep.data.matching import Matched, match_features
from bayestwostep.preparation.preparation import FittedPreparation
from bayestwostep.preparation.rescaling import quantiles_within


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
