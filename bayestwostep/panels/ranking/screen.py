"""One cheap pass over every feature, which leaves a few hundred for the conditional order.

Each feature is scored by the quickest of three ways that suits it:

- varied numbers get rough normal scores;
- genotypes, and numbers that are mostly at a floor, are counted in three levels;
- all else is binned, and gets the contrasts that the model would give it.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from bayestwostep.arrays import Bools, Floats, Index, Ints, as_slice
from bayestwostep.counting import three_levels
from bayestwostep.counting.cuts import rough_cuts, rough_samples
from bayestwostep.counting.significance import chi_square_tail
from bayestwostep.data.association import association
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Kind
from bayestwostep.data.sparse import SparseMatrix
from bayestwostep.panels.binning.bins import Binning, as_codes
from bayestwostep.panels.binning.contrasts import (
    Contrasts,
    beyond,
    cells_in_turn,
    contrasts_of,
    level_scores,
    rough_contrasts,
    second_threshold,
)
from bayestwostep.panels.classifiers.discriminant import Trainings
from bayestwostep.panels.ranking import univariate
from bayestwostep.panels.ranking.blocks import Blocks
from bayestwostep.records import record

_BINS_PER_CLASS = 3  # finer ones screen no better, and take longer
# Of the evidence that a second contrast needs, the least that three levels still show.
_SHARE_SHOWN = 1 / 4


@record
class Screen:
    data: Dataset
    binning: Binning
    members: Bools  # (trainings, samples)
    fitted_on: Index  # the samples that set the bins
    forced: Ints  # the features that are in the model anyway
    blocks: Blocks | None  # if there are several to weigh

    @cached_property
    def trainings(self) -> Trainings:
        return Trainings.of(self.data, self.members)

    @cached_property
    def _weights(self) -> Floats:
        return univariate.separation_weights(self.trainings)

    @cached_property
    def _is_fitted_on(self) -> Bools:
        chosen = np.zeros(len(self.data), bool)
        chosen[self.fitted_on] = True
        return chosen

    @cached_property
    def _pools(self) -> three_levels.Pools:
        """The first set of weights counts the samples that set the scores."""
        weights = self._weights.reshape(-1, len(self.data))
        return three_levels.Pools.of(np.vstack([self._is_fitted_on, weights]))

    @cached_property
    def _basis(self) -> Floats | None:
        """The contrasts of the forced features. The others are ranked by what they add to these."""
        if not len(self.forced):
            return None
        binned = self.binning.apply(self.data, self.forced, self.fitted_on)
        return contrasts_of(binned, self.data).cells

    @property
    def _bins(self) -> int:
        return min(_BINS_PER_CLASS * (self.data.outcome.freedom + 1) - 1, self.binning.bins)

    @property
    def _can_count_levels(self) -> bool:
        """Residuals, and the tests that weigh blocks, need a score for every cell."""
        return self.blocks is None and not len(self.forced)

    def contrasts(self, features: Ints, binning: Binning) -> Contrasts:
        """A block at a time, which stays in the processor's cache."""
        blocks = (
            binning.apply(self.data, own, self.fitted_on) for own in self._in_blocks(features)
        )
        parts = [contrasts_of(binned, self.data) for binned in blocks]
        return beyond(cells_in_turn(parts), self._basis, self.fitted_on)

    def p_values(self, features: Ints, contrasts: Contrasts) -> Floats:
        """Of each feature alone, from the samples that set the bins."""
        if self.blocks:
            owners = features[contrasts.owners]
            (statistics,) = self.blocks.statistics(
                contrasts.cells, owners, self._is_fitted_on[None]
            )
        else:
            statistics = association(contrasts.cells[:, self.fitted_on], self.data, self.fitted_on)
        tails = chi_square_tail(contrasts.best_of_each(statistics), self.data.outcome.freedom)
        return tails * np.bincount(contrasts.owners)

    def scores(self, span: slice) -> tuple[Floats, Floats | None]:
        """Each feature's separation, (trainings, features); and with blocks, its chi-squared."""
        separation = np.empty((len(self.members), span.stop - span.start))
        statistics = np.empty(separation.shape) if self.blocks else None
        is_left = np.ones(separation.shape[1], bool)

        def score(features: Ints, contrasts: Contrasts) -> None:
            places = as_slice(features - span.start)
            of_rows = univariate.separation(contrasts.cells, self.trainings, self._weights)
            separation[:, places], is_left[places] = contrasts.best_of_each(of_rows), False
            if statistics is not None:
                statistics[:, places] = self._block_statistics(features, contrasts)

        for features, found in self._without_bins(np.arange(span.start, span.stop)):
            if isinstance(found, Contrasts):
                score(features, found)
            else:
                places = as_slice(features - span.start)
                separation[:, places], is_left[places] = self._of_levels(found)
        for features in self._in_blocks(span.start + np.flatnonzero(is_left)):
            score(features, self.contrasts(features, self.binning.coarsened(self._bins + 1)))
        return separation, statistics

    def _in_blocks(self, features: Ints) -> list[Ints]:
        return [features[span] for span in self.data.matrix.subset(features).spans()]

    def _without_bins(self, features: Ints) -> Iterator[tuple[Ints, Contrasts | Floats]]:
        """Some features at a time, with their rough contrasts or their sums in three levels."""
        matrix, described = self.data.matrix, self.data.features
        numeric = features[described.level_counts[features] == 0]
        if self._can_count_levels:
            if len(genotypes := features[described.kinds[features] == Kind.GENOTYPES]):
                in_order = matrix.subset(samples=self._pools.order)
                blocks = (in_order.take_stored(own) for own in self._in_blocks(genotypes))
                sums = [three_levels.of_genotypes(as_codes(own), self._pools) for own in blocks]
                yield genotypes, np.concatenate(sums, axis=2)
            if isinstance(sparse := matrix.subset(numeric), SparseMatrix):
                is_counted, values = self._mostly_zero(sparse)
                if is_counted.any():
                    yield numeric[is_counted], three_levels.above_zero(values, self._pools)
                    numeric = numeric[~is_counted]
        for block in self._in_blocks(numeric):
            yield from self._of_dense(block)

    def _mostly_zero(self, matrix: SparseMatrix) -> tuple[Bools, Any]:
        """The features that `_of_dense` would find at a floor of 0, and their compressed rows."""
        sampled = matrix.subset(samples=rough_samples(len(self.data), self._bins)).take()
        cuts = rough_cuts(sampled, self._bins)
        is_mostly_zero = ~_are_varied(cuts) & (cuts[:, 0] == 0)
        chosen = matrix.subset(np.flatnonzero(is_mostly_zero))
        assert isinstance(chosen, SparseMatrix)
        values = chosen.compressed()
        least = values.data.min(initial=1)
        if least == 0:
            values = values.copy()
            values.eliminate_zeros()
        return is_mostly_zero & (least >= 0), values  # with none negative or missing

    def _of_dense(self, features: Ints) -> Iterator[tuple[Ints, Contrasts | Floats]]:
        values = self.binning.values(self.data, features)
        cuts = rough_cuts(values, self._bins)
        is_varied = _are_varied(cuts)
        if is_varied.any():
            rows = as_slice(np.flatnonzero(is_varied))
            contrasts = rough_contrasts(values[rows], cuts[rows], self.data, self.fitted_on)
            yield features[rows], beyond(contrasts, self._basis, self.fitted_on)
        if is_varied.all() or not self._can_count_levels:
            return
        tied = np.flatnonzero(~is_varied & np.isfinite(cuts[:, 0]))
        tied = tied[~(values[tied] < cuts[tied, :1]).any(axis=1)]
        if len(tied):
            in_order = values[tied].take(self._pools.order, axis=1)
            yield features[tied], three_levels.above_floors(in_order, cuts[tied, 0], self._pools)

    def _of_levels(self, sums: Floats) -> tuple[Floats, Bools]:
        """The separation; and whether a second contrast may tell more, which takes bins to test."""
        by_level = sums[:, 1:].reshape(len(sums), *self._weights.shape[:2], -1)
        first, second = level_scores(sums[:, 0].T)
        of_first = self._separation(first, by_level)
        (of_second,) = self._separation(second, by_level[:, :1])
        freedom = self.data.outcome.freedom
        suspicious = freedom + _SHARE_SHOWN * (second_threshold(self.data) - freedom)
        is_large = self.members[0].sum() * of_second > suspicious
        return of_first, is_large & (of_second > of_first[0])

    def _separation(self, scores: Floats, by_level: Floats) -> Floats:
        """From scores (features, levels), and sums (levels, trainings, sums, features)."""
        totals, squares = (np.einsum("fl,ltsf->tsf", own, by_level) for own in (scores, scores**2))
        weights = self._weights[: len(totals)]
        return univariate.separation_of_sums(totals, squares, weights, self.trainings)

    def _block_statistics(self, features: Ints, contrasts: Contrasts) -> Floats:
        assert self.blocks is not None
        tested = self.blocks.statistics(contrasts.cells, features[contrasts.owners], self.members)
        # The best of k tests is about 2 ln k too high, by Bonferroni's bound on its tail.
        excess: Floats = 2 * np.log(np.bincount(contrasts.owners))
        return contrasts.best_of_each(tested) - excess


def _are_varied(cuts: Floats) -> Bools:
    """Or else most values are tied at the low end."""
    return np.asarray(cuts[:, 0] < cuts[:, cuts.shape[1] // 2])
