"""All that a search may know of the data: the cost of giving a variable a set of parents."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bayestwostep.arrays import Floats, Ints
from bayestwostep.networks.graphs import Graph
from bayestwostep.records import value_record


@value_record
class Penalty:
    """What describing a network costs, in nats. The default is that of the BIC."""

    share: float = 1  # of (ln N) / 2, for each parameter
    arc: float = 0  # for naming each parent

    def times(self, factor: float) -> "Penalty":
        return Penalty(self.share * factor, self.arc * factor)

    def for_freedom(self, rows: int, lost: float) -> "Penalty":
        """Residuals with N - k degrees of freedom overstate their evidence by N / (N - k)."""
        return self.times(rows / max(rows - lost, 1))


BIC = Penalty()


class Neighbours(NamedTuple):
    """The costs of all families one step from a given one: (1 + parents, additions + 1).

    Row 0 keeps every parent and row i + 1 drops parents[i]. Column j adds additions[j], and the
    last column adds none. A column that names a member of the family is meaningless.
    """

    costs: Floats
    additions: Ints
    work: int  # that scoring them took, in operations on one machine word


class FamilyScore(ABC):
    """A network costs the sum of its families' costs, in nats. Sums of costs must be exact."""

    size: int  # the number of variables
    rows: int  # the number of observations
    tolerance: float  # costs that differ by less are equal but for rounding
    scanned_rows: int = 0  # that scoring a family goes through; a search subsamples if many
    has_regressions = False  # if so, a search asks for `steps`, and otherwise for `neighbours`

    @property
    def fitting_work(self) -> int:
        """The work so far on families that had to be fitted one by one."""
        return 0

    @abstractmethod
    def log_loss(self, child: int, parents: int) -> float:
        """Minus the log likelihood of the child, given its parents."""

    @abstractmethod
    def cost(self, child: int, parents: int) -> float:
        """The log loss and the penalty."""

    @abstractmethod
    def can_grow(self, child: int, parents: int) -> bool:
        """Whether one more parent could ever pay for itself."""

    def is_expensive(self, child: int, parents: Sequence[int]) -> bool:
        """Whether `neighbours` would be much quicker with fewer additions than all."""
        return False

    @abstractmethod
    def steps(self, child: int, parents: int) -> Floats:
        """The cost with each variable added or dropped, and last as it is: (variables + 1,).

        The last is exact. The others may be hopeful estimates, and the child's own is meaningless.
        """

    def neighbours(
        self, child: int, parents: Sequence[int], additions: Ints | None = None
    ) -> Neighbours:
        """By default every variable is tried as an addition."""
        raise NotImplementedError

    @abstractmethod
    def subset_costs(self, permitted: Callable[[int], Ints]) -> Callable[[int], Floats]:
        """For each child, the cost of every set of parents, indexed by its bits.

        Sets that are not `permitted` for the child cost infinity, and so may any that lose to
        one of their permitted subsets.
        """

    def mutual_information(self) -> Floats:
        """Of every pair: (variables, variables). Only mi-mdl asks, and it bins everything."""
        raise NotImplementedError

    def subsample(self, rows: int, seed: int) -> "FamilyScore":
        """The same score on about so many random rows, if that is quicker."""
        return self


def description_length(score: FamilyScore, graph: Graph) -> float:
    return sum(score.cost(child, parents) for child, parents in enumerate(graph))
