"""What fitting needs: the measurements, outcome and design of samples in a fixed order."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayestwostep.arrays import Index, Ints
from bayestwostep.data.design import Design
from bayestwostep.data.outcome import Classes
from bayestwostep.data.samples import Samples, numbered
from bayestwostep.data.table import Measurements, Table
from bayestwostep.errors import errors_at


@dataclass(frozen=True, kw_only=True)
class Dataset(Measurements):
    outcome: Classes
    design: Design
    table_samples: Samples  # all of the table's, in its order
    rows: Ints  # (samples,) where each is among those

    @staticmethod
    def of(table: Table) -> "Dataset":
        """With no design yet: `guards` finds that."""
        rows = table.samples.order_by_id()
        class_names, labels = numbered(table.labels)
        return Dataset(
            name=table.name,
            matrix=table.matrix.subset(samples=rows).compacted(),
            features=table.features,
            outcome=Classes(table.label or "", class_names, labels[rows]),
            design=Design(),
            table_samples=table.samples,
            rows=rows,
        )

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def ids(self) -> list[str]:
        return [self.table_samples.ids[row] for row in self.rows.tolist()]

    @property
    def units(self) -> Ints:
        """What counts as one independent observation: each sample's group, numbered from 0."""
        if self.design.groups is None:
            return np.arange(len(self))
        return np.unique(self.design.groups.codes, return_inverse=True)[1]

    @property
    def strata(self) -> Ints | None:
        return self.design.strata

    def strata_of(self, chosen: Index) -> Ints | None:
        return None if self.design.strata is None else self.design.strata[chosen]

    def annotation(self, column: str) -> list[str]:
        with errors_at(self.name):
            cells = self.table_samples.column(column)
        return [cells[row] for row in self.rows.tolist()]

    def with_samples(self, chosen: Index) -> "Dataset":
        return replace(
            self,
            matrix=self.matrix.subset(samples=chosen),
            outcome=self.outcome.subset(chosen),
            design=self.design.subset(chosen),
            rows=self.rows[chosen],
        )

    def with_design(self, **parts: Any) -> "Dataset":
        return replace(self, design=replace(self.design, **parts))

    def with_labels(self, labels: Ints) -> "Dataset":
        return replace(self, outcome=replace(self.outcome, labels=labels))

    def measurements_of(self, chosen: Index) -> Measurements:
        """Some samples without their outcome, to be predicted."""
        matrix = self.matrix.subset(samples=chosen)
        return Measurements(
            name=self.name, matrix=matrix, features=self.features, normalised=self.normalised
        )
