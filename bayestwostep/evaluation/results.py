"""An evaluation's held-out predictions, and the tables that every kind of outcome has."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.data.columns import Columns, columns_of
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.spelling import is_number
from bayestwostep.evaluation.intervals import Estimate, wilson
from bayestwostep.evaluation.methods import COVARIATES, OWN_METHOD, Tested
from bayestwostep.evaluation.metrics import Key, stability
from bayestwostep.evaluation.splits import Fold
from bayestwostep.options.evaluation import Plan

_DECIMALS = 6
_TIE = 1e-12
_MOST_COHORTS = 50  # about a page of a forest plot


@dataclass(frozen=True, eq=False)
class PermutationTest:
    observed: float
    null: Floats  # NaN where the permuted labels could not be evaluated

    @property
    def p(self) -> float:
        worse = int((self.null < self.observed - _TIE).sum())
        return (len(self.null) - worse + 1) / (len(self.null) + 1)


@dataclass(frozen=True, eq=False)
class Confounder:
    """Something other than the features that predicts the outcome."""

    name: str
    own: float  # by the evaluation's `ranking_metric`
    panel_within: Estimate | None  # its levels; None if the outcome never varies there
    is_column: bool = True  # and not worked out from the values
    is_removed: bool = False  # from the features, before the panel saw them


@dataclass(frozen=True, eq=False, kw_only=True)
class Evaluation(ABC):
    splitting: str  # in words
    data: Dataset  # that was tested
    plan: Plan
    candidates: int  # features that a panel could be chosen from
    folds: list[Fold]
    tested: dict[str, list[Tested]]  # by method, one per fold
    seed: int
    is_locked: bool = False  # one model, fitted before these samples were seen
    covariates: tuple[str, ...] = ()
    permutation: PermutationTest | None = None
    confounders: tuple[Confounder, ...] = ()
    seems_preselected: bool = False
    leaked_share: float = 0  # of the tested samples, which fixed folds part from their group
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    @abstractmethod
    def main_metric(self) -> str:
        """That the verdict and the permutation test go by."""

    @property
    @abstractmethod
    def chance(self) -> float:
        """Its value with no feature."""

    @property
    @abstractmethod
    def ranking_metric(self) -> str:
        """That which needs only an order of the samples."""

    @abstractmethod
    def statistic(self) -> float:
        """The main metric on the first split."""

    @abstractmethod
    def _measured(self) -> dict[str, dict[Key, Estimate]]:
        """Each method's metrics."""

    @abstractmethod
    def of_cohort(self, members: Bools) -> dict[str, Estimate]:
        """The panel's main and ranking metrics on some samples, if they can give them."""

    @abstractmethod
    def ranking_within(self, strata: Ints) -> Estimate | None:
        """The panel's, if these strata are batches too. Samples in stratum -1 are left out."""

    @abstractmethod
    def size_figures(self, method: str, size: int) -> dict[str, float]:
        """When the method is held to a panel size."""

    @abstractmethod
    def _predicted_columns(self, samples: Ints) -> Columns:
        """The truth and the panel's predictions, for the samples of every fold in turn."""

    @property
    def ranking_chance(self) -> float:
        return 0 if self.ranking_metric == "spearman" else 1 / 2

    @cached_property
    def units(self) -> Ints:
        return self.data.units

    def by_split(self, method: str = OWN_METHOD) -> list[list[tuple[Ints, Tested]]]:
        """Each fold's samples, with what the method made of them."""
        splits: dict[str, list[tuple[Ints, Tested]]] = {}
        for fold, tested in zip(self.folds, self.tested[method]):
            splits.setdefault(fold.split, []).append((np.flatnonzero(fold.test), tested))
        return list(splits.values())

    def _crossed(self, strata: Ints) -> Ints:
        batches = self.data.strata
        return strata if batches is None else strata + batches * (strata.max() + 1)

    @cached_property
    def estimates(self) -> dict[str, dict[Key, Estimate]]:
        estimates = {name: own | self._about_panels(name) for name, own in self._measured().items()}
        if self.permutation is not None:
            p, labellings = self.permutation.p, len(self.permutation.null) + 1
            estimates[OWN_METHOD][Key("permutation_p")] = Estimate(p, *wilson(p, labellings))
        return estimates

    @cached_property
    def cohorts(self) -> dict[str, dict[str, Estimate]]:
        """The figures of each batch; or else of each named fold of the user's one split."""
        batches, columns = self.data.design.batches, self.plan.fold_by
        if batches is None and len(columns) != 1:
            return {}
        cells = np.array(self.data.annotation(batches.column if batches else columns[0]), object)
        if batches is None and all(map(is_number, set(cells))):
            return {}
        codes = batches.codes if batches else np.unique(cells, return_inverse=True)[1]
        distinct, firsts = np.unique(codes, return_index=True)
        if not 1 < len(distinct) <= _MOST_COHORTS:
            return {}
        found = {name: self.of_cohort(codes == code) for code, name in zip(distinct, cells[firsts])}
        return {name: figures for name, figures in found.items() if figures}

    def _about_panels(self, method: str) -> dict[Key, Estimate]:
        panels = [tested.markers for tested in self.tested[method]]
        sizes = list(map(len, panels))
        if method == COVARIATES:
            return {}
        mean, smallest, largest = float(np.mean(sizes)), min(sizes), max(sizes)
        size = Estimate(mean) if smallest == largest else Estimate(mean, smallest, largest)
        found = {Key("panel_size"): size}
        if len(panels) > 1 and largest:
            found[Key("stability")] = Estimate(stability(panels, self.candidates))
        return found

    def metric_table(self) -> Columns:
        rows: list[tuple[str, str, str | None, Estimate]] = []
        for method, found in self.estimates.items():
            for key in sorted(found, key=lambda key: key.label is not None):  # overall ones first
                name = None if key.label is None else self.data.outcome.names[key.label]
                rows.append((method, key.metric, name, found[key]))
        for confounder in self.confounders:
            method = f"check:{confounder.name}"
            rows.append((method, f"own_{self.ranking_metric}", None, Estimate(confounder.own)))
            if within := confounder.panel_within:
                rows.append((method, f"{self.ranking_metric}_within", None, within))
        for name, figures in self.cohorts.items():
            rows += [(f"cohort:{name}", f"{m}_within", None, own) for m, own in figures.items()]
        cells = ((*row, *map(_rounded, (own.value, own.low, own.high))) for *row, own in rows)
        return columns_of("method metric class estimate low high", cells)

    def prediction_table(self) -> Columns:
        ids, by_fold = self.data.ids, [np.flatnonzero(fold.test) for fold in self.folds]
        rows = (
            (ids[sample], fold.split, fold.name)
            for fold, samples in zip(self.folds, by_fold)
            for sample in samples.tolist()
        )
        return columns_of("sample split fold", rows) | self._predicted_columns(
            np.concatenate(by_fold)
        )

    def marker_shares(self) -> dict[str, float]:
        """The share of folds that chose each feature, highest first."""
        chosen = Counter(marker for tested in self.tested[OWN_METHOD] for marker in tested.markers)
        ordered = sorted(chosen, key=lambda marker: (-chosen[marker], marker))
        return {marker: chosen[marker] / len(self.folds) for marker in ordered}

    def stability_table(self) -> Columns:
        return columns_of("feature share", self.marker_shares().items())


def _rounded(figure: float | None) -> float | None:
    return None if figure is None else round(float(figure), _DECIMALS) + 0.0  # which makes -0 0
