"""An evaluation's held-out predictions, and the tables made from them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.counting.strata import balancing_weights, chance_accuracy, is_mixed
from bayestwostep.data import vocabulary
from bayestwostep.data.columns import Columns, columns_of
from bayestwostep.data.outcome import Classes
from bayestwostep.data.spelling import find
from bayestwostep.errors import DataError, option, some
from bayestwostep.evaluation.intervals import Estimate, Intervals, weightings, wilson
from bayestwostep.evaluation.methods import OWN_METHOD, Tested
from bayestwostep.evaluation.metrics import Key, measure, stability
from bayestwostep.evaluation.permutations import PermutationTest
from bayestwostep.evaluation.splits import Fold
from bayestwostep.panels.prediction import Prediction

_COMPARED = (Key("accuracy"), Key("balanced_accuracy"), Key("auc"))
_DECIMALS = 6


def positive_class(classes: Sequence[str], asked: str | None) -> int | None:
    """The class asked for; else, of two, the one named more like the cases, or the last."""
    if asked is not None:
        if (found := find(asked, classes)) is None:
            raise DataError(f"{option('positive', asked)}: the classes are {some(classes, 12)}.")
        return classes.index(found)
    if len(classes) > 2:
        return None
    first, second = classes
    return 0 if vocabulary.leaning(first) > vocabulary.leaning(second) else 1


@dataclass(frozen=True)
class Pooled:
    """The folds of one split together."""

    samples: Ints
    labels: Ints
    prediction: Prediction
    batches: Ints | None

    @cached_property
    def weights(self) -> Floats:
        """Of the samples in every figure, so that no batch favours a class."""
        return balancing_weights(self.labels, self.batches)


@dataclass(frozen=True)
class Confounder:
    """Something other than the features that predicts the class."""

    name: str
    own_auc: float
    panel_auc: Estimate | None  # within its levels; None if the class never varies there
    is_column: bool = True  # and not worked out from the values
    is_removed: bool = False  # from the features, before the panel saw them


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    splitting: str  # in words
    ids: Sequence[str]  # of the cohort that was tested
    outcome: Classes
    units: Ints
    batches: Ints | None = None
    positive: int | None
    candidates: int  # features that a panel could be chosen from
    folds: list[Fold]
    tested: dict[str, list[Tested]]  # by method, one per fold
    seed: int
    permutation: PermutationTest | None = None
    confounders: tuple[Confounder, ...] = ()
    seems_preselected: bool = False
    leaked_share: float = 0  # of the tested samples, which fixed folds part from their group
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def pooled(self, method: str = OWN_METHOD, size: int | None = None) -> list[Pooled]:
        """For each split, the predictions of a method; or of its models of one size."""
        by_split: dict[str, list[tuple[Ints, Prediction]]] = {}
        for fold, tested in zip(self.folds, self.tested[method]):
            prediction = tested.by_size[size] if size else tested.prediction
            by_split.setdefault(fold.split, []).append((np.flatnonzero(fold.test), prediction))
        pooled = []
        for folds in by_split.values():
            samples = np.concatenate([samples for samples, _ in folds])
            prediction = Prediction.joined([prediction for _, prediction in folds])
            batches = None if self.batches is None else self.batches[samples]
            pooled.append(Pooled(samples, self.outcome.labels[samples], prediction, batches))
        return pooled

    @property
    def chance(self) -> float:
        """The balanced accuracy that needs no feature."""
        return max(chance_accuracy(split.labels, split.batches) for split in self.pooled())

    def _intervals(self, split: Pooled, positive: int | None) -> Intervals:
        tested, units = self.outcome.subset(split.samples), self.units[split.samples]
        return Intervals.of(tested, units, positive, len(self.folds), split.weights)

    def auc_within(self, strata: Ints) -> Estimate | None:
        """The panel's AUC if these strata are batches too. Samples in stratum -1 are left out."""
        crossed = strata if self.batches is None else strata + self.batches * (strata.max() + 1)
        splits = []
        for split in self.pooled():
            kept = np.flatnonzero(strata[split.samples] >= 0)
            if len(kept):
                kept = kept[is_mixed(split.labels[kept], crossed[split.samples[kept]])]
            if len(kept):
                samples, prediction = split.samples[kept], split.prediction.subset(kept)
                splits.append(Pooled(samples, split.labels[kept], prediction, crossed[samples]))
        if not splits:
            return None
        auc = Key("auc")
        return self._intervals(splits[0], None).around(auc, self._resampled(splits, None)[auc])

    @cached_property
    def estimates(self) -> dict[str, dict[Key, Estimate]]:
        intervals = self._intervals(self.pooled()[0], self.positive)
        resampled = {
            method: self._resampled(self.pooled(method), self.positive) for method in self.tested
        }
        estimates: dict[str, dict[Key, Estimate]] = {method: {} for method in self.tested}
        for method, found in estimates.items():
            for key, values in resampled[method].items():
                if np.isnan(values).any():  # a class that was never tested
                    continue
                found[key] = intervals.around(key, values)
                if method != OWN_METHOD and key in _COMPARED:
                    gain = resampled[OWN_METHOD][key] - values
                    found[Key(f"{key.metric}_difference")] = intervals.around_difference(key, gain)
            found |= self._about_panels(method)
        if self.permutation is not None:
            p, labellings = self.permutation.p, len(self.permutation.null) + 1
            estimates[OWN_METHOD][Key("permutation_p")] = Estimate(p, *wilson(p, labellings))
        return estimates

    def _resampled(self, splits: list[Pooled], positive: int | None) -> dict[Key, Floats]:
        """Each metric's values, (splits, weightings)."""
        batches: dict[Key, list[Floats]] = {}
        for weights in weightings(self.units, self.seed):
            by_split = [
                measure(
                    split.labels,
                    split.prediction,
                    weights[:, split.samples] * split.weights,
                    positive,
                )
                for split in splits
            ]
            for key in by_split[0]:
                batches.setdefault(key, []).append(np.stack([found[key] for found in by_split]))
        return {key: np.hstack(values) for key, values in batches.items()}

    def _about_panels(self, method: str) -> dict[Key, Estimate]:
        panels = [tested.markers for tested in self.tested[method]]
        sizes = list(map(len, panels))
        mean, smallest, largest = float(np.mean(sizes)), min(sizes), max(sizes)
        size = Estimate(mean) if smallest == largest else Estimate(mean, smallest, largest)
        found = {Key("panel_size"): size}
        if len(panels) > 1 and largest:
            found[Key("stability")] = Estimate(stability(panels, self.candidates))
        return found

    def metric_table(self) -> Columns:
        rows = []
        for method, found in self.estimates.items():
            for key in sorted(found, key=lambda key: key.label is not None):  # overall ones first
                name = None if key.label is None else self.outcome.names[key.label]
                figures = found[key].value, found[key].low, found[key].high
                rows.append((method, key.metric, name, *map(_rounded, figures)))
        for confounder in self.confounders:
            method = f"check:{confounder.name}"
            rows.append((method, "own_auc", None, _rounded(confounder.own_auc), None, None))
            if within := confounder.panel_auc:
                figures = within.value, within.low, within.high
                rows.append((method, "auc_within", None, *map(_rounded, figures)))
        return columns_of("method metric class estimate low high", rows)

    def prediction_table(self) -> Columns:
        classes, labels = self.outcome.names, self.outcome.labels
        rows = (
            (self.ids[sample], fold.split, fold.name, classes[labels[sample]])
            for fold in self.folds
            for sample in np.flatnonzero(fold.test).tolist()
        )
        prediction = Prediction.joined([tested.prediction for tested in self.tested[OWN_METHOD]])
        return columns_of("sample split fold class", rows) | prediction.table(classes)

    def marker_shares(self) -> dict[str, float]:
        """The share of folds that chose each feature, highest first."""
        chosen = Counter(marker for tested in self.tested[OWN_METHOD] for marker in tested.markers)
        ordered = sorted(chosen, key=lambda marker: (-chosen[marker], marker))
        return {marker: chosen[marker] / len(self.folds) for marker in ordered}

    def stability_table(self) -> Columns:
        return columns_of("feature share", self.marker_shares().items())

    def confusion(self) -> Floats:
        """Samples by (class, call), averaged over the splits."""
        splits, counts = self.pooled(), np.zeros((self.outcome.count, self.outcome.count))
        for split in splits:
            np.add.at(counts, (split.labels, split.prediction.calls), 1)
        return counts / len(splits)


def _rounded(figure: float | None) -> float | None:
    return None if figure is None else round(float(figure), _DECIMALS) + 0.0  # which makes -0 0
