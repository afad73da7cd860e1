"""Cut points, and rough normal scores from a few of them. Only `cleanest_cuts` uses labels.

Values are (features, samples), and cuts (features, bins - 1). A row of cuts rises, and is padded
with +inf where a feature has fewer than the most. Ranks count from 1.
"""

from functools import cache

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.counting.bins import MANY_SAMPLES
from bayestwostep.counting.scales import rank_scores

_GRAIN = 1 / 32  # which lets a score fit in a byte, and makes its sums exact
_ROOM_OF_A_TIE = 0.01  # of the way to the next value, so that 5 / 24 can be written 0.209
_SAMPLES_PER_BIN = 6  # that set the cuts; the error in these costs a few per cent of the power


def width_cuts(values: Floats, bins: int) -> Floats:
    """cut_k = min + k (max - min) / bins, over the finite values. A constant has no cut."""
    finite = np.where(np.isfinite(values), values, np.nan)
    low = np.fmin.reduce(finite, axis=1, keepdims=True).astype(float)
    width = (np.fmax.reduce(finite, axis=1, keepdims=True) - low) / bins
    return np.where(width > 0, low + width * np.arange(1, bins), np.inf)


def quantile_cuts(values: Floats, bins: int) -> Floats:
    """Cuts halfway between `bins` equally full bins. Tied values share a bin.

    A tie that overfills a bin (the zeros of a count table) gets a bin of its own, and the
    other values share the remaining bins. Its upper cut is the tied value itself, so that a new
    count of 1 never joins the zeros.
    """
    fillable = min(bins, max(values.shape[1], 2))
    if fillable < bins:
        padding = ((0, 0), (0, bins - fillable))
        return np.pad(quantile_cuts(values, fillable), padding, constant_values=np.inf)

    ordered = np.sort(values, axis=1)  # NaN comes last
    present, below, above, highest = _around_even_cuts(ordered, bins)
    bin_tops = np.vstack([below.T, highest.T])
    tied = np.flatnonzero(~(bin_tops[:-1] < bin_tops[1:]).all(axis=0))
    if len(tied):
        tied_below, above[tied] = _around_cuts_beside_tie(ordered[tied], present[tied], bins)
        repeated = tied_below[:, :-1] == tied_below[:, 1:]
        tied_below[:, :-1][repeated] = np.inf
        tied_below[~(tied_below < highest[tied])] = np.inf  # nothing would lie above such a cut
        below[tied] = tied_below

    with np.errstate(invalid="ignore"):
        halfway = below / 2 + above / 2
    cuts = below
    np.copyto(cuts, halfway, where=halfway < above)  # which neighbouring floats may not allow
    cuts[tied] = np.sort(cuts[tied], axis=1)
    return cuts


