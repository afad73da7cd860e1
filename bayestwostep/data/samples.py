"""What is known of a table's samples: their IDs, and the columns that describe them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import overload

import numpy as np

from bayestwostep.arrays import Ints
from bayestwostep.data.spelling import find
from bayestwostep.errors import DataError, some


class RowNumbers(Sequence[str]):
    """Stand-in IDs 1, 2, 3..., which for a million rows are not worth storing."""

    def __init__(self, count: int) -> None:
        self._numbers = range(1, count + 1)

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        if isinstance(index, slice):
            return list(map(str, self._numbers[index]))
        return str(self._numbers[index])


@dataclass(frozen=True, eq=False)
class Samples:
    ids: Sequence[str]  # row numbers from 1 unless `identified`
    identified: bool = True
    annotations: Mapping[str, list[str]] = field(default_factory=dict)  # "" is missing

    def __len__(self) -> int:
        return len(self.ids)

    def column_named(self, name: str) -> str:
        """An annotation's name as the table spells it."""
        if (found := find(name, self.annotations)) is None:
            raise DataError(
                f"there is no column {name!r} in the table or its sample sheet "
                f"(columns that describe samples: {some(self.annotations, 12) or 'none'})."
            )
        return found

    def column(self, name: str) -> list[str]:
        return self.annotations[self.column_named(name)]

    def with_column(self, name: str, cells: list[str]) -> "Samples":
        return replace(self, annotations={**self.annotations, name: cells})

    def subset(self, chosen: Sequence[int]) -> "Samples":
        annotations = {name: [cells[i] for i in chosen] for name, cells in self.annotations.items()}
        return replace(self, ids=[self.ids[i] for i in chosen], annotations=annotations)

    @cached_property
    def order_by_id(self) -> Ints:
        """The order in which samples are used, so that the order in the file changes no result."""
        if not self.identified:
            return np.arange(len(self))
        keys = [f"{name.casefold()}\0{name}" for name in self.ids]
        return np.array(sorted(range(len(keys)), key=keys.__getitem__))


def numbered(cells: Sequence[str]) -> tuple[list[str], Ints]:
    """The distinct cells in order, and which of them each cell is."""
    distinct = sorted(set(cells))
    number = {cell: i for i, cell in enumerate(distinct)}
    return distinct, np.fromiter(map(number.__getitem__, cells), int, len(cells))
