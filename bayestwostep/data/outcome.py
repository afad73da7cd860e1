"""What is to be predicted: classes, a number, or the time to an event."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np

from bayestwostep.arrays import Bools, Floats, Index, Ints

_FEWEST_ON_A_SIDE = 5  # one for each fold


class _Labelled:
    """Samples that fall into a few named sets."""

    if TYPE_CHECKING:

        @property
        def names(self) -> Sequence[str]: ...
        @property
        def labels(self) -> Ints: ...

    @property
    def count(self) -> int:
        return len(self.names)

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.labels, minlength=self.count)

    @property
    def indicators(self) -> Bools:
        """Whether each sample is in each: (sets, samples)."""
        return np.equal.outer(np.arange(self.count), self.labels)


@dataclass(frozen=True, eq=False)
class Classes(_Labelled):
    column: str
    names: Sequence[str]
    labels: Ints  # (samples,) an index into names
    drawn_from: Ints | None = None  # the sizes of the classes, if these samples are only a part

    @property
    def full_sizes(self) -> Ints:
        return self.sizes if self.drawn_from is None else self.drawn_from

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def codes(self) -> Ints:
        """Equal for samples whose outcome is the same."""
        return self.labels

    def subset(self, chosen: Index) -> "Classes":
        return replace(self, labels=self.labels[chosen])


class Graded(_Labelled, ABC):
    """An outcome that is more or less. Its `labels` only say on which side of the middle a sample
    lies, which is enough to stratify folds and to seek artefacts."""

    column: str

    @property
    def names(self) -> Sequence[str]:
        return "low", "high"

    @cached_property
    def labels(self) -> Ints:
        return self._is_high().astype(int)

    @abstractmethod
    def _is_high(self) -> Bools: ...

    @property
    @abstractmethod
    def columns(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def codes(self) -> Ints: ...

    @abstractmethod
    def subset(self, chosen: Index) -> Self: ...


@dataclass(frozen=True, eq=False)
class Continuous(Graded):
    column: str
    values: Floats  # (samples,)

    def _is_high(self) -> Bools:
        return _upper_half(self.values)

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def codes(self) -> Ints:
        return np.unique(self.values, return_inverse=True)[1]

    def subset(self, chosen: Index) -> Self:
        return replace(self, values=self.values[chosen])


@dataclass(frozen=True, eq=False)
class Survival(Graded):
    """High is a high risk."""

    column: str
    event_column: str
    times: Floats  # (samples,)
    events: Bools  # False if the time is censored

    def _is_high(self) -> Bools:
        if np.count_nonzero(~self.events) >= _FEWEST_ON_A_SIDE:
            return self.events
        return _upper_half(-self.times)

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, self.event_column

    @property
    def codes(self) -> Ints:
        codes: Ints = 2 * np.unique(self.times, return_inverse=True)[1] + ~self.events
        return codes

    def subset(self, chosen: Index) -> Self:
        return replace(self, times=self.times[chosen], events=self.events[chosen])


def _upper_half(values: Floats) -> Bools:
    """The values that tie with the median join the smaller side."""
    median = np.median(values) if len(values) else 0
    above, below = values > median, values < median
    return above if above.sum() >= below.sum() else ~below


Outcome: TypeAlias = Classes | Continuous | Survival
