"""How a procedure is evaluated."""

from dataclasses import dataclass
from typing import Annotated, Literal

from bayestwostep.errors import option
from bayestwostep.options.rules import Duration, Options, SeveralOf, Share, Text, Texts, WholeNumber

Baseline = Literal["majority", "nb", "svm-rfe", "lasso"]

# Either would run for days, so a larger number is a slip.
_MOST_REPEATS = 1000
_MOST_PERMUTATIONS = 10_000_000


@dataclass(frozen=True, kw_only=True)
class Plan(Options):
    folds: Annotated[int | None, WholeNumber(2)] = None
    repeats: Annotated[int | None, WholeNumber(1, _MOST_REPEATS)] = None
    fold_by: Texts = ()
    holdout: Share = None
    positive: Text = None
    prevalence: Share = None
    horizon: Duration = None
    baseline: Annotated[tuple[Baseline, ...], SeveralOf(Baseline)] = ()
    permutations: Annotated[int, WholeNumber(0, _MOST_PERMUTATIONS)] = 0
    permute_within: Text = None

    def check_together(self) -> None:
        if self.folds:
            self.refuse_splits("folds", ("fold_by", "holdout"))
        if self.fold_by:
            self.refuse_splits("fold_by", ("holdout", "repeats"))

    def refuse_splits(self, way: str, others: tuple[str, ...]) -> None:
        """Stop if one of these other ways to split is given."""
        self.refuse(others, f"and {option(way)} cannot go together: choose one way to split")
