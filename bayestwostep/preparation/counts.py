"""Decide from the values which features are sequencing counts.

Counts are whole numbers that rise in proportion to their sample's depth. An age or a protein that
stands among them does not, whatever its name.
"""

import math
from collections.abc import Collection
from statistics import NormalDist

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.counting.strata import centred_within
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import GENOTYPES, Kind
from bayestwostep.data.matrix import Matrix

FEWEST_FEATURES = 10  # the total of fewer follows the markers as much as the depth
# A block with so many whole features of the right shape is counts, even at one depth.
_MANY_FEATURES, _NEARLY_ALL = 50, 0.8
_SCREENED_SAMPLES, _COMPARED_SAMPLES = 8, 100  # to rule a table out; to tell features apart
_LEAST_WHOLE_SHARE = 1 / 2  # of the cells above 0: Salmon and RSEM share some reads out
_LARGEST_LEAST_COUNT = 100  # rounded intensities never come near 0
_MANY_ZEROS, _LARGE_COUNT, _LONG_TAIL = 1 / 4, 20, 20  # together they show a limit of detection
_CEILING_CELLS, _CEILING_SHARE = 12, 1e-4  # a bounded scale reaches its top more often than both
_HEAVIEST = 0.9  # the quantile of the means above which a feature weighs no more in the depth
_FAR_ABOVE = 10  # times: the abundant genes of real counts overlap with the others
_MOST_FOLLOW = 0.8  # of the most abundant features of any other block, if they are counts
_LEAST_SPAN = 4  # from the first to the last decile of their means, unlike the items of a scale
_SURE = 0.99  # the posterior probability at which a feature leaves the kind that it looks like
_DOMINANT = 0.05  # of the reads: a feature with fewer hardly moves the sum of the others
_MIXING_ROUNDS = 30
_NO_VARIANCE = 1e-6  # but for rounding in single precision
_LARGEST_EVIDENCE = 50  # nats, which settle any prior


def find_counts(data: Dataset, excluded: Collection[str] = ()) -> dict[str, Ints]:
    """The counts of each block that has any, sorted by name."""
    features, found = data.features, {}
    for name, rows in features.blocks.items():
        rows = rows[features.kinds[rows] == Kind.AMOUNTS]
        if excluded:
            rows = rows[[own not in excluded for own in features.names_of(rows)]]
        if len(rows) >= FEWEST_FEATURES and len(counts := _counts_among(rows, name, data)):
            found[name] = features.sorted_by_name(counts)
    return found


