"""The paper's classifier: Naive Bayes or Hidden Naive Bayes, with Weka's estimates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayestwostep.arrays import Bools, Codes, Floats, Index, Ints
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.matrix import spans_of
from bayestwostep.data.outcome import Classes
from bayestwostep.panels import hnb
from bayestwostep.panels.binning import Binned

_BLOCK_POINTS = 1 << 22  # held at a time


def hnb_log_prior(class_sizes: Floats) -> Floats:
    """ln P(c) = ln (N_c + 1/K) / (N + 1), with the classes on the first axis."""
    smoothed = class_sizes + 1 / len(class_sizes)
    log_prior: Floats = np.log(smoothed / smoothed.sum(axis=0))
    return log_prior


def uniform_prior(level_counts: Ints) -> Floats:
    """1 / r_i for each feature: (features, 1)."""
    return 1 / np.maximum(level_counts, 1)[:, None]


@dataclass(frozen=True)
class PublishedBayes:
    """Naive Bayes adds one to every count. HNB spreads one sample over each distribution."""

    counts: hnb.Counts
    level_counts: Ints  # (markers,) r_i

    @staticmethod
    def fit(codes: Codes, level_counts: Ints, outcome: Classes, hidden: bool) -> "PublishedBayes":
        levels = max(2, int(level_counts.max()))
        return PublishedBayes(hnb.count(codes, levels, outcome, hidden), level_counts)

    @property
    def intercepts(self) -> Floats:
        sizes = self.counts.classes
        if self.counts.pairs is None:
            log_prior: Floats = np.log((sizes + 1) / (sizes + 1).sum())
            return log_prior
        return hnb_log_prior(sizes)

    @property
    def log_prevalence(self) -> Floats:
        return np.zeros(len(self.counts.classes))  # the intercepts hold it already

    @cached_property
    def tables(self) -> hnb.Tables:
        single, pairs = self.counts.single, self.counts.pairs
        totals, prior = single.sum(axis=2, keepdims=True), uniform_prior(self.level_counts)
        if pairs is None:
            return hnb.Tables(
                (single + 1) / (totals + np.maximum(self.level_counts, 1)[:, None]), None
            )
        given = hnb.smoothed(pairs, pairs.sum(axis=2, keepdims=True), prior[:, :, None, None])
        parents = hnb.Parents(given, hnb.conditional_information(pairs.astype(np.intp)))
        return hnb.Tables(hnb.smoothed(single, totals, prior), parents)

    def points(self, codes: Codes) -> Floats:
        points: Floats = self._prefix_points(codes, np.array([len(codes)]))[0]
        return points

    def prefix_scores(self, codes: Codes, sizes: Ints) -> Floats:
        """The log scores of the panels of the first markers: (sizes, classes, samples)."""
        scores: Floats = self.intercepts[:, None] + self.prefix_likelihoods(codes, sizes)
        return scores

    def prefix_likelihoods(self, codes: Codes, sizes: Ints) -> Floats:
        """The same without the prior."""
        per_sample = len(sizes) * len(self.counts.classes) * len(codes)
        totals = [
            self._prefix_points(codes[:, block], sizes).sum(axis=2)
            for block in spans_of(codes.shape[1], _BLOCK_POINTS // per_sample)
        ]
        return np.concatenate(totals, axis=2)

    def _prefix_points(self, codes: Codes, sizes: Ints) -> Floats:
        return hnb.log_factors(self.tables, hnb.one_hot(codes, self.counts.single.shape[2]), sizes)


@dataclass(frozen=True)
class PublishedLearner:
    hidden: bool = True

    @property
    def description(self) -> str:
        return "Hidden Naive Bayes" if self.hidden else "Naive Bayes"

    @property
    def variants(self) -> list["PublishedLearner"]:
        return [self]

    def without_parents(self) -> "PublishedLearner":
        return PublishedLearner(hidden=False)

    def fit(self, binned: Binned, data: Dataset) -> PublishedBayes:
        return PublishedBayes.fit(binned.codes, binned.bins.counts, data.outcome, self.hidden)

    def held_out_scores(
        self, binned: Binned, data: Dataset, training: Bools, tested: Index, sizes: Ints
    ) -> Floats:
        seen, outcome = binned.codes[:, training], data.outcome.subset(training)
        classifier = PublishedBayes.fit(seen, binned.bins.counts, outcome, self.hidden)
        return classifier.prefix_scores(binned.codes[:, tested], sizes)[None]
