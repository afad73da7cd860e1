"""A table as it was read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bayestwostep.data.features import Features
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.samples import Samples
from bayestwostep.options.tables import Layout


@dataclass(frozen=True, kw_only=True)
class Measurements:
    """All that a model may see of the samples that it predicts."""

    name: str  # for messages
    matrix: Matrix
    features: Features
    normalised: bool = False  # within each sample, which must not be done twice


@dataclass(frozen=True, kw_only=True)
class Table(Measurements):
    samples: Samples
    label: str | None = None  # the annotation that holds the class
    label_in_table: bool = False  # and not in a sheet
    layout: Layout = "samples"
    corner: str = ""  # the heading over the names of the rows
    cuts: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # of binned features
    recipe: Mapping[str, Any] | None = None  # as JSON, if one of our commands wrote the table
    notes: tuple[str, ...] = ()  # what reading left out or assumed

    @property
    def labels(self) -> list[str]:
        """Each sample's class, or "" for none."""
        if self.label is None:
            return [""] * len(self.samples)
        return self.samples.annotations[self.label]

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes))

    def with_labels(self, column: str, labels: list[str]) -> "Table":
        return replace(self, label=column, samples=self.samples.with_column(column, labels))

    def with_features(self, chosen: Sequence[int]) -> "Table":
        matrix = self.matrix.subset(features=np.asarray(chosen, int))
        return replace(self, matrix=matrix, features=self.features.subset(chosen))

    def without_features(self, dropped: Sequence[int]) -> "Table":
        return self.with_features(sorted(set(range(len(self.features))).difference(dropped)))

    def with_samples(self, chosen: Sequence[int]) -> "Table":
        matrix = self.matrix.subset(samples=np.asarray(chosen, int))
        return replace(self, matrix=matrix, samples=self.samples.subset(chosen))
