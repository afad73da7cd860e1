"""An evaluation's held-out predictions, and the tables made from them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.data import names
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
    """The class asked for; else, of two, the one that is not named like a control, or the last."""
    if asked is not None:
        if (found := find(asked, classes)) is None:
            raise DataError(f"{option('positive', asked)}: the classes are {some(classes, 12)}.")
        return classes.index(found)
    if len(classes) > 2:
        return None
    first, second = classes
    return 0 if names.names_controls(second) and not names.names_controls(first) else 1


@dataclass(frozen=True)
class Pooled:
    """The folds of one split together."""

    samples: Ints
    labels: Ints
    prediction: Prediction


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    splitting: str  # in words
    ids: Sequence[str]  # of the cohort that was tested
    outcome: Classes
    units: Ints
    positive: int | None
    candidates: int  # features that a panel could be chosen from
    folds: list[Fold]
    tested: dict[str, list[Tested]]  # by method, one per fold
    seed: int
    permutation: PermutationTest | None = None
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
            pooled.append(Pooled(samples, self.outcome.labels[samples], prediction))
        return pooled

    @cached_property
    def estimates(self) -> dict[str, dict[Key, Estimate]]:
        samples = self.pooled()[0].samples
        intervals = Intervals.of(
            self.outcome.subset(samples), self.units[samples], self.positive, len(self.folds)
        )
        resampled = {method: self._resampled(method) for method in self.tested}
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

    def _resampled(self, method: str) -> dict[Key, Floats]:
        """Each metric's values, (splits, weightings)."""
        splits = self.pooled(method)
        batches: dict[Key, list[Floats]] = {}
        for weights in weightings(self.units, self.seed):
            by_split = [
                measure(split.labels, split.prediction, weights[:, split.samples], self.positive)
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
