"""The default classifier: points per bin, and as much Hidden Naive Bayes as the data support."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayestwostep.arrays import MISSING, Bools, Codes, Floats, Ints
from bayestwostep.counting.bins import cell_keys, recoded
from bayestwostep.counting.strata import matched
from bayestwostep.data.dataset import Dataset
from bayestwostep.panels.binning.bins import Binned
from bayestwostep.panels.binning.contrasts import balanced_contrasts
from bayestwostep.panels.binning.levels import any_interact, levels_of
from bayestwostep.panels.classifiers.discriminant import Moments, Trainings
from bayestwostep.panels.classifiers.hnb import MOST_PAIR_CELLS, log_likelihoods
from bayestwostep.panels.classifiers.interface import InnerFolds
from bayestwostep.panels.classifiers.published import PublishedBayes
from bayestwostep.records import record, value_record

SHARES = (0, 0.25, 0.5, 0.75, 1)  # of the hidden parents, among which the inner folds choose
_SAMPLES_PER_CELL = 5  # in a class's table of two markers: the usual least for a count
_MOST_LEVELS = 16  # the tables' time and size grow with their square


@record
class HiddenParents:
    share: float
    levels: Ints  # (markers, bins) the coarser level of each bin
    bayes: PublishedBayes

    def points(self, codes: Codes) -> Floats:
        factors = self.bayes.points(recoded(codes, self.levels))
        points: Floats = self.share * (factors - factors.mean(axis=0))
        return points


@record
class Scorecard:
    bin_points: Floats  # (classes, markers, bins)
    intercepts: Floats  # (classes,)
    class_sizes: Ints  # for a regression there is one score, as if of one class
    parents: HiddenParents | None = None

    @property
    def log_prevalence(self) -> Floats:
        return np.log(self.class_sizes)

    def points(self, codes: Codes) -> Floats:
        classes, _, bins = self.bin_points.shape
        then_missing = np.pad(self.bin_points, ((0, 0), (0, 0), (0, 1))).reshape(classes, -1)
        points: Floats = then_missing.take(cell_keys(codes, bins), axis=1)
        return points if self.parents is None else points + self.parents.points(codes)


@value_record
class ScorecardLearner:
    """log score = (1 - share) x the linear discriminant + share x Hidden Naive Bayes."""

    hidden: bool = True
    share: float = 0
    factor: float = 1  # on the discriminant

    @property
    def uses_steps(self) -> bool:
        return True

    @property
    def description(self) -> str:
        scorecard = (
            "a scorecard with points for each bin, from a shrunken linear discriminant on normal "
            "scores"
        )
        if not self.share:
            return scorecard
        return f"Hidden Naive Bayes (weight {self.share:g}) blended with {scorecard}"

    def tuned(self, variant: int, factor: float) -> "ScorecardLearner":
        return replace(self, share=SHARES[variant], factor=factor)

    def without_parents(self) -> "ScorecardLearner":
        return ScorecardLearner(hidden=False)

    def fit(self, binned: Binned, data: Dataset) -> Scorecard:
        everyone = np.ones(len(data), bool)
        trainings = Trainings.of(data, everyone[None])
        contrasts = balanced_contrasts(binned, data, trainings.weights)
        present = (binned.codes != MISSING)[contrasts.owners]
        discriminant = Moments.of(contrasts.cells, trainings, present).discriminant(0)
        weights, intercepts = discriminant.coefficients()
        centred = contrasts.scores[:, :-1] - discriminant.centres[:, None]
        points = np.zeros((len(binned), len(intercepts), binned.bins.width))
        np.add.at(points, contrasts.owners, weights[:, :, None] * centred[:, None])
        points *= binned.bins.known[:, None]

        levels = _levels_if_supported(binned, data, len(binned)) if self.share else None
        linear, parents = self.factor, None
        if levels is not None:
            linear *= 1 - self.share
            parents = HiddenParents(self.share, levels, _bayes(binned, levels, data, everyone))
        return Scorecard(
            linear * points.swapaxes(0, 1), linear * intercepts, data.outcome.class_sizes, parents
        )

    def held_out_scores(self, folds: InnerFolds, data: Dataset, sizes: Ints) -> Iterator[Floats]:
        binned, trainings = folds.candidates, Trainings.of(data, folds.trainings)
        contrasts = balanced_contrasts(
            binned, data, trainings.weights.repeat(folds.lengths, axis=0)
        )
        present = (binned.codes != MISSING)[contrasts.owners]
        moments = Moments.of(contrasts.cells, trainings, present)
        levels = None
        if self.hidden and any_interact(binned[folds.spans[0]], data):
            levels = _levels_if_supported(binned, data, folds.lengths.max())
        shares = np.array(SHARES, np.float32)[:, None, None, None]
        for fold, (span, tested) in enumerate(zip(folds.spans, folds.tested)):
            own_sizes = np.minimum(sizes, span.stop - span.start)
            rows = slice(*np.searchsorted(contrasts.owners, [span.start, span.stop]))
            lengths = np.searchsorted(contrasts.owners[rows], span.start + own_sizes)
            cells, has = contrasts.cells[rows, tested], present[rows, tested]
            linear = (
                moments.discriminant(fold, rows)
                .prefix_scores(cells, has, lengths)
                .astype(np.float32)
            )
            if levels is None:
                yield linear[None]
                continue
            bayes = _bayes(binned[span], levels[span], data, folds.trainings[fold])
            codes = recoded(binned.codes[span, tested], levels[span])
            hidden = log_likelihoods(bayes.tables.in_single_precision(), codes, own_sizes)
            yield (1 - shares) * linear + shares * (hidden - hidden.mean(axis=1, keepdims=True))


def _levels_if_supported(binned: Binned, data: Dataset, markers: int) -> Ints | None:
    """As many levels as the samples can fill a table of two markers with; None for under two."""
    classes = data.classes.count
    supported = math.isqrt(len(data) // (classes * _SAMPLES_PER_CELL))
    supported -= supported % 2  # for a cut at the median, where a correlation changes its sign
    if supported < 2:
        return None
    levels = levels_of(binned, min(supported, _MOST_LEVELS), _MOST_LEVELS)
    pair_cells = classes * (int(markers) * (int(levels.max()) + 1)) ** 2
    return levels if pair_cells <= MOST_PAIR_CELLS else None


def _bayes(binned: Binned, levels: Ints, data: Dataset, training: Bools) -> PublishedBayes:
    counted = matched(data.classes.labels, data.batch_codes, training)
    codes, outcome = recoded(binned.codes[:, counted], levels), data.classes.subset(counted)
    return PublishedBayes.fit(codes, levels.max(axis=1) + 1, outcome, hidden=True)
