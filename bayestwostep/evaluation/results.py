"""An evaluation's held-out predictions, and the tables that every kind of outcome has."""

from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, ClassVar, Generic, Self, TypeAlias, TypeVar, cast

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.counting.strata import balancing_weights
from bayestwostep.data.columns import Columns, columns_of, joined_columns
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.outcomes.outcome import Outcome
from bayestwostep.data.outcomes.predictions import Prediction
from bayestwostep.data.spelling import is_number
from bayestwostep.evaluation.intervals import Estimate, wilson
from bayestwostep.evaluation.methods import COVARIATES, OWN_METHOD, Tested
from bayestwostep.evaluation.metrics import Key, stability
from bayestwostep.evaluation.splits import Fold
from bayestwostep.options.commands import Plan

_DECIMALS = 6
_TIE = 1e-12
_MOST_COHORTS = 50  # about a page of a forest plot

AnyOutcome = TypeVar("AnyOutcome", bound=Outcome)
AnyPrediction = TypeVar("AnyPrediction", bound=Prediction)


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


@dataclass(frozen=True, eq=False)
class Split(Generic[AnyPrediction]):
    """The held-out predictions of one split's folds together."""

    samples: Ints
    folds: Ints  # (samples,)
    prediction: AnyPrediction
    strata: Ints  # (samples,) of the outcome
    batches: Ints | None

    @cached_property
    def weights(self) -> Floats:
        """Of the samples, so that no batch favours a class."""
        return balancing_weights(self.strata, self.batches)

    def part(self, chosen: Bools) -> Self:
        batches = None if self.batches is None else self.batches[chosen]
        parts = self.samples[chosen], self.folds[chosen], self.prediction.subset(chosen)
        return type(self)(*parts, self.strata[chosen], batches)


