"""The cross-validated accuracy of very many panels under the published classifier.

Fitting one per draw and fold would be too slow. The formulas are those of `panels.hnb`; only the
counts come another way, for all the folds at once.
"""

from functools import cache

import numpy as np

from bayestwostep.arrays import MISSING, Codes, Floats, Ints, small_buffers, spans_of
from bayestwostep.counting.folds import FoldCounter
from bayestwostep.panels.classifiers import hnb
from bayestwostep.panels.classifiers.published import hnb_log_prior, uniform_prior

_SMALL_POOL = 4  # times a panel's size: up to here, counting all its pairs once is quicker
_MOST_SHARED_TERMS = 1 << 25
_BATCH_WORDS = 1 << 17  # which stay in the processor's cache


@small_buffers()
def count_correct(counter: FoldCounter, codes: Codes, level_counts: Ints, draws: Ints) -> Ints:
    """How many samples each panel gets right. `draws` is (draws, size), rows of `codes`."""
    log_prior = hnb_log_prior(counter.class_sizes)[:, counter.fold_of].astype(np.float32)
    pool, size = len(codes), draws.shape[1]
    if pool <= _SMALL_POOL * size and pool**2 * log_prior.size <= _MOST_SHARED_TERMS:
        likelihoods = _from_shared_pairs(_HeldOut(counter, codes, level_counts), draws)
    else:
        batch_size = 1 + _BATCH_WORDS // (size * counter.words_per_feature)
        batches = (draws[batch].ravel() for batch in spans_of(len(draws), batch_size))
        likelihoods = np.concatenate(
            [_draw_by_draw(_HeldOut(counter, codes[b], level_counts[b]), size) for b in batches]
        )
    correct: Ints = ((likelihoods + log_prior).argmax(axis=1) == counter.labels).sum(axis=1)
    return correct


class _HeldOut:
    """HNB's terms for each sample, from the training set of the fold that holds it out."""

    def __init__(self, counter: FoldCounter, codes: Codes, level_counts: Ints) -> None:
        self._counter, self._present = counter, codes != MISSING
        self._in_bin = counter.peers(codes)
        self._observed = counter.peers(np.where(self._present, 0, MISSING).astype(np.uint8))
        self._bins = counter.count(self._in_bin, self._in_bin)
        self._classes = counter.count(self._observed, self._observed)
        self._prior = uniform_prior(level_counts).astype(np.float32)
        alone = hnb.smoothed(self._bins.own_cell, self._classes.own_cell, self._prior)
        self.alone = np.where(self._present, alone, 1)  # P(a_i | c): (classes, features, samples)

    def parent_terms(self, features: Ints) -> Floats:
        """I(A_i; A_j | C) P(a_i | a_j, c): (classes, i, j, samples). Also for j = i."""
        counter, present, size = self._counter, self._present[features], len(features)
        first, second, pair_of = _unordered_pairs(size)
        first, second = features[first], features[second]
        joint = counter.count(self._in_bin[first], self._in_bin[second])
        if present.all():
            parent_counts = self._bins.own_cell[:, None, features]
            parent_sums = self._bins.sum_n_log_n[None, features]
            class_sums = self._classes.sum_n_log_n[features]
            samples = counter.class_sizes.sum(axis=0)
        else:  # every count is over the samples that have both features
            children, parents = features.repeat(size), np.tile(features, size)
            parent = counter.count(self._observed[children], self._in_bin[parents])
            parent_counts = parent.own_cell.reshape(-1, size, *present.shape)
            parent_sums = parent.sum_n_log_n.reshape(size, size, -1)
            both = counter.count(self._observed[first], self._observed[second])
            class_sums = both.sum_n_log_n[pair_of]
            has_both = self._present[first] & self._present[second]
            samples = (has_both @ (1 - counter.is_held_out))[pair_of]
        information = hnb.information_from_sums(
            joint.sum_n_log_n[pair_of], parent_sums.swapaxes(0, 1), parent_sums, class_sums, samples
        )
        joint_counts = joint.own_cell.take(pair_of, axis=1)
        terms = hnb.smoothed(joint_counts, parent_counts, self._prior[features, None])
        terms *= information.astype(np.float32).take(counter.fold_of, axis=2)
        if not present.all():
            terms *= present[:, None] & present
        return terms


@cache
def _unordered_pairs(size: int) -> tuple[Ints, Ints, Ints]:
    """The two members of each pair, and the pair of each (i, j)."""
    first, second = np.triu_indices(size)
    pair_of = np.empty((size, size), int)
    pair_of[first, second] = pair_of[second, first] = np.arange(len(first))
    return first, second, pair_of


def _draw_by_draw(held_out: _HeldOut, size: int) -> Floats:
    """Log likelihoods, (draws, classes, samples), where each run of `size` features is a draw."""
    others = 1 - np.eye(size, dtype=np.float32)[:, None]
    likelihoods = []
    for features in np.arange(held_out.alone.shape[1]).reshape(-1, size):
        mixture = (others @ held_out.parent_terms(features))[:, :, 0]
        likelihoods.append(hnb.log_factor(mixture, held_out.alone[:, features]).sum(axis=1))
    return np.stack(likelihoods)


def _from_shared_pairs(held_out: _HeldOut, draws: Ints) -> Floats:
    """The same from one count of the pool's pairs: a draw is how often it has each feature."""
    classes, pool, samples = held_out.alone.shape
    terms = held_out.parent_terms(np.arange(pool))
    terms = np.ascontiguousarray(terms.transpose(1, 2, 0, 3)).reshape(pool, pool, -1)
    copies = (draws[:, :, None] == np.arange(pool)).sum(axis=1).astype(np.float32)
    likelihoods = np.zeros((len(draws), classes * samples), np.float32)
    for feature, itself in enumerate(np.eye(pool, dtype=np.float32)):
        drawn = np.flatnonzero(copies[:, feature])
        mixture = (copies[drawn] - itself) @ terms[feature]
        factor = hnb.log_factor(mixture, held_out.alone[:, feature].ravel())
        likelihoods[drawn] += copies[drawn, feature, None] * factor
    return likelihoods.reshape(len(draws), classes, samples)