def typical_samples(data: Dataset, block: str) -> Dataset:
    """Enough of those that have the block, evenly spread."""
    samples = np.flatnonzero(data.has_block(block))
    return data.with_samples(samples[:: 1 + (len(samples) - 1) // _COMPARED_SAMPLES or 1])


def _counts_among(rows: Ints, block: str, data: Dataset) -> Ints:
    first = data.matrix.subset(rows, slice(_SCREENED_SAMPLES))
    if sum(are_whole(values).sum() for _, values in first.blocks()) < FEWEST_FEATURES:
        return rows[:0]
    data = typical_samples(data, block)
    if not len(data):
        return rows[:0]
    # The shape is judged on a sketch of the whole features, which may need no look at the others.
    sketched = data.matrix.take(data.sketch(among=rows))
    if (is_judged := are_whole(sketched).all()) and not _have_shape_of_counts(sketched):
        return rows[:0]
    matrix = data.matrix.subset(rows).gathered()
    is_whole, is_amount, means, lowest, highest = np.hstack(
        [_outline(values) for _, values in matrix.blocks()]
    )
    core = np.flatnonzero(is_whole)
    if np.count_nonzero(means[core]) < FEWEST_FEATURES:
        return rows[:0]
    if not (is_judged or _have_shape_of_counts(data.matrix.take(data.sketch(among=rows[core])))):
        return rows[:0]

    is_code, is_large = highest <= len(GENOTYPES) - 1, lowest > _LARGEST_LEAST_COUNT
    weights = _weights_in_depth(means * is_whole, is_large)
    of_core = matrix.subset(core).blocks()
    depths = np.sum([weights[core[span]] @ as_amounts(own) for span, own in of_core], axis=0)
    needs_evidence = len(core) < max(_MANY_FEATURES, _NEARLY_ALL * len(rows))

    def evidence_of(values: Floats, own_weights: Floats) -> Floats:
        amounts = as_amounts(values)
        # A feature would follow its own part of the depth, which proves nothing.
        of_others = depths - own_weights[:, None] * amounts if needs_evidence else depths[None]
        return _evidence_of_depth(amounts, np.isnan(values), of_others, data)

    if needs_evidence:
        abundant = core[np.argsort(-means[core])[:_MANY_FEATURES]]
        abundant = abundant[means[abundant] > 0]
        of_abundant = evidence_of(matrix.take(abundant), weights[abundant])
        if not _share_a_depth(of_abundant, means[core]):
            return rows[:0]

    evidence = np.hstack([evidence_of(own, weights[span]) for span, own in matrix.blocks()])
    is_count = is_whole > 0
    for alike in (is_count & is_code, is_count & ~is_code):
        is_count[alike] = ~exceptions(-evidence[alike])
    in_library = is_count | (weights > 0)
    is_dominant = means > _DOMINANT * means[in_library].sum()
    if len(doubted := np.flatnonzero((is_whole > 0) & is_dominant & ~is_count)):
        # Numbers that never come near 0 are more often intensities, so they need sure evidence.
        needed = is_large[doubted] * math.log(len(doubted) * _SURE / (1 - _SURE))
        is_count[doubted] = _evidence_of_dominance(matrix, doubted, in_library, data) > needed
    has_fractions = is_amount > is_whole
    is_count[has_fractions] = exceptions(evidence[has_fractions])
    return rows[is_count] if is_count.sum() >= FEWEST_FEATURES else rows[:0]


def _evidence_of_dominance(
    matrix: Matrix, doubted: Ints, in_library: Bools, data: Dataset
) -> Floats:
    """The log likelihood ratio that each doubted feature x is a part of the library.

    The reads that a dominant taxon takes are lost to the rest, so it need not rise with their sum
    s. But x / s is then independent of x + s, whereas any other x is independent of s. With V for
    the variance of the logarithm within strata, it is N / 2 ln [V(x) V(s) / (V(x / s) V(x + s))].
    """
    blocks = matrix.subset(np.flatnonzero(in_library)).blocks()
    totals = np.sum([as_amounts(own).sum(axis=0, dtype=float) for _, own in blocks], axis=0)
    amounts, strata = as_amounts(matrix.take(doubted)).astype(float), _strata(data)
    own, rest = amounts + 1, totals - in_library[doubted, None] * amounts + 1

    def variance(values: Floats) -> Floats:
        return np.asarray((centred_within(np.log(values), strata) ** 2).sum(axis=1) + _NO_VARIANCE)

    ratios = variance(own) * variance(rest) / (variance(own / rest) * variance(own + rest))
    return np.asarray((len(strata) - len(set(strata))) / 2 * np.log(ratios))


def _strata(data: Dataset) -> Ints:
    """Those of the outcome, within each batch."""
    strata, batches = data.outcome.strata, data.design.cohorts
    if batches is None:
        return strata
    return np.unique(strata + batches * (strata.max() + 1), return_inverse=True)[1]


def are_whole(values: Floats) -> Bools:
    is_whole = np.floor(values) == values
    if is_whole.all():
        return _are_amounts(values)
    votes = (values > 0) * (is_whole - np.float32(_LEAST_WHOLE_SHARE))
    return np.asarray((votes @ np.ones(values.shape[1], np.float32) >= 0) & _are_amounts(values))


def are_invalid(values: Floats) -> Bools:
    return np.asarray((values < 0) | (values == np.inf))


def _are_amounts(values: Floats) -> Bools:
    is_invalid = are_invalid(values)
    # Reducing many short rows is slow, and seldom needed.
    return np.asarray(~is_invalid.any(axis=1)) if is_invalid.any() else np.ones(len(values), bool)


def as_amounts(values: Floats) -> Floats:
    """With 0 for whatever is no amount. The values themselves, if all are amounts."""
    if values.size and 0 <= values.min() <= values.max() < np.inf:
        return values
    return np.where((values > 0) & (values < np.inf), values, 0)


def _outline(values: Floats) -> Floats:
    """Of each row: whether it is whole, and an amount; its mean if so, minimum and maximum."""
    lowest, highest = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    is_amount = ~(are_invalid(lowest) | are_invalid(highest))
    amounts = values if is_amount.all() else values[is_amount]
    is_whole, means = np.zeros((2, len(values)))
    is_whole[is_amount] = are_whole(amounts)
    means[is_amount] = as_amounts(amounts).mean(axis=1, dtype=float)
    return np.stack([is_whole, is_amount, means, lowest, highest])


def _weights_in_depth(means: Floats, is_large: Bools) -> Floats:
    """No one feature may rule it. Nor may large numbers far above the rest, such as intensities."""
    is_telling = means > 0
    large, others = means[is_telling & is_large], means[is_telling & ~is_large]
    if (
        len(large)
        and len(others) >= FEWEST_FEATURES
        and np.median(large) > _FAR_ABOVE * others.max()
    ):
        is_telling &= ~is_large
    weights: Floats = is_telling / np.maximum(means / np.quantile(means[is_telling], _HEAVIEST), 1)
    return weights


def _have_shape_of_counts(values: Floats) -> bool:
    if not (positive := values.take(np.flatnonzero(values > 0))).size:
        return False
    at_top = np.count_nonzero(positive == positive.max())
    has_ceiling = at_top > max(_CEILING_CELLS, _CEILING_SHARE * values.size)
    # Sampling leaves many zeros only if counts are small, or if some features are far above others.
    has_long_tail = positive.max() > _LONG_TAIL * positive.mean()
    if (values == 0).mean() > _MANY_ZEROS and positive.mean() > _LARGE_COUNT and not has_long_tail:
        return False
    return bool(positive.min() <= _LARGEST_LEAST_COUNT and not has_ceiling)


def _share_a_depth(of_abundant: Floats, means: Floats) -> bool:
    low, high = np.quantile(means, [0.1, 0.9])
    follow = (of_abundant > 0).mean() >= _MOST_FOLLOW and np.median(of_abundant) > 1
    return bool(follow and high >= _LEAST_SPAN * low)


def _evidence_of_depth(amounts: Floats, is_missing: Bools, depths: Floats, data: Dataset) -> Floats:
    """`depths` is (1 or features, samples)."""
    factors = ((depths + 1) / (depths + 1).mean(axis=1, keepdims=True)).astype(np.float32)
    as_read, scaled = np.log(amounts + 1), np.log(amounts / factors + 1)  # log1p is far slower
    if is_missing.any():
        as_read[is_missing] = scaled[is_missing] = np.nan
    return evidence_of_scaling(as_read, scaled, np.log(factors), data)


def evidence_of_scaling(as_read: Floats, scaled: Floats, factors: Floats, data: Dataset) -> Floats:
    """The log likelihood ratio that each feature needs its sample's factor taken out.

    It is N / 2 ln (1 - r^2) of the scaled logarithms, less that of those as read, where r is the
    correlation with the log factor. That is taken within the outcome's strata and the batches, so
    that a marker which runs against depth is not mistaken for one that ignores it.
    """
    strata = _strata(data)
    centred_factors = centred_within(factors, strata)
    of_factors = (centred_factors**2).sum(axis=1) + _NO_VARIANCE
    totals, residuals = [], []
    for logs in (scaled, as_read):
        is_present = np.isfinite(logs)
        if not is_present.all():
            known = np.where(is_present, logs, 0)
            means = known.sum(axis=1) / np.maximum(is_present.sum(axis=1), 1)
            logs = np.where(is_present, logs, means[:, None]).astype(np.float32)
        centred = centred_within(logs, strata)
        totals.append(np.einsum("fs,fs->f", centred, centred) + _NO_VARIANCE)
        correlations = np.vecdot(centred, centred_factors) / np.sqrt(of_factors * totals[-1])
        residuals.append(np.maximum(1 - correlations**2, _NO_VARIANCE))
    # A feature that falls with depth ignores it no more surely than one that is flat.
    ratios = np.maximum(residuals[0] / residuals[1], totals[1] / (totals[1] + of_factors))
    freedom = len(strata) - len(set(strata))
    # One that clearly rises would show depth if it were left, however slowly it does so. A taxon
    # that takes most of the reads is like that.
    beyond_chance = -NormalDist().inv_cdf((1 - _SURE) / len(data.features))
    rises = correlations * math.sqrt(freedom) > beyond_chance
    return np.asarray(freedom / 2 * np.log(np.where(rises, np.maximum(ratios, 1), ratios)))


def exceptions(evidence: Floats) -> Bools:
    """Which features are surely exceptions, by these log likelihood ratios.

    The share of exceptions is fitted by expectation-maximisation, with one imagined feature that is
    none. So many that are alike vouch for each other, and a lone one needs strong evidence.
    """
    ratios, share = np.exp(np.minimum(evidence, _LARGEST_EVIDENCE, dtype=float)), 1 / 2
    for _ in range(_MIXING_ROUNDS):
        posteriors = share * ratios / (share * ratios + 1 - share)
        share = posteriors.sum() / (len(ratios) + 1)
    return np.asarray(posteriors > _SURE)