@dataclass(frozen=True, eq=False, kw_only=True)
class Evaluation(ABC, Generic[AnyOutcome, AnyPrediction]):
    """Each kind of outcome has a subclass, which gives its metrics."""

    main_metric: ClassVar[str]  # that the verdict and the permutation test go by
    ranking_metric: ClassVar[str]  # that which needs only an order of the samples
    ranking_chance: ClassVar[float] = 1 / 2

    splitting: str  # in words
    data: Dataset  # that was tested
    plan: Plan
    folds: list[Fold]
    tested: dict[str, list[Tested]]  # by method, one per fold
    seed: int = 0
    is_locked: bool = False  # one model, fitted before these samples were seen
    permutation: PermutationTest | None = None
    confounders: tuple[Confounder, ...] = ()
    seems_preselected: bool = False
    leaked_share: float = 0  # of the tested samples, which fixed folds part from their group
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @classmethod
    @abstractmethod
    def check_plan(cls, plan: Plan, outcome: AnyOutcome) -> None:
        """Refuse options that do not fit the outcome."""

    @property
    def outcome(self) -> AnyOutcome:
        return cast(AnyOutcome, self.data.outcome)

    @property
    def covariates(self) -> list[str]:
        return self.data.features.names_of(self.data.features.covariates)

    @property
    def chance(self) -> float:
        """The main metric with no feature."""
        return self.ranking_chance

    @property
    def positive(self) -> int | None:
        """The class of the cases, if there is one."""
        return None

    @property
    def horizon(self) -> float | None:
        """The time at which survival is measured."""
        return None

    def confusion(self) -> Floats | None:
        """Samples by (class, call), averaged over the splits."""
        return None

    def for_population(self, prediction: AnyPrediction) -> AnyPrediction:
        if self.plan.prevalence is None or self.positive is None:
            return prediction
        return prediction.at_prevalence(self.plan.prevalence, self.positive)

    @abstractmethod
    def ranking_by(self, values: Floats, are_ordered: bool, data: Dataset) -> float:
        """The ranking metric of one quantity. A category scores the outcome's mean in it."""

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
    def size_metrics(self, method: str, size: int) -> dict[str, float]:
        """When the method is held to a panel size."""

    @cached_property
    def units(self) -> Ints:
        return self.data.units

    def splits(
        self, method: str = OWN_METHOD, size: int | None = None
    ) -> list[Split[AnyPrediction]]:
        """Of a method; or of its models of one size."""
        by_split: dict[str, list[tuple[Ints, Prediction]]] = {}
        for fold, tested in zip(self.folds, self.tested[method]):
            prediction = tested.by_size[size] if size else tested.prediction
            by_split.setdefault(fold.split, []).append((np.flatnonzero(fold.test), prediction))
        splits = []
        for folds in by_split.values():
            members, (first, *others) = zip(*folds)
            samples = np.concatenate(members)
            numbers = np.arange(len(folds)).repeat(list(map(len, members)))
            strata, batches = self.outcome.strata[samples], self.data.batch_codes_of(samples)
            splits.append(Split(samples, numbers, first.followed_by(others), strata, batches))
        return splits

    def _crossed(self, strata: Ints) -> Ints:
        batches = self.data.batch_codes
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
        """The metrics of each batch; or else of each named fold of the user's one split."""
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
        return {name: metrics for name, metrics in found.items() if metrics}

    def _about_panels(self, method: str) -> dict[Key, Estimate]:
        panels = [tested.markers for tested in self.tested[method]]
        sizes = list(map(len, panels))
        if method == COVARIATES:
            return {}
        mean, smallest, largest = float(np.mean(sizes)), min(sizes), max(sizes)
        size = Estimate(mean) if smallest == largest else Estimate(mean, smallest, largest)
        found = {Key("panel_size"): size}
        if len(panels) > 1 and largest:
            found[Key("stability")] = Estimate(stability(panels, self.data.features.measured_count))
        return found

    def metric_table(self) -> Columns:
        rows: list[tuple[str, str, str | None, Estimate]] = []
        for method, found in self.estimates.items():
            for key in sorted(found, key=lambda key: key.label is not None):  # overall ones first
                name = None if key.label is None else self.data.outcome.class_names[key.label]
                rows.append((method, key.metric, name, found[key]))
        for confounder in self.confounders:
            method = f"check:{confounder.name}"
            rows.append((method, f"own_{self.ranking_metric}", None, Estimate(confounder.own)))
            if within := confounder.panel_within:
                rows.append((method, f"{self.ranking_metric}_within", None, within))
        for name, metrics in self.cohorts.items():
            rows += [(f"cohort:{name}", f"{m}_within", None, own) for m, own in metrics.items()]
        cells = ((*row, *map(_rounded, (own.value, own.low, own.high))) for *row, own in rows)
        return columns_of("method metric class estimate low high", cells)

    def prediction_table(self) -> Columns:
        ids, by_fold = self.data.samples.ids, [np.flatnonzero(fold.test) for fold in self.folds]
        rows = (
            (ids[sample], fold.split, fold.name)
            for fold, samples in zip(self.folds, by_fold)
            for sample in samples.tolist()
        )
        truth = self.outcome.subset(np.concatenate(by_fold)).table()
        predictions = (self.for_population(split.prediction) for split in self.splits())
        predicted = joined_columns(prediction.table(self.horizon) for prediction in predictions)
        table = columns_of("sample split fold", rows) | truth | predicted
        if len(blocks := sorted(self.data.features.blocks)) > 1:
            has = np.stack(list(map(self.data.has_block, blocks)), axis=1)[np.concatenate(by_fold)]
            table["blocks"] = [",".join(compress(blocks, own)) for own in has.tolist()]
        return table

    def marker_shares(self) -> dict[str, float]:
        """The share of folds that chose each feature, highest first."""
        chosen = Counter(marker for tested in self.tested[OWN_METHOD] for marker in tested.markers)
        ordered = sorted(chosen, key=lambda marker: (-chosen[marker], marker))
        return {marker: chosen[marker] / len(self.folds) for marker in ordered}

    def stability_table(self) -> Columns:
        return columns_of("feature share", self.marker_shares().items())


AnyEvaluation: TypeAlias = Evaluation[Any, Any]


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(float(value), _DECIMALS) + 0.0  # which makes -0 0
