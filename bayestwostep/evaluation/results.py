"""An evaluation's held-out predictions, and the tables that every kind of outcome has."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import KW_ONLY
from functools import cached_property
from itertools import compress, product
from typing import Any, ClassVar, Generic, Literal, Self, TypeAlias, TypeVar, cast

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.counting.concordance import Statistic
from bayestwostep.counting.strata import balancing_weights
from bayestwostep.data.columns import Columns, columns_of, joined_columns
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.outcomes.outcome import Outcome
from bayestwostep.data.outcomes.predictions import Prediction
from bayestwostep.data.spelling import is_number
from bayestwostep.errors import DataError
from bayestwostep.evaluation.intervals import Estimate, estimate_of, wilson
from bayestwostep.evaluation.methods import COVARIATES, OWN_METHOD, Tested
from bayestwostep.evaluation.metrics import Key, stability
from bayestwostep.evaluation.splits import Fold
from bayestwostep.options.commands import Plan
from bayestwostep.records import record

_TIE = 1e-12
_FEWEST_COMPARED = 8  # samples of one batch in one fold, on average; fewer make too few pairs
_LIMITS = {  # of the metrics that do not lie from 0 to 1
    "mcc": (-1, 1),
    "spearman": (-1, 1),
    "r_squared": (-math.inf, 1),
    "mean_absolute_error": (0, math.inf),
    "calibration_slope": (-math.inf, math.inf),
    "calibration_intercept": (-math.inf, math.inf),
}
_MOST_COHORTS = 50  # about a page of a forest plot

AnyOutcome = TypeVar("AnyOutcome", bound=Outcome)
AnyPrediction = TypeVar("AnyPrediction", bound=Prediction)


def falls_short(statistics: Floats | float, observed: float) -> Bools:
    return np.less(statistics, observed - _TIE)


@record
class PermutationTest:
    observed: float
    # NaN where the permuted labels could not be evaluated. Unless it is to be drawn, a value that
    # falls short may be only an upper bound.
    null: Floats

    @property
    def p(self) -> float:
        worse = int(np.count_nonzero(falls_short(self.null, self.observed)))
        return (len(self.null) - worse + 1) / (len(self.null) + 1)


Trend: TypeAlias = Literal["rising", "level", "unclear", "no_signal"]


@record
class LearningCurve:
    table: Columns
    gain: Estimate  # in the ranking metric, from half of the training samples to all
    trend: Trend
    statement: str


@record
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

    @cached_property
    def compared_folds(self) -> Ints | None:
        """Two folds' models have unlike scales, so order is judged within each, if it is large."""
        cells = self.folds if self.batches is None else self.folds + self.batches * len(self.folds)
        return self.folds if len(cells) >= _FEWEST_COMPARED * len(np.unique(cells)) else None

    def part(self, chosen: Bools) -> Self:
        batches = None if self.batches is None else self.batches[chosen]
        parts = self.samples[chosen], self.folds[chosen], self.prediction.subset(chosen)
        return type(self)(*parts, self.strata[chosen], batches)


