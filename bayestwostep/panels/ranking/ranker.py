"""Step two: features are put in order. Several training sets share one pass over the table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayestwostep.arrays import EVERY, Bools, Floats, Index, Ints, as_slice, small_buffers
from bayestwostep.counting import strata
from bayestwostep.counting.bins import class_counts
from bayestwostep.counting.cuts import rough_cuts
from bayestwostep.counting.information import mutual_information
from bayestwostep.counting.significance import chi_square_tail, q_values
from bayestwostep.data.association import association
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Features
from bayestwostep.errors import DataError, option
from bayestwostep.options.steps import MOST_CANDIDATES, Score
from bayestwostep.panels.binning.bins import Binned, Binning
from bayestwostep.panels.binning.contrasts import Contrasts, beyond, contrasts_of, rough_contrasts
from bayestwostep.panels.classifiers.discriminant import Moments, Trainings
from bayestwostep.panels.ranking import univariate
from bayestwostep.panels.ranking.blocks import Blocks
from bayestwostep.panels.ranking.forward_selection import forward_orders
from bayestwostep.panels.ranking.pairs import Pair, find_pairs, places_of, with_pairs
from bayestwostep.tasks.runner import SERIAL, Runner

DEFAULT_TOP = 40  # about what the paper's cutoff kept
SCREENED = 500  # features that the conditional order chooses among, per class beyond the first
_MOST_SCREENED, _FEWEST_SCREENED = 2000, 200
_MOST_SCREENED_CELLS = 1 << 23  # with their working copies, about 400 MB
_SCREEN_BINS_PER_CLASS = 3  # finer ones screen no better, and take longer
_TASK_CELLS = 1 << 23  # about a tenth of a second's work
_TIE_DECIMALS = 12


@dataclass(frozen=True, eq=False)
class Ranking:
    order: Ints  # the features kept, best first
    q_values: Floats | None = None  # of each of them alone, if the score gives a test
    pairs: Sequence[Pair] = ()  # that were put into the order
    included: int = 0  # the first of the order, which the user chose
    alone: tuple[Floats, ...] = ()  # every feature's own score and tiebreak, if it was ranked


@dataclass(frozen=True)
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
        job = _Job(data, self, binning, trainings, fitted_on, forced, blocks)
        parts = runner.for_spans(_score_span, job, data.matrix.spans(_TASK_CELLS), "Ranking")
        scored = Scored.joined([scored for scored, _ in parts])
        eligible = np.hstack([eligible for _, eligible in parts])
        eligible[:, forced] = False
        top = self.top or len(features)
        shortlisted = max(top, _screened(data)) if self.score == "conditional" else top
        scores, weights = scored.scores, None
        if blocks and scored.statistics is not None:
            weights = blocks.weights(scored.statistics)
            scores = scores * weights
        orders = [
            _shortlist(features, eligible[i], shortlisted, scores[i], scored.tiebreak[i])
            for i in range(len(trainings))
        ]
        if self.score == "conditional":
            orders = _reordered(job, orders, min(top, MOST_CANDIDATES), weights)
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
        corrected = blocks.q_values if blocks else q_values
        rates = None if scored.p_values is None else corrected(scored.p_values)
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
                f"{len(found[0].order):,} candidates are too many to eliminate from; the limit is "
                f"{MOST_CANDIDATES}. Use a smaller {option('top')} or a higher "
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


@dataclass(frozen=True, eq=False)
class _Job:
    data: Dataset
    ranker: Ranker
    binning: Binning
    trainings: Bools  # (trainings, samples)
    fitted_on: Index
    forced: Ints  # the features that are in the model anyway
    blocks: Blocks | None  # if there are several to weigh

    @cached_property
    def basis(self) -> Floats | None:
        """Their contrasts: the others are ranked by what they add to these."""
        if not len(self.forced):
            return None
        return contrasts_of(
            self.binning.apply(self.data, self.forced, self.fitted_on), self.data
        ).cells

    def contrasts(self, features: Ints, binning: Binning) -> Contrasts:
        binned = binning.apply(self.data, features, self.fitted_on)
        return beyond(contrasts_of(binned, self.data), self.basis, self.fitted_on)

    def screened(self, features: Ints) -> Iterator[tuple[Ints, Contrasts]]:
        """Some of them at a time. Rough contrasts take half as long, but need varied numbers."""
        data, fitted_on = self.data, self.fitted_on
        is_rough = data.features.level_counts[features] == 0
        bins = min(_SCREEN_BINS_PER_CLASS * (data.outcome.freedom + 1) - 1, self.binning.bins)
        if is_rough.any():
            values = self.binning.values(data, features[is_rough])
            cuts = rough_cuts(values, bins)
            is_varied = cuts[:, 0] < cuts[:, cuts.shape[1] // 2]  # or most lie at a floor
            is_rough[is_rough] = is_varied
            if is_varied.any():
                rows = as_slice(np.flatnonzero(is_varied))
                contrasts = rough_contrasts(values[rows], cuts[rows], data, fitted_on)
                yield features[is_rough], beyond(contrasts, self.basis, fitted_on)
        if len(others := features[~is_rough]):
            yield others, self.contrasts(others, self.binning.coarsened(bins + 1))

    @cached_property
    def fitted(self) -> Trainings:
        return Trainings.of(self.data, self.trainings)

    @cached_property
    def is_fitted_on(self) -> Bools:
        """(samples,)."""
        chosen = np.zeros(len(self.data), bool)
        chosen[self.fitted_on] = True
        return chosen

    @cached_property
    def matched(self) -> Bools:
        """The trainings, cut to the same mix of classes in every batch."""
        labels, batches = self.data.classes.labels, self.data.batch_codes
        return np.stack([strata.matched(labels, batches, training) for training in self.trainings])

    def members(self, trainings: Bools) -> Bools:
        """(trainings, classes, samples)."""
        return trainings[:, None] & self.data.outcome.strata_members


class Scored(NamedTuple):
    """What a scorer makes of a span of features."""

    scores: Floats  # (trainings, features)
    tiebreak: Floats
    p_values: Floats | None = None  # (features,) from the samples that set the bins
    statistics: Floats | None = None  # (trainings, features) chi-squared, to weigh blocks by

    @staticmethod
    def joined(parts: Sequence["Scored"]) -> "Scored":
        tested = [part.p_values for part in parts if part.p_values is not None]
        statistics = [part.statistics for part in parts if part.statistics is not None]
        return Scored(
            np.hstack([part.scores for part in parts], dtype=float),
            np.hstack([part.tiebreak for part in parts]),
            np.concatenate(tested) if tested else None,
            np.hstack(statistics) if statistics else None,
        )


def _by_separation(job: _Job, block: slice) -> Scored:
    data, fitted_on = job.data, job.fitted_on
    features = np.arange(block.start, block.stop)
    separation, p_values = np.empty((len(job.trainings), len(features))), np.empty(len(features))
    by_training = np.empty(separation.shape) if job.blocks else None
    for chosen, contrasts in job.screened(features):
        places = as_slice(chosen - block.start)
        cells, tests = contrasts.cells, np.bincount(contrasts.owners)
        separation[:, places] = contrasts.best_of_each(univariate.separation(cells, job.fitted))
        if job.blocks and by_training is not None:
            sets = np.vstack([job.is_fitted_on, job.trainings])
            of_rows = job.blocks.statistics(cells, chosen[contrasts.owners], sets)
            best = contrasts.best_of_each(of_rows)
            # The best of k tests is about 2 ln k too high, by Bonferroni's bound on its tail.
            statistics, by_training[:, places] = best[0], best[1:] - 2 * np.log(tests)
        else:
            statistics = contrasts.best_of_each(association(cells[:, fitted_on], data, fitted_on))
        p_values[places] = chi_square_tail(statistics, data.outcome.freedom) * tests
    return Scored(separation, np.zeros(separation.shape), p_values, by_training)


def _by_accuracy(job: _Job, block: slice) -> Scored:
    binned = job.binning.coarsened(job.ranker.counted_bins).apply(job.data, block, job.fitted_on)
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
    for within in matrix.subset(span).spans():
        block = slice(span.start + within.start, span.start + within.stop)
        parts.append(SCORERS[ranker.score](job, block))
        if ranker.min_accuracy is None:
            eligible.append(np.ones(parts[-1].scores.shape, bool))
        else:
            accuracy = parts[-1] if ranker.score == "accuracy" else _by_accuracy(job, block)
            eligible.append(accuracy.scores >= ranker.min_accuracy)
    matrix.release()
    return Scored.joined(parts), np.hstack(eligible)


def _screened(data: Dataset) -> int:
    affordable = max(_MOST_SCREENED_CELLS // len(data), _FEWEST_SCREENED)
    return min(SCREENED * (data.outcome.freedom), _MOST_SCREENED, affordable)


def _reordered(job: _Job, shortlists: list[Ints], count: int, weights: Floats | None) -> list[Ints]:
    """Each shortlist with its first `count` places filled conditionally."""
    data, screened = job.data, _screened(job.data)
    is_listed = np.zeros((len(shortlists), len(data.features)), bool)
    for row, shortlist in zip(is_listed, shortlists):
        row[shortlist[:screened]] = True
    features = data.features.sorted_by_name(np.flatnonzero(is_listed.any(axis=0)))
    contrasts = job.contrasts(features, job.binning)
    moments = Moments.of(contrasts.cells, job.fitted)  # as in the screen, a missing cell is a 0
    allowed = is_listed[:, features[contrasts.owners]]
    of_contrasts = None if weights is None else weights[:, features[contrasts.owners]]
    chosen = forward_orders(moments, contrasts.owners, allowed, count, of_contrasts)
    orders = []
    for shortlist, is_left, places in zip(shortlists, is_listed, chosen):
        is_left[shortlist], is_left[features[places]] = True, False
        orders.append(np.concatenate([features[places], shortlist[is_left[shortlist]]]))
    return orders
