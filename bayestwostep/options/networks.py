"""How a network is learnt."""

from dataclasses import dataclass
from typing import Annotated, Literal

from bayestwostep.errors import UsageError, option
from bayestwostep.options.rules import Number, OneOf, Options, WholeNumber
from bayestwostep.options.steps import MOST_LEVELS

Search = Literal["order", "mi-mdl", "exact"]
PenaltyName = Literal["sparse", "bic"]

# Either would run for days on a large table, so a larger number is a slip.
_MOST_EFFORT = 1000
_MOST_REPLICATES = 100_000


@dataclass(frozen=True, kw_only=True)
class SearchOptions(Options):
    search: Annotated[Search, OneOf(Search)] = "order"
    penalty: Annotated[PenaltyName | None, OneOf(PenaltyName)] = None
    effort: Annotated[float | None, Number(0, _MOST_EFFORT)] = None
    max_parents: Annotated[int | None, WholeNumber(0)] = None
    bootstrap: Annotated[int, WholeNumber(0, _MOST_REPLICATES)] = 0
    threshold: Annotated[float | None, Number(0, 1, excluded=(0,))] = None
    bins: Annotated[int | None, WholeNumber(2, MOST_LEVELS)] = None

    @property
    def is_sparse(self) -> bool:
        """The published search keeps the BIC."""
        return self.penalty == "sparse" if self.penalty else self.search != "mi-mdl"

    def check_together(self) -> None:
        if self.effort is not None and self.search != "order":
            raise UsageError(
                f"{option('effort')} is for the default search, not for {self.search}."
            )
        if self.threshold is not None and not self.bootstrap:
            raise UsageError(f"{option('threshold')} needs {option('bootstrap')}.")
