"""The paper's classifier: Naive Bayes or Hidden Naive Bayes, with Weka's estimates."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from bayestwostep.arrays import Bools, Codes, Floats, Ints
from bayestwostep.counting.strata import matched
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.outcomes.classes import Classes
from bayestwostep.panels.binning.bins import Binned
from bayestwostep.panels.classifiers import hnb
from bayestwostep.panels.classifiers.interface import InnerFolds
from bayestwostep.records import record, value_record


def hnb_log_prior(class_sizes: Floats) -> Floats:
    """ln P(c) = ln (N_c + 1/K) / (N + 1), with the classes on the first axis."""
    smoothed = class_sizes + 1 / len(class_sizes)
    log_prior: Floats = np.log(smoothed / smoothed.sum(axis=0))
    return log_prior


def uniform_prior(level_counts: Ints) -> Floats:
    """1 / r_i for each feature: (features, 1)."""
    return 1 / np.maximum(level_counts, 1)[:, None]


@record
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
    def class_sizes(self) -> Ints:
        return self.counts.classes.astype(int)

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
        cells = self.counts.cells
        parents = hnb.Parents.of(cells, pairs, prior[cells.owners].T)
        return hnb.Tables(hnb.smoothed(single, totals, prior), parents)

    def points(self, codes: Codes) -> Floats:
        return hnb.log_factors(self.tables, codes)

    def prefix_scores(self, codes: Codes, sizes: Ints) -> Floats:
        """The log scores of the panels of the first markers: (sizes, classes, samples)."""
        scores: Floats = self.intercepts[:, None] + hnb.log_likelihoods(self.tables, codes, sizes)
        return scores


@value_record
class PublishedLearner:
    hidden: bool = True

    @property
    def uses_steps(self) -> bool:
        return False

    @property
    def description(self) -> str:
        return "Hidden Naive Bayes" if self.hidden else "Naive Bayes"

    def tuned(self, variant: int, factor: float) -> "PublishedLearner":
        return self

    def without_parents(self) -> "PublishedLearner":
        return PublishedLearner(hidden=False)

    def fit(self, binned: Binned, data: Dataset) -> PublishedBayes:
        return self._fit_to(binned, data, np.ones(len(data), bool))

    def _fit_to(self, binned: Binned, data: Dataset, training: Bools) -> PublishedBayes:
        counted = matched(data.classes.labels, data.batch_codes, training)
        codes, outcome = binned.codes[:, counted], data.classes.subset(counted)
        return PublishedBayes.fit(codes, binned.bins.counts, outcome, self.hidden)

    def held_out_scores(self, folds: InnerFolds, data: Dataset, sizes: Ints) -> Iterator[Floats]:
        for span, training, tested in zip(folds.spans, folds.trainings, folds.tested):
            binned = folds.candidates[span]
            classifier = self._fit_to(binned, data, training)
            yield classifier.prefix_scores(binned.codes[:, tested], sizes)[None]
