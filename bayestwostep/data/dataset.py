"""What fitting needs: the measurements, outcome and design of samples in a fixed order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayestwostep.arrays import EVERY, Index, Ints
from bayestwostep.data.design import Design
from bayestwostep.data.graded import graded_outcome
from bayestwostep.data.outcome import Classes, Outcome
from bayestwostep.data.samples import Samples, numbered
from bayestwostep.data.spelling import find
from bayestwostep.data.table import Measurements, Table
from bayestwostep.errors import DataError, errors_at, option, some


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset(Measurements):
    outcome: Outcome
    design: Design
    table_samples: Samples  # all of the table's, in its order
    rows: Ints  # (samples,) where each is among those

    @staticmethod
    def of(table: Table) -> "Dataset":
        """With no design yet: `guards` finds that."""
        rows = table.samples.order_by_id
        outcome = (
            graded_outcome(table)
            if table.is_graded
            else Classes(table.label or "", *numbered(table.labels))
        )
        return Dataset(
            name=table.name,
            matrix=table.matrix.subset(samples=rows).compacted(),
            features=table.features,
            outcome=outcome.subset(rows),
            design=Design(),
            table_samples=table.samples,
            rows=rows,
        )

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def ids(self) -> list[str]:
        return list(map(self.table_samples.ids.__getitem__, self.rows.tolist()))

    @property
    def units(self) -> Ints:
        """What counts as one independent observation: each sample's group, numbered from 0."""
        if self.design.groups is None:
            return np.arange(len(self))
        return np.unique(self.design.groups.codes, return_inverse=True)[1]

    @property
    def strata(self) -> Ints | None:
        return self.design.strata

    @property
    def batches_in_table_order(self) -> Ints | None:
        batches = self.design.batches
        return None if batches is None else batches.codes[np.argsort(self.rows)]

    def strata_of(self, chosen: Index) -> Ints | None:
        return None if self.design.strata is None else self.design.strata[chosen]

    def annotation(self, column: str) -> list[str]:
        with errors_at(self.name):
            cells = self.table_samples.column(column)
        return [cells[row] for row in self.rows.tolist()]

    def positions_of(self, names: Sequence[str], given_to: str) -> Ints:
        """Of the features that an option names, each once."""
        positions = self.features.positions
        found = {name: name if name in positions else find(name, positions) for name in names}
        if absent := [name for name, spelt in found.items() if spelt is None]:
            raise DataError(
                f"{option(given_to)} names {some(absent)}, which the table does not have."
            )
        return np.array([positions[name] for name in dict.fromkeys(found.values()) if name], int)

    def with_samples(self, chosen: Index) -> "Dataset":
        return replace(
            self,
            matrix=self.matrix.subset(samples=chosen),
            outcome=self.outcome.subset(chosen),
            design=self.design.subset(chosen),
            rows=self.rows[chosen],
            covariates=self._covariates_of(chosen),
        )

    def with_design(self, **parts: Any) -> "Dataset":
        return replace(self, design=replace(self.design, **parts))

    def _covariates_of(self, chosen: Index) -> Measurements | None:
        if self.covariates is None:
            return None
        return replace(self.covariates, matrix=self.covariates.matrix.subset(samples=chosen))

    def measurements_of(self, chosen: Index = EVERY) -> Measurements:
        """Some samples without their outcome, to be predicted."""
        batches = self.design.batches
        return Measurements(
            name=self.name,
            matrix=self.matrix.subset(samples=chosen),
            features=self.features,
            normalised=self.normalised,
            rescaled=self.rescaled,
            cohorts=None if batches is None else batches.codes[chosen],
            covariates=self._covariates_of(chosen),
        )
