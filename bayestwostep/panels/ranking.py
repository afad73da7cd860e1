"""Step two: features are put in order. Several training sets share one pass over the table."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bayestwostep.arrays import EVERY, MISSING, Bools, Floats, Index, Ints, small_buffers
from bayestwostep.counting.bins import class_counts
from bayestwostep.counting.information import mutual_information
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Features
from bayestwostep.errors import DataError, option
from bayestwostep.options.steps import MOST_CANDIDATES, Score
from bayestwostep.panels import scores
from bayestwostep.panels.bin_scores import contrasts
from bayestwostep.panels.binning import Binned, Binning
from bayestwostep.panels.conditional import conditional_order
from bayestwostep.tasks.runner import SERIAL, Runner

DEFAULT_TOP = 40  # about what the paper's cutoff kept
SCREENED = 500  # features that the conditional order chooses among, per class beyond the first
_MOST_SCREENED = 2000
_SCREEN_BINS_PER_CLASS = 3  # finer ones screen no better, and take longer
_TASK_CELLS = 1 << 23  # about a tenth of a second's work
_TIE_DECIMALS = 12


@dataclass(frozen=True)
class Ranking:
    order: Ints  # the features kept, best first
    scores: Floats  # (features,) each feature alone
    tiebreak: Floats  # (features,)


@dataclass(frozen=True)
class Ranker:
    score: Score = "conditional"
    top: int | None = DEFAULT_TOP  # None keeps all that reach min_accuracy
    min_accuracy: float | None = None
    counted_bins: int = 10  # more quantile bins would starve a table of counts

    def rank(self, data: Dataset, binning: Binning, runner: Runner = SERIAL) -> Ranking:
        (ranking,) = self.rank_each(data, binning, np.ones((1, len(data)), bool), EVERY, runner)
        return ranking

    @small_buffers()
    def rank_each(
        self, data: Dataset, binning: Binning, trainings: Bools, fitted_on: Index, runner: Runner
    ) -> list[Ranking]:
        """A ranking from each set of training samples, on bins fitted to those `fitted_on`."""
        features = data.features
        if self.score == "fisher" and (features.nominal & (features.level_counts > 2)).any():
            raise DataError(
                f"{option('score', 'fisher')} needs numbers, but some features are categories."
            )
        job = _Job(data, self, binning, trainings, fitted_on)
        parts = runner.for_spans(_score_span, job, data.matrix.spans(_TASK_CELLS), "Ranking")
        alone, tiebreak, eligible = np.concatenate(parts, axis=2)
        top = self.top or len(features)
        shortlisted = max(top, _screened(data)) if self.score == "conditional" else top
        orders = [
            _shortlist(features, eligible[i] > 0, shortlisted, alone[i], tiebreak[i])
            for i in range(len(trainings))
        ]
        if self.score == "conditional":
            orders = _reordered(job, orders, min(top, MOST_CANDIDATES))
        return [Ranking(order[:top], alone[i], tiebreak[i]) for i, order in enumerate(orders)]

    def refuse_unmet_cutoff(self, data: Dataset, binning: Binning, order: Ints) -> None:
        """Only within a fold may the best feature stand in when none reaches the cutoff."""
        if self.min_accuracy is None:
            return
        first = binning.coarsened(self.counted_bins).apply(data, order[:1])
        _, (best,) = counts_and_accuracy(first, data)
        if best < self.min_accuracy:
            raise DataError(
                f"no feature reaches {option('min_accuracy', self.min_accuracy)}; "
                f"the top one has {best:.3f}. Lower the cutoff."
            )


def counts_and_accuracy(
    binned: Binned, data: Dataset, training: Index = EVERY
) -> tuple[Floats, Floats]:
    """N(bin, class) of each feature, and the training accuracy of Naive Bayes on it alone."""
    outcome, bins = data.outcome.subset(training), binned.bins
    counts = class_counts(binned.codes[:, training], bins.width, outcome.labels, outcome.count)
    return counts, scores.accuracy_alone(counts, bins.counts, outcome.sizes)


def best_first(
    features: Features, among: Ints, count: int, score: Floats, tiebreak: Floats
) -> Ints:
    if count < len(among):
        least_kept = np.partition(score[among], -count)[-count]
        among = among[score[among] >= least_kept]
    among = features.sorted_by_name(among)
    return among[np.lexsort((-tiebreak[among], -score[among]))][:count]


def _shortlist(
    features: Features, eligible: Bools, count: int, score: Floats, tiebreak: Floats
) -> Ints:
    if eligible.any():
        return best_first(features, np.flatnonzero(eligible), count, score, tiebreak)
    return best_first(features, np.arange(len(features)), 1, score, tiebreak)


@dataclass(frozen=True)
class _Job:
    data: Dataset
    ranker: Ranker
    binning: Binning
    trainings: Bools  # (trainings, samples)
    fitted_on: Index

    @property
    def members(self) -> Bools:
        """(trainings, classes, samples)."""
        return self.trainings[:, None] & self.data.outcome.indicators

    def binned(self, block: slice, most_bins: int) -> Binned:
        return self.binning.coarsened(most_bins).apply(self.data, block, self.fitted_on)


# A scorer gives a block of features a score and a tie-break, each (trainings, features).
Scorer = Callable[[_Job, slice], tuple[Floats, Floats]]


def _by_separation(job: _Job, block: slice) -> tuple[Floats, Floats]:
    binned = job.binned(block, _SCREEN_BINS_PER_CLASS * job.data.outcome.count)
    cells, owners = contrasts(binned, job.data)
    by_row = scores.separation(cells, job.members)
    best = np.zeros((len(job.trainings), len(binned)))
    if len(owners) == len(binned):
        return by_row, best
    np.maximum.at(best.T, owners, by_row.T)  # a category has a row for each level
    return best, np.zeros(best.shape)


def _by_accuracy(job: _Job, block: slice) -> tuple[Floats, Floats]:
    binned = job.binned(block, job.ranker.counted_bins)
    counted = [counts_and_accuracy(binned, job.data, training) for training in job.trainings]
    information = np.stack([mutual_information(counts) for counts, _ in counted])
    return np.stack([accuracy for _, accuracy in counted]), information.round(_TIE_DECIMALS)


def _by_information(job: _Job, block: slice) -> tuple[Floats, Floats]:
    _, information = _by_accuracy(job, block)
    return information, information


def _by_fisher_ratio(job: _Job, block: slice) -> tuple[Floats, Floats]:
    ratio = scores.fisher_ratio(job.data.matrix.take(block), job.members)
    return ratio, np.zeros(ratio.shape)


SCORERS: dict[Score, Scorer] = {
    "conditional": _by_separation,
    "accuracy": _by_accuracy,
    "mi": _by_information,
    "fisher": _by_fisher_ratio,
}


def _score_span(job: _Job, span: slice) -> Floats:
    """Score, tie-break and eligibility: (3, trainings, features)."""
    matrix, ranker, pieces = job.data.matrix, job.ranker, []
    for within in matrix.subset(span).spans():
        block = slice(span.start + within.start, span.start + within.stop)
        score, tiebreak = SCORERS[ranker.score](job, block)
        eligible = np.ones(score.shape, bool)
        if ranker.min_accuracy is not None:
            accuracy = score if ranker.score == "accuracy" else _by_accuracy(job, block)[0]
            eligible = accuracy >= ranker.min_accuracy
        pieces.append(np.stack([score, tiebreak, eligible], dtype=float))
    matrix.release()
    return np.concatenate(pieces, axis=2)


def _screened(data: Dataset) -> int:
    return min(SCREENED * (data.outcome.count - 1), _MOST_SCREENED)


def _reordered(job: _Job, shortlists: list[Ints], count: int) -> list[Ints]:
    """Each shortlist with its first `count` places filled conditionally."""
    data, screened = job.data, _screened(job.data)
    features = np.unique(np.concatenate([shortlist[:screened] for shortlist in shortlists]))
    binned = job.binning.apply(data, features, job.fitted_on)
    cells, owners = contrasts(binned, data)
    present, owners = (binned.codes != MISSING)[owners], features[owners]
    orders = []
    for shortlist, training in zip(shortlists, job.trainings):
        place = np.full(len(data.features), screened)
        place[shortlist[:screened]] = np.arange(len(shortlist[:screened]))
        rows = np.argsort(place[owners], kind="stable")[: (place[owners] < screened).sum()]
        seen, has = cells[rows].compress(training, 1), present[rows].compress(training, 1)
        labels = data.outcome.labels[training]
        first = conditional_order(seen, has, owners[rows], labels, data.outcome.count, count)
        orders.append(np.r_[first, shortlist[~np.isin(shortlist, first)]].astype(int))
    return orders
