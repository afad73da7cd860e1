"""The one form that a table has, from the end of reading to the start of writing."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from bayestwostep.arrays import EVERY, Bools, Codes, Index, Ints
from bayestwostep.counting.repeated import Visits, varies_within_groups
from bayestwostep.data.design import Design
from bayestwostep.data.features import Features, Kind
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.outcomes.classes import Classes, NoOutcome
from bayestwostep.data.outcomes.outcome import Outcome
from bayestwostep.data.outcomes.predictions import HeldOutScores
from bayestwostep.data.samples import Samples
from bayestwostep.data.spelling import find, spelt
from bayestwostep.data.storage import StackedMatrix
from bayestwostep.errors import DataError, errors_at, option, some
from bayestwostep.options.samples import Change
from bayestwostep.options.tables import Layout
from bayestwostep.records import record

SKETCH_CELLS = 1 << 22  # a tenth of a second's sorting
_LEAST_SKETCH = 20


@record
class Origin:
    """How a dataset lay in its file, and what reading made of that."""

    _: KW_ONLY
    layout: Layout = "samples"
    corner: str = ""  # the heading over the names of the rows
    names_come_first: bool = True  # that the first column names the rows
    label_in_table: bool = False  # and not in a sheet
    recipe: Mapping[str, Any] | None = None  # as JSON, if one of our commands wrote the table
    evidence: Mapping[str, str] = field(default_factory=dict)  # what decided each role
    missing_words: tuple[str, ...] = ()  # that its labels had
    sheet_columns: Mapping[str, str] = field(default_factory=dict)  # each with its sheet's name
    change: Change | None = None  # as it was settled, if each row is one


@record
class Dataset:
    """Every part has the samples in the same order."""

    _: KW_ONLY
    name: str  # for messages
    matrix: Matrix
    features: Features
    samples: Samples
    outcome: Outcome  # none until `preparation` has read it from the columns
    design: Design = field(default_factory=Design)
    label: str | None = None  # the column that holds the class, number or time
    event: str | None = None  # that which says whether a time ended in an event
    origin: Origin = field(default_factory=Origin)
    notes: tuple[str, ...] = ()  # what was assumed
    warnings: tuple[str, ...] = ()  # what was left out

    @staticmethod
    def of(
        name: str, matrix: Matrix, features: Features, samples: Samples, **known: Any
    ) -> "Dataset":
        parts: dict[str, Any] = {"outcome": NoOutcome.of(len(samples))} | known
        return Dataset(name=name, matrix=matrix, features=features, samples=samples, **parts)

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def labels(self) -> list[str]:
        """Each sample's cell in the column of the outcome, or "" for none."""
        return [""] * len(self) if self.label is None else self.samples.column(self.label)

    @property
    def classes(self) -> Classes:
        """The outcome, for a method whose options have been refused for any other."""
        assert isinstance(self.outcome, Classes)
        return self.outcome

    @cached_property
    def units(self) -> Ints:
        """What counts as one independent observation: each sample's group, numbered from 0."""
        if self.design.groups is None:
            return np.arange(len(self))
        return np.unique(self.design.groups.codes, return_inverse=True)[1]

    @cached_property
    def visits(self) -> Visits | None:
        """For tests, if the outcome varies within groups."""
        return self.visits_among(EVERY)

    def visits_among(self, chosen: Index) -> Visits | None:
        if self.design.groups is None:
            return None
        outcome, groups = self.outcome.subset(chosen), self.design.groups.codes[chosen]
        if not varies_within_groups(outcome.codes, groups):
            return None
        batches = self.batch_codes_of(chosen)
        return Visits.of(outcome.tested_responses(batches), outcome.codes, groups, batches)

    @property
    def batch_codes(self) -> Ints | None:
        return self.design.batch_codes

    def batch_codes_of(self, chosen: Index) -> Ints | None:
        return None if self.batch_codes is None else self.batch_codes[chosen]

    def held_out(self, tested: Ints) -> HeldOutScores:
        return self.outcome.held_out(tested, self.units[tested], self.batch_codes_of(tested))

    def annotation(self, column: str) -> list[str]:
        batches = self.design.batches
        if batches and len(batches.columns) > 1 and column == batches.column:
            return [batches.names[code] for code in batches.codes.tolist()]
        with errors_at(self.name):
            return self.samples.column(column)

    def column_named(self, column: str) -> str:
        with errors_at(self.name):
            return self.samples.column_named(column)

    def file_of(self, column: str) -> str:
        of_sheet = self.origin.sheet_columns
        return of_sheet.get(find(column, of_sheet) or column, self.name)

    def positions_of(self, names: Sequence[str], given_to: str) -> Ints:
        """Of the features that an option names, each once."""
        positions = self.features.positions
        found = {name: name if name in positions else find(name, positions) for name in names}
        if absent := [name for name, spelt in found.items() if spelt is None]:
            raise DataError(
                f"{option(given_to)} names {some(absent)}, which the table does not have."
            )
        return np.array([positions[name] for name in dict.fromkeys(found.values()) if name], int)

    def spelt_out(self, feature: int) -> list[str]:
        """One feature's cells as text, with "" for missing."""
        levels = dict(enumerate(self.features.levels.get(feature, ())))
        return [levels.get(value) or spelt(value) for value in self.matrix.row(feature).tolist()]

    def sketch(self, among: Ints | None = None) -> Ints:
        """Features that stand for the table, or for some of its features; of a tall one, fewer."""
        drawn = self.features.sketch if among is None else self.features.drawn_by_name(among)
        return drawn[: max(SKETCH_CELLS // len(self), _LEAST_SKETCH)]

    def has_block(self, name: str) -> Bools:
        """Whether each sample has any value of it: (samples,)."""
        found = np.zeros(len(self), bool)
        members = self.features.members_of(name)
        if len(members) and not np.isnan(self.matrix.row(members[0])).any():
            return ~found
        for _, values in self.matrix.subset(members).blocks():
            found |= ~np.isnan(values).all(axis=0)
            if found.all():
                break
        return found

    def warning(self, *warnings: str) -> "Dataset":
        return replace(self, warnings=(*self.warnings, *warnings))

    def noting(self, *notes: str) -> "Dataset":
        return replace(self, notes=(*self.notes, *notes))

    def with_labels(self, column: str, labels: list[str]) -> "Dataset":
        return replace(self, label=column, samples=self.samples.with_column(column, labels))

    def with_design(self, **parts: Any) -> "Dataset":
        return replace(self, design=replace(self.design, **parts))

    def with_samples(self, chosen: Index) -> "Dataset":
        return replace(
            self,
            matrix=self.matrix.subset(samples=chosen),
            samples=self.samples.subset(chosen),
            outcome=self.outcome.subset(chosen),
            design=self.design.subset(chosen),
        )

    def in_id_order(self) -> "Dataset":
        """The order for fitting, so that the order in the file changes no result."""
        data = self.with_samples(self.samples.order_by_id()) if self.samples.identified else self
        return replace(data, matrix=data.matrix.compacted())

    def in_file_order(self) -> "Dataset":
        """The order for writing."""
        rows = self.samples.file_rows
        return self if rows is None else self.with_samples(np.argsort(rows))

    def without_outcome(self) -> "Dataset":
        """All that a model may see of the samples that it predicts."""
        samples = self.samples.without_columns(self.outcome.columns)
        hidden = NoOutcome.of(len(self))
        return replace(self, samples=samples, outcome=hidden, label=None, event=None)

    def with_features(self, chosen: Sequence[int]) -> "Dataset":
        matrix = self.matrix.subset(features=np.asarray(chosen, int))
        return replace(self, matrix=matrix, features=self.features.subset(chosen))

    def without_features(self, dropped: Sequence[int]) -> "Dataset":
        return self.with_features(sorted(set(range(len(self.features))).difference(dropped)))

    def with_column_aside(self, feature: int) -> "Dataset":
        """The same, with a feature turned into a column that describes the samples."""
        samples = self.samples.with_column(self.features.names[feature], self.spelt_out(feature))
        return replace(self.without_features([feature]), samples=samples)

    def with_block(self, features: Features, values: Matrix) -> "Dataset":
        """With further features after its own."""
        matrix = StackedMatrix.of_parts(self.matrix, values)
        return replace(self, matrix=matrix, features=self.features.followed_by(features))

    def with_values(self, rows: Ints, values: Matrix, kind: Kind | Codes) -> "Dataset":
        """With some features transformed."""
        places = np.arange(len(self.features))
        places[rows] = len(places) + np.arange(len(rows))
        matrix = StackedMatrix.of_parts(self.matrix, values).subset(places)
        return replace(self, matrix=matrix, features=self.features.with_kind(rows, kind))