def cleanest_cuts(values: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """For each feature, the one cut whose side the classes explain best.

    Also the share of the side's variance that they explain. With L values below the cut, that
    is (sum_c L_c^2 / N_c - L^2 / N) / (L - L^2 / N), over the values that are present.

    The edge of a few samples is less certain than that of many, so each side gets a part of the gap
    in proportion to 1 / sqrt(its samples).
    """
    order = np.argsort(values, axis=1)  # NaN comes last
    ordered = np.take_along_axis(values, order, axis=1)
    is_present, ordered_labels = ~np.isnan(ordered), labels[order]
    squares = np.zeros(values.shape)
    for label in range(labels.max() + 1):
        of_class = (is_present & (ordered_labels == label)).cumsum(axis=1)
        squares += of_class**2 / np.maximum(of_class[:, -1:], 1)
    below = np.arange(1, values.shape[1])
    of_mean = below**2 / np.maximum(is_present.sum(axis=1, keepdims=True), 1)
    can_cut = ordered[:, :-1] < ordered[:, 1:]
    shares = (squares[:, :-1] - of_mean) / np.where(can_cut, below - of_mean, np.inf)
    each, best = np.arange(len(values)), shares.argmax(axis=1)
    lower, upper = ordered[each, best], ordered[each, best + 1]
    roots = np.sqrt([below[best], np.maximum(is_present.sum(axis=1) - below[best], 1)])
    of_lower, of_upper = roots / roots.sum(axis=0)
    with np.errstate(invalid="ignore"):
        cuts = (of_lower * lower + of_upper * upper).astype(values.dtype)
    is_between = (lower < cuts) & (cuts < upper)
    return np.where(is_between, cuts, lower), shares[each, best]


def rounded_cuts(cuts: Floats, values: Floats, room: Floats | float = 1) -> Floats:
    """Each cut in the fewest significant digits that leave it between the same two values.

    It moves less than the share `room` of the way to either. A cut that lies on a tied value may
    only rise, and hardly: it is there to keep that value apart from every other.
    """
    ordered = np.sort(values, axis=1)  # NaN comes last
    ranks = np.array([own.searchsorted(cut, "right") for own, cut in zip(ordered, cuts)])
    below, above = _at_ranks(ordered, ranks), _at_ranks(ordered, ranks + 1)
    exact, is_tied, form = cuts.astype(float), below == cuts, np.finfo(cuts.dtype)
    room, digits = np.where(is_tied, _ROOM_OF_A_TIE, room), np.arange(form.precision + 2)
    with np.errstate(all="ignore"):  # of cuts that are 0 or infinite, which then fit nowhere
        decimals = digits[:, None, None] - 1 - np.floor(np.log10(np.abs(exact)))
        up, down = 10 ** np.maximum(decimals, 0), 10 ** np.maximum(-decimals, 0)  # which are exact
        scaled = exact * up / down
        whole = np.where(is_tied, np.ceil(scaled - np.abs(scaled) * form.eps), np.rint(scaled))
        tried = (whole * down / up).astype(cuts.dtype)
        tried[0] = 0  # which has no digits
        low, high = (room * end + (1 - room) * exact for end in (below, above))
        fits = np.where(is_tied, cuts <= tried, low < tried) & (tried < high)
    fewest = np.take_along_axis(tried, fits.argmax(axis=0)[None], axis=0)[0]
    return np.where(fits.any(axis=0), fewest, cuts)


def even_values(values: Floats, bins: int) -> Floats:
    """The value that ends each of so many equally full bins, but the last; NaN if there is none."""
    _, below, _, _ = _around_even_cuts(np.sort(values, axis=1), bins)
    return below


def _around_even_cuts(ordered: Floats, bins: int) -> tuple[Ints, Floats, Floats, Floats]:
    """The values present, (features, 1); those just below and above each cut; and the highest."""
    if not np.isnan(ordered[:, -1]).any():  # then all features are cut at the same ranks
        present = np.full((len(ordered), 1), ordered.shape[1])
        ranks = _cut_ranks(present[:1], bins, bins - 1)[0]
        following = np.minimum(ranks, ordered.shape[1] - 1)
        return present, ordered[:, ranks - 1], ordered[:, following], ordered[:, -1:]
    present = _leading(~np.isnan(ordered))
    ranks = _cut_ranks(present, bins, bins - 1)
    below, above = _at_ranks(ordered, ranks), _at_ranks(ordered, np.minimum(ranks + 1, present))
    return present, below, above, _at_ranks(ordered, present)


def _leading(marked: Bools) -> Ints:
    """How many marked values each row starts with: (features, 1)."""
    counts: Ints = marked.argmin(axis=1, keepdims=True)
    counts[marked[:, -1]] = marked.shape[1]
    return counts


def _around_cuts_beside_tie(ordered: Floats, present: Ints, bins: int) -> tuple[Floats, Floats]:
    """Isolate the largest tie, and split the rest evenly.

    Returns the values just below and above each cut, which are both the tie's at its upper end.
    """
    before, through = _largest_tie(ordered, present)
    tie_size = through - before
    has_lower, has_higher = before > 0, through < present
    tie_cuts = has_lower.astype(int) + has_higher
    among_rest = _cut_ranks(present - tie_size, np.maximum(bins - tie_cuts, 1), bins - 1)
    ranks = np.where(among_rest > before, among_rest + tie_size, among_rest)
    # The cuts on either side of the tie replace the last ones, which end no bin.
    ranks[:, -1:] = np.where(has_higher, through, before)
    if bins > 2:
        ranks[:, -2:-1] = np.where(has_lower & has_higher, before, ranks[:, -2:-1])
    ranks.sort(axis=1)
    following = np.where(ranks == through, ranks, ranks + 1)
    return _at_ranks(ordered, ranks), _at_ranks(ordered, np.minimum(following, present))


def _largest_tie(ordered: Floats, present: Ints) -> tuple[Ints, Ints]:
    """Of the ties at the minimum and the median, the larger: the values before it, and up to it."""
    median = _at_ranks(ordered, (present + 1) // 2)
    before = _leading(ordered < median)
    through = _leading(ordered <= median)
    lowest = _leading(ordered == ordered[:, :1])
    at_minimum = lowest >= through - before
    return np.where(at_minimum, 0, before), np.where(at_minimum, lowest, through)


def _cut_ranks(count: Ints, bins: Ints | int, cuts: int) -> Ints:
    """How many values lie at or below each cut: ceil(count k / bins)."""
    steps = np.arange(1, cuts + 1, dtype=np.int32)
    ranks: Ints = np.ceil(count * steps / bins).astype(np.int32)
    return ranks


def _at_ranks(ordered: Floats, ranks: Ints) -> Floats:
    row_starts = np.arange(len(ordered))[:, None] * ordered.shape[1]
    values: Floats = ordered.take(
        row_starts - 1 + np.minimum(np.maximum(ranks, 1), ordered.shape[1])
    )
    return values


def rough_cuts(values: Floats, bins: int) -> Floats:
    """Quantiles of a few evenly spread samples: (features, bins - 1), from (features, samples)."""
    sampled = np.ascontiguousarray(values[:, rough_samples(values.shape[1], bins)])
    return even_values(sampled, bins)


def rough_samples(samples: int, bins: int) -> Ints:
    count = min(samples, _SAMPLES_PER_BIN * bins)
    return np.arange(count) * samples // count


def rough_scores(values: Floats, cuts: Floats) -> Floats:
    """sum_k sign(value - cut_k) step_k / 2 for each cell, and 0 for a missing one.

    step_k is the gap between the normal scores of the bins around cut k. So a value that ties with
    cuts gets the middle of the scores on either side.
    """
    if values.shape[1] >= MANY_SAMPLES and values.flags.c_contiguous:
        return _signed_steps(values, cuts.T[:, :, None])
    return _signed_steps(np.ascontiguousarray(values.T), np.ascontiguousarray(cuts.T)).T


def _signed_steps(values: Floats, cut_by_cut: Floats) -> Floats:
    totals = np.zeros(values.shape, np.int8)
    for cut, half_step in zip(cut_by_cut, _half_steps(len(cut_by_cut) + 1)):
        signs = (values > cut).view(np.int8)
        signs -= (values < cut).view(np.int8)
        signs *= half_step
        totals += signs
    scores = totals.astype(np.float32)
    scores *= _GRAIN
    return scores


@cache
def _half_steps(bins: int) -> Ints:
    """In grains."""
    halves = np.rint(rank_scores(np.arange(bins, dtype=float)) / _GRAIN / 2)
    return np.diff(halves).astype(np.int8)
