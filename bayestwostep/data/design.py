"""The design of a study: what ties its samples together, apart from the outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayestwostep.arrays import Index, Ints
from bayestwostep.data import names
from bayestwostep.data.samples import numbered
from bayestwostep.data.spelling import folded
from bayestwostep.data.table import Table
from bayestwostep.errors import errors_at
from bayestwostep.options.steps import means_none

_FAMILIES_PER_CLASS = 5  # with fewer, PLINK's family column most likely holds populations


@dataclass(frozen=True)
class Factor:
    """A column that divides the samples."""

    column: str
    codes: Ints  # (samples,)

    def subset(self, chosen: Index) -> "Factor":
        return replace(self, codes=self.codes[chosen])


@dataclass(frozen=True)
class Design:
    groups: Factor | None = None  # samples of one group are never split

    def subset(self, chosen: Index) -> "Design":
        return Design(self.groups and self.groups.subset(chosen))


def design_of(table: Table, rows: Ints, group: str | None = None) -> Design:
    """For these rows of the table. `group` names a column, or none; by default one is sought."""
    if group is None:
        column = _evident_group(table)
    elif means_none(group):
        column = None
    else:
        with errors_at(table.name):
            column = table.samples.column_named(group)
    if column is None:
        return Design()
    cells = table.samples.annotations[column]
    return Design(Factor(column, _group_numbers([cells[row] for row in rows.tolist()])))


def _evident_group(table: Table) -> str | None:
    """The coarsest column that is named like patient or family, and whose values repeat."""
    classes = len(set(table.labels))
    group_counts = {}
    for name, cells in table.samples.annotations.items():
        if name == table.label or not (names.names_groups(name) or name == "FID"):
            continue
        filled = [cell for cell in cells if cell]
        distinct = len(set(filled))
        fewest = _FAMILIES_PER_CLASS * classes if name == "FID" else 1
        if fewest < distinct < len(filled):
            group_counts[name] = distinct
    return min(group_counts, key=group_counts.__getitem__, default=None)


def _group_numbers(cells: Sequence[str]) -> Ints:
    """A sample with an empty cell is a group of its own."""
    _, numbers = numbered([folded(cell) for cell in cells])
    empty = np.array([not cell for cell in cells])
    return np.where(empty, len(cells) + np.arange(len(cells)), numbers)