@record
class Evaluation(ABC, Generic[AnyOutcome, AnyPrediction]):
    """Each kind of outcome has a subclass, which gives its metrics."""

    _: KW_ONLY
    main_metric: ClassVar[str]  # that the verdict and the permutation test go by
    ranking_metric: ClassVar[str]  # that which needs only an order of the samples
    compared: ClassVar[tuple[str, ...]]  # between methods, and between sizes
    ranking_chance: ClassVar[float] = 1 / 2

    splitting: str  # in words
    data: Dataset  # that was tested
    plan: Plan
    folds: list[Fold]
    tested: dict[str, list[Tested]]  # by method, one per fold
    seed: int = 0
    is_locked: bool = False  # one model, fitted before these samples were seen
    permutation: PermutationTest | None = None
    learning: LearningCurve | None = None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    signature_names: tuple[str, ...] = ()  # theirs, and those of their absent features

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
    def cautions(self) -> tuple[str, ...]:
        """What a reader of the estimates must be warned of."""
        return ()

    @property
    def findings(self) -> list[str]:
        """What the estimates show that the verdict does not weigh."""
        return []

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
    def statistic(self) -> float:
        """The main metric on the first split."""

    @abstractmethod
    def highest_statistic(self) -> float:
        """An upper bound on `statistic`, while only the first folds of one split are tested."""

    def _with_untested(self) -> Split[AnyPrediction]:
        """All the samples of that split, with the predictions of those that come first."""
        members = [np.flatnonzero(fold.test) for fold in self.folds]
        return self._split_of(members, self.splits()[0].prediction)

    def _split_of(self, members: Sequence[Ints], prediction: AnyPrediction) -> Split[AnyPrediction]:
        samples = np.concatenate(members)
        numbers = np.arange(len(members)).repeat(list(map(len, members)))
        strata, batches = self.outcome.strata[samples], self.data.batch_codes_of(samples)
        return Split(samples, numbers, prediction, strata, batches)

    @abstractmethod
    def _statistics(
        self, split: Split[AnyPrediction], with_calibration: bool = False
    ) -> dict[Key, Statistic]: ...

    @abstractmethod
    def ranking(self, split: Split[AnyPrediction], scores: Floats) -> Statistic:
        """The ranking metric, were these the split's scores."""

    def _limits(self, metric: str) -> tuple[float, float]:
        return _LIMITS.get(metric, (0, 1))

    def _derived(self, found: dict[Key, Estimate]) -> dict[Key, Estimate]:
        """What follows from a method's other estimates."""
        return {}

    def _of_panel_only(self) -> dict[str, Estimate]:
        """Further estimates, which the baselines do not get."""
        return {}

    @cached_property
    def variance_factor(self) -> float:
        """For the luck of the training samples. That of a holdout is Nadeau and Bengio's."""
        if self.is_locked:
            return 1
        if self.plan.holdout:
            return float(1 / (1 - self.folds[0].test.mean()))
        # Each of two samples helps to train the model that scores the other, so their joint luck
        # counts twice. Repeats average out the 1 / K of it that depends on who shares a fold.
        repeats = 1 if self.plan.fold_by else len(self.splits())
        averaged_out = (repeats - 1) / len(self.folds)  # (1 - 1 / repeats) / K
        return 2 * (1 - averaged_out)

    def estimate(
        self, metric: str, statistics: Sequence[Statistic], splits: Sequence[Split[AnyPrediction]]
    ) -> Estimate | None:
        compared = metric.removesuffix("_difference")
        least, most = self._limits(compared)
        limits = (least, most) if compared == metric else (least - most, most - least)
        units = [self.units[split.samples] for split in splits]
        return estimate_of(statistics, units, self.variance_factor, limits, compared != metric)

    def _estimated(
        self, by_split: list[dict[Key, Statistic]], splits: list[Split[AnyPrediction]]
    ) -> dict[Key, Estimate]:
        """Of the metrics that every split gives."""
        found = {
            key: self.estimate(key.metric, [own[key] for own in by_split], splits)
            for key in by_split[0]
            if all(key in own for own in by_split)
        }
        return {key: estimate for key, estimate in found.items() if estimate}

    def size_metrics(self, method: str, size: int) -> dict[str, float]:
        """When the method is held to a panel size."""
        by_split = list(map(self._statistics, self.splits(method, size)))
        return {m: float(np.mean([own[Key(m)].value for own in by_split])) for m in self.compared}

    def compared_statistics(self, method: str) -> dict[str, list[Statistic]]:
        """Of each split."""
        by_split = list(map(self._statistics, self.splits(method)))
        return {metric: [own[Key(metric)] for own in by_split] for metric in self.compared}

    def folds_with_markers(self, method: str = OWN_METHOD) -> int:
        return sum(bool(tested.markers) for tested in self.tested[method])

    def _without_empty_gains(self, method: str, found: dict[Key, Estimate]) -> dict[Key, Estimate]:
        """Covariates against themselves would give a narrow interval, which reads as proof."""
        if self.folds_with_markers() or self.folds_with_markers(method):
            return found
        gains = (key for key in found if key.metric.endswith("_difference"))
        empty = (key for key in gains if method == COVARIATES or not found[key].value)
        return found | {key: Estimate(found[key].value) for key in empty}

    def _of_cohort(self, members: Bools) -> dict[str, Estimate]:
        """The panel's ranking and main metrics on some samples, if they can give them."""
        parts = (split.part(members[split.samples]) for split in self.splits())
        splits = [split for split in parts if len(np.unique(self.outcome.codes[split.samples])) > 1]
        found = self._estimated(list(map(self._statistics, splits)), splits) if splits else {}
        return {
            m: found[Key(m)] for m in (self.ranking_metric, self.main_metric) if Key(m) in found
        }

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
            splits.append(self._split_of(members, first.followed_by(others)))
        return splits

    @cached_property
    def estimates(self) -> dict[str, dict[Key, Estimate]]:
        splits, estimates = self.splits(), {}
        ours = [self._statistics(split, with_calibration=True) for split in splits]
        for method in self.tested:
            by_split = ours
            if method != OWN_METHOD:
                by_split = list(map(self._statistics, self.splits(method)))
                for (own, theirs), metric in product(zip(ours, by_split), self.compared):
                    theirs[Key(f"{metric}_difference")] = own[Key(metric)].less(theirs[Key(metric)])
            found = self._without_empty_gains(method, self._estimated(by_split, splits))
            estimates[method] = found | self._derived(found)
        found = estimates[OWN_METHOD]
        if Key(self.main_metric) not in found:
            raise DataError(f"{self.data.name}: no two held-out samples can be compared.")
        found |= {Key(name): own for name, own in self._of_panel_only().items()}
        for method, of_method in estimates.items():
            of_method |= self._about_panels(method)
        if self.permutation is not None:
            p, labellings = self.permutation.p, len(self.permutation.null) + 1
            found[Key("permutation_p")] = Estimate(p, *wilson(p, labellings))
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
        found = {
            name: self._of_cohort(codes == code) for code, name in zip(distinct, cells[firsts])
        }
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

    def metric_table(self, adjusted: Estimate | None = None) -> Columns:
        """`adjusted` is the verdict's."""
        rows: list[tuple[str, str, str | None, Estimate]] = []
        for method, found in self.estimates.items():
            for key in sorted(found, key=lambda key: key.label is not None):  # overall ones first
                name = None if key.label is None else self.data.outcome.class_names[key.label]
                rows.append((method, key.metric, name, found[key]))
        if adjusted:
            rows.append((OWN_METHOD, f"adjusted_{self.ranking_metric}", None, adjusted))
        for name, metrics in self.cohorts.items():
            rows += [(f"cohort:{name}", f"{m}_within", None, own) for m, own in metrics.items()]
        cells = ((*row, *own.rounded) for *row, own in rows)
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
