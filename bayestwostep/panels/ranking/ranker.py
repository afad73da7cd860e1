"""Step two: features are put in order. Several training sets share one pass over the table."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayestwostep.arrays import EVERY, Bools, Floats, Index, Ints, small_buffers
from bayestwostep.counting import strata
from bayestwostep.counting.bins import class_counts
from bayestwostep.counting.information import mutual_information
from bayestwostep.counting.significance import q_values
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Features
from bayestwostep.data.matrix import BLOCK_CELLS
from bayestwostep.errors import DataError, option
from bayestwostep.options.steps import MOST_CANDIDATES, Score
from bayestwostep.panels.binning.bins import Binned, Binning
from bayestwostep.panels.classifiers.discriminant import Moments
from bayestwostep.panels.ranking import univariate
from bayestwostep.panels.ranking.blocks import Blocks
from bayestwostep.panels.ranking.forward_selection import forward_orders
from bayestwostep.panels.ranking.pairs import Pair, find_pairs, places_of, with_pairs
from bayestwostep.panels.ranking.screen import Screen
from bayestwostep.records import record, value_record
from bayestwostep.tasks.runner import SERIAL, Runner

DEFAULT_TOP = 40  # about what the paper's cutoff kept
SCREENED = 500  # features that the conditional order chooses among, per class beyond the first
_MOST_SCREENED, _FEWEST_SCREENED = 2000, 200
_INNER_SHARE = 0.4  # of those, for an inner fold, whose choice of size is as good with fewer
_MOST_SCREENED_CELLS = 1 << 23  # with their working copies, about 400 MB
_TASK_CELLS = 1 << 23  # about a tenth of a second's work
_TIE_DECIMALS = 12


@record
class Ranking:
    order: Ints  # the features kept, best first
    q_values: Floats | None = None  # of each of them alone, if the score gives a test
    pairs: Sequence[Pair] = ()  # that were put into the order
    included: int = 0  # the first of the order, which the user chose
    alone: tuple[Floats, ...] = ()  # every feature's own score and tiebreak, if it was ranked


@value_record
class Ranker:
    score: Score = "conditional"
    top: int | None = DEFAULT_TOP  # None keeps all that reach min_accuracy
    features: tuple[str, ...] | None = None  # in place of a ranking
    min_accuracy: float | None = None
    pairs: bool = False
    include: tuple[str, ...] = ()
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
        included = data.positions_of(self.include, "include")
        forced = np.concatenate([features.covariates, included])
        blocks = Blocks.of(data) if self.score == "conditional" else None
        screen = Screen(data, binning, trainings, fitted_on, forced, blocks)
        spans = data.matrix.spans(_TASK_CELLS)
        parts = runner.for_spans(_score_span, _Job(self, screen), spans, "Ranking")
        scored = Scored.joined([scored for scored, _ in parts])
        eligible = np.hstack([eligible for _, eligible in parts])
        eligible[:, forced] = False
        top = self.top or len(features)
        lengths = np.full(len(trainings), top)
        if self.score == "conditional":
            lengths = np.maximum(lengths, _screened(data, trainings))
        scores, weights = scored.scores, None
        if blocks and scored.statistics is not None:
            weights = blocks.weights(scored.statistics)
            scores = scores * weights
        orders = [
            _shortlist(features, eligible[i], lengths[i], scores[i], scored.tiebreak[i])
            for i in range(len(trainings))
        ]
        rates = None
        if self.score == "conditional":
            orders, rates = _reordered(screen, orders, min(top, MOST_CANDIDATES), weights)
        if pairs := find_pairs(data, fitted_on, runner) if self.pairs else []:
            places = places_of(pairs, orders[0][:top], data, binning, fitted_on)
            orders = [with_pairs(order[:top], pairs, places) for order in orders]
        if len(forced):
            orders = [
                np.concatenate([included, order[~np.isin(order, forced)]]) for order in orders
            ]
        orders = [order[:top] for order in orders]
        if not len(orders[0]):
            raise DataError(f"{data.name}: no feature is left to rank.")
        return [
            Ranking(order, None if rates is None else rates[order], pairs, len(included), alone)
            for order, alone in zip(orders, zip(scored.scores, scored.tiebreak))
        ]

    def candidates(
        self, data: Dataset, binning: Binning, trainings: Bools, fitted_on: Index, runner: Runner
    ) -> list[Ranking]:
        """For each set of training samples, the features that may enter the panel."""
        if self.features is not None:
            found = [Ranking(data.positions_of(self.features, "features"))] * len(trainings)
        else:
            found = self.rank_each(data, binning, trainings, fitted_on, runner)
        if trainings[0].all() and len(found[0].order) > MOST_CANDIDATES:
            raise DataError(
                f"{len(found[0].order):,} candidates are too many for backward elimination; the "
                f"limit is {MOST_CANDIDATES}. Use a smaller {option('top')} or a higher "
                f"{option('min_accuracy')}."
            )
        return found

    def refuse_unmet_cutoff(self, data: Dataset, binning: Binning, order: Ints) -> None:
        """Only within a fold may the best feature stand in when none reaches the cutoff."""
        if self.min_accuracy is None or not len(order):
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
    outcome, bins = data.classes.subset(training), binned.bins
    counts = class_counts(binned.codes[:, training], bins.width, outcome.labels, outcome.count)
    return counts, univariate.accuracy_alone(counts, bins.counts, outcome.strata_sizes)


def _shortlist(
    features: Features, eligible: Bools, count: int, score: Floats, tiebreak: Floats
) -> Ints:
    if eligible.any():
        return features.best_first(np.flatnonzero(eligible), count, score, tiebreak)
    return features.best_first(np.arange(features.measured_count), 1, score, tiebreak)


@record
class _Job:
    ranker: Ranker
    screen: Screen

    @property
    def data(self) -> Dataset:
        return self.screen.data

    @cached_property
    def matched(self) -> Bools:
        """The trainings, cut to the same mix of classes in every batch."""
        labels, batches = self.data.classes.labels, self.data.batch_codes
        return np.stack([strata.matched(labels, batches, own) for own in self.screen.members])

    def members(self, trainings: Bools) -> Bools:
        """(trainings, classes, samples)."""
        return trainings[:, None] & self.data.outcome.strata_members


class Scored(NamedTuple):
    """What a scorer makes of a span of features."""

    scores: Floats  # (trainings, features)
    tiebreak: Floats
    statistics: Floats | None = None  # (trainings, features) chi-squared, to weigh blocks by

    @staticmethod
    def joined(parts: Sequence["Scored"]) -> "Scored":
        statistics = [part.statistics for part in parts if part.statistics is not None]
        return Scored(
            np.hstack([part.scores for part in parts], dtype=float),
            np.hstack([part.tiebreak for part in parts]),
            np.hstack(statistics) if statistics else None,
        )


def _by_separation(job: _Job, block: slice) -> Scored:
    separation, statistics = job.screen.scores(block)
    return Scored(separation, np.zeros(separation.shape), statistics)


def _by_accuracy(job: _Job, block: slice) -> Scored:
    binning = job.screen.binning.coarsened(job.ranker.counted_bins)
    binned = binning.apply(job.data, block, job.screen.fitted_on)
    counted = [counts_and_accuracy(binned, job.data, training) for training in job.matched]
    information = np.stack([mutual_information(counts) for counts, _ in counted])
    return Scored(np.stack([accuracy for _, accuracy in counted]), information.round(_TIE_DECIMALS))


def _by_information(job: _Job, block: slice) -> Scored:
    information = _by_accuracy(job, block).tiebreak
    return Scored(information, information)


def _by_fisher_ratio(job: _Job, block: slice) -> Scored:
    ratio = univariate.fisher_ratio(job.data.matrix.take(block), job.members(job.matched))
    return Scored(ratio, np.zeros(ratio.shape))


SCORERS: dict[Score, Callable[[_Job, slice], Scored]] = {
    "conditional": _by_separation,
    "accuracy": _by_accuracy,
    "mi": _by_information,
    "fisher": _by_fisher_ratio,
}


def _score_span(job: _Job, span: slice) -> tuple[Scored, Bools]:
    """Also whether each feature reaches the least accuracy: (trainings, features)."""
    matrix, ranker = job.data.matrix, job.ranker
    parts, eligible = [], []
    only_screens = ranker.score == "conditional" and ranker.min_accuracy is None
    # The screen takes its own blocks, which in a sparse table can be larger.
    for within in matrix.subset(span).spans(_TASK_CELLS if only_screens else BLOCK_CELLS):
        block = slice(span.start + within.start, span.start + within.stop)
        parts.append(SCORERS[ranker.score](job, block))
        if ranker.min_accuracy is None:
            eligible.append(np.ones(parts[-1].scores.shape, bool))
        else:
            accuracy = parts[-1] if ranker.score == "accuracy" else _by_accuracy(job, block)
            eligible.append(accuracy.scores >= ranker.min_accuracy)
    matrix.release()
    return Scored.joined(parts), np.hstack(eligible)


def _screened(data: Dataset, trainings: Bools) -> Ints:
    """How many features each training set's screen keeps."""
    affordable = max(_MOST_SCREENED_CELLS // len(data), _FEWEST_SCREENED)
    most = min(SCREENED * data.outcome.freedom, _MOST_SCREENED, affordable)
    return np.where(trainings.all(axis=1), most, max(int(most * _INNER_SHARE), _FEWEST_SCREENED))


def _reordered(
    screen: Screen, shortlists: list[Ints], count: int, weights: Floats | None
) -> tuple[list[Ints], Floats]:
    """Each shortlist with its first `count` places filled conditionally; and all q-values.

    Only the first shortlist is tested. Any other feature counts as a test that found nothing.
    """
    data = screen.data
    is_listed = np.zeros((len(shortlists), len(data.features)), bool)
    for row, shortlist, screened in zip(is_listed, shortlists, _screened(data, screen.members)):
        row[shortlist[: max(screened, count)]] = True
    features = data.features.sorted_by_name(np.flatnonzero(is_listed.any(axis=0)))
    contrasts = screen.contrasts(features, screen.binning)
    p_values = np.ones(len(data.features))
    p_values[features] = np.where(is_listed[0, features], screen.p_values(features, contrasts), 1)

    moments = Moments.of(contrasts.cells, screen.trainings)  # as in the screen, missing is 0
    allowed = is_listed[:, features[contrasts.owners]]
    of_contrasts = None if weights is None else weights[:, features[contrasts.owners]]
    chosen = forward_orders(moments, contrasts.owners, allowed, count, of_contrasts)
    orders = []
    for shortlist, is_left, places in zip(shortlists, is_listed, chosen):
        is_left[shortlist], is_left[features[places]] = True, False
        orders.append(np.concatenate([features[places], shortlist[is_left[shortlist]]]))
    return orders, screen.blocks.q_values(p_values) if screen.blocks else q_values(p_values)
