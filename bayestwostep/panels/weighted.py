"""The default classifier: Hidden Naive Bayes on smoothed levels, with a weight for each marker."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayestwostep.arrays import EVERY, Bools, Codes, Floats, Ints
from bayestwostep.data.dataset import Dataset
from bayestwostep.panels import hnb
from bayestwostep.panels.binning import Binned
from bayestwostep.panels.levels import Levels
from bayestwostep.panels.weights import Weights, fit_weights

PRIOR_SAMPLES = 100.0  # the weights restore the scale that so strong a prior takes away
_BAND_CELLS = 1 << 15


def balanced_tables(counts: hnb.Counts) -> hnb.Tables:
    """Classes count equally. P(a_i | c) shrinks towards P(a_i), P(a_i | a_j, c) towards that."""
    class_weights = counts.classes.mean() / counts.classes
    own = counts.single * class_weights[:, None, None]
    pooled = own.sum(axis=0) + 1e-6
    pooled /= pooled.sum(axis=1, keepdims=True)
    single = hnb.smoothed(own, own.sum(axis=2, keepdims=True), pooled, PRIOR_SAMPLES)
    if counts.pairs is None:
        return hnb.Tables(single, None)
    joint = counts.pairs * class_weights[:, None, None, None, None]
    totals = joint.sum(axis=2, keepdims=True)
    given = hnb.smoothed(joint, totals, single[..., None, None], PRIOR_SAMPLES)
    return hnb.Tables(single, hnb.Parents(given, hnb.conditional_information(joint)))


def _log_ratios(tables: hnb.Tables, evidence: Floats, sizes: Ints) -> Floats:
    factors = hnb.log_factors(tables, evidence, sizes)
    factors -= factors.mean(axis=1, keepdims=True)
    return factors


@dataclass(frozen=True)
class WeightedBayes:
    memberships: Floats  # (markers, bins, levels)
    counts: hnb.Counts
    weights: Weights

    @property
    def intercepts(self) -> Floats:
        return np.zeros(len(self.counts.classes))

    @property
    def log_prevalence(self) -> Floats:
        return np.log(self.counts.classes)

    @cached_property
    def tables(self) -> hnb.Tables:
        return balanced_tables(self.counts)

    def points(self, codes: Codes) -> Floats:
        evidence = hnb.evidence_of(codes, self.memberships)
        log_ratios = _log_ratios(self.tables, evidence, np.array([len(codes)]))[0]
        weights, offsets = self.weights.weights[0, :, :, None], self.weights.offsets[0, :, :, None]
        points: Floats = weights * log_ratios + offsets * hnb.present_in(evidence)
        return points


@dataclass(frozen=True)
class WeightedLearner:
    hidden: bool = True

    @property
    def description(self) -> str:
        return f"a weighted, calibrated {'Hidden ' if self.hidden else ''}Naive Bayes"

    def without_parents(self) -> "WeightedLearner":
        return WeightedLearner(hidden=False)

    def fit(self, binned: Binned, data: Dataset) -> WeightedBayes:
        labels = data.outcome.labels
        memberships = Levels.of(binned, data).memberships(labels, EVERY)
        evidence = hnb.evidence_of(binned.codes, memberships)
        counts = hnb.count(evidence, data.outcome, self.hidden)
        log_ratios = _log_ratios(balanced_tables(counts), evidence, np.array([len(binned)]))
        weights = fit_weights(log_ratios, hnb.present_in(evidence), labels)
        return WeightedBayes(memberships, counts, weights)

    def held_out_scores(
        self, binned: Binned, data: Dataset, training: Bools, sizes: Ints
    ) -> Floats:
        outcome, seen = data.outcome.subset(training), int(training.sum())
        levels = Levels.of(binned, data)
        evidence = hnb.evidence_of(binned.codes, levels.memberships(data.outcome.labels, training))
        tables = balanced_tables(hnb.count(evidence.compress(training, 2), outcome, self.hidden))
        evidence = evidence.take(np.argsort(~training, kind="stable"), axis=2).astype(np.float32)
        scores = []
        for band in _bands(np.minimum(sizes, len(binned)), outcome.count * len(data)):
            ratios, present = (
                _log_ratios(tables, evidence, band),
                hnb.present_in(evidence)[: band[-1]],
            )
            weights = fit_weights(ratios[..., :seen], present[:, :seen], outcome.labels)
            scores.append(weights.scores(ratios[..., seen:], present[:, seen:]))
        return np.concatenate(scores)


def _bands(sizes: Ints, cells: int) -> list[Ints]:
    """Runs of sizes to compute together, padded to their largest. Big jobs get short runs."""
    bands, start = [], 0
    for stop in range(1, len(sizes) + 1):
        if stop == len(sizes) or (stop + 1 - start) * sizes[stop] * cells > _BAND_CELLS:
            bands.append(sizes[start:stop])
            start = stop
    return bands
