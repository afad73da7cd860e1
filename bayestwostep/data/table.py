"""A table as it was read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from bayestwostep.arrays import Ints
from bayestwostep.data.features import Features
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.samples import Samples
from bayestwostep.data.spelling import spelt
from bayestwostep.errors import errors_at
from bayestwostep.options.tables import Layout

SKETCH_CELLS = 1 << 22  # a tenth of a second's sorting
_LEAST_SKETCH = 20


class Transform(Protocol):
    @property
    def description(self) -> str: ...


@dataclass(frozen=True, eq=False, kw_only=True)
class Measurements:
    """All that a model may see of the samples that it predicts."""

    name: str  # for messages
    matrix: Matrix
    features: Features
    normalised: Transform | None = None  # within each sample, which must not be done twice
    rescaled: bool = False  # within each cohort
    cohorts: Ints | None = None  # (samples,) those that are rescaled together; by default, all
    covariates: "Measurements | None" = None  # kept apart until the features are transformed

    def spelt_out(self, feature: int) -> list[str]:
        """One feature's cells as text, with "" for missing."""
        levels = dict(enumerate(self.features.levels.get(feature, ())))
        return [levels.get(value) or spelt(value) for value in self.matrix.row(feature).tolist()]

    def sketch(self, most_cells: int = SKETCH_CELLS) -> Ints:
        """Features that stand for the table; of a tall one, fewer."""
        return self.features.sketch[: max(most_cells // self.matrix.shape[1], _LEAST_SKETCH)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Table(Measurements):
    samples: Samples
    label: str | None = None  # the annotation that holds the class, number or time
    event: str | None = None  # that which says whether a time ended in an event
    is_graded: bool = False  # the label is a number or a time
    label_in_table: bool = False  # and not in a sheet
    layout: Layout = "samples"
    corner: str = ""  # the heading over the names of the rows
    cuts: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # of binned features
    recipe: Mapping[str, Any] | None = None  # as JSON, if one of our commands wrote the table
    evidence: Mapping[str, str] = field(default_factory=dict)  # what decided each role
    names_come_first: bool = True  # that the first column names the rows
    notes: tuple[str, ...] = ()  # what reading assumed
    warnings: tuple[str, ...] = ()  # what it left out
    missing_words: tuple[str, ...] = ()  # that its labels had

    @property
    def labels(self) -> list[str]:
        """Each sample's class, or "" for none."""
        if self.label is None:
            return [""] * len(self.samples)
        return self.samples.annotations[self.label]

    def annotation(self, column: str) -> list[str]:
        with errors_at(self.name):
            return self.samples.column(column)

    def with_column_aside(self, feature: int) -> "Table":
        """The same, with a feature turned into a column that describes the samples."""
        samples = self.samples.with_column(self.features.names[feature], self.spelt_out(feature))
        return replace(self.without_features([feature]), samples=samples)

    def warning(self, *warnings: str) -> "Table":
        return replace(self, warnings=(*self.warnings, *warnings))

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
