"""The features that a model reads, and the fitted transforms that come before it."""

from dataclasses import dataclass, replace

import numpy as np

from bayestwostep.data.covariates import AnyMeasurements, with_covariates_joined
from bayestwostep.data.features import Feature
from bayestwostep.data.matching import Matched, match_features
from bayestwostep.data.table import Measurements
from bayestwostep.panels.housekeeping import Housekeeping
from bayestwostep.panels.normalisation import Normalisation
from bayestwostep.panels.rescaling import quantiles_within


@dataclass(frozen=True, eq=False)
class Inputs:
    features: tuple[Feature, ...] = ()  # any covariates, and the markers
    normalisation: Normalisation | Housekeeping | None = None
    rescales: bool = False  # the markers, within each cohort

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
        """All that must be measured: the markers, and the features of the transforms."""
        over = self.normalisation.over if self.normalisation else ()
        return [*self.markers, *(Feature(name, "numeric") for name in over)]

    @property
    def transforms_scale(self) -> bool:
        return self.normalisation is not None or self.rescales

    @property
    def is_thinned(self) -> bool:
        return isinstance(self.normalisation, Normalisation) and self.normalisation.cap is not None

    def transformed(self, samples: AnyMeasurements) -> AnyMeasurements:
        """As far as that is done to each sample alone."""
        normalised = self.normalisation.apply(samples) if self.normalisation else samples
        return with_covariates_joined(normalised)

    def read(self, samples: Measurements) -> Matched:
        matched = match_features(self.features, self.transformed(samples))
        if not self.rescales or samples.rescaled:
            return matched
        is_amount = np.array(
            [f.kind == "numeric" and not f.is_covariate for f in self.features], bool
        )
        return replace(matched, values=quantiles_within(matched.values, is_amount, samples.cohorts))
