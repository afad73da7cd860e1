"""Signs that a table's features were chosen with its labels, before it came to us."""

import numpy as np

from bayestwostep.arrays import Floats
from bayestwostep.counting.significance import chi_square_tail
from bayestwostep.data.association import association
from bayestwostep.data.dataset import Dataset
from bayestwostep.options.steps import MOST_LEVELS
from bayestwostep.panels.binning.bins import Binning
from bayestwostep.panels.binning.contrasts import contrasts_of
from bayestwostep.panels.procedure import WIDTH_BINS

_LOOKED_AT = 200  # features
_NEARLY_ALL = 0.9
_FEWEST_FEATURES = 10  # whose range could not all be that of ten bins by chance
_FEWEST_FILTERED = 3  # one or two features are a hypothesis, and not the top of a list
# Bins that are equally full vary far less than counts that fell by chance, whose chi-squared is 1
# per degree of freedom. With this many degrees, chance is so even in under one table in 500.
_EVEN_DISPERSION, _FEWEST_DEGREES = 0.35, 25
_LENIENT_FILTER, _USUAL_FILTER = 0.1, 0.01  # p-values
_LARGEST_SOURCE = 1_000_000  # features that a filter may have chosen among
_BEYOND_DOUBT = 1e-12  # a p-value that owes nothing to selection


def holds_bin_numbers(table: Dataset) -> bool:
    """Whether features are numbered from 0 without gaps, and filled as `discretize` fills them."""
    rows = table.sketch()[:_LOOKED_AT]
    matrix = table.matrix.subset(rows[~table.features.nominal[rows]])
    if not all(_may_be_bins(values) for _, values in matrix.blocks()):
        return False
    values = matrix.take()
    tallies = [np.bincount(row[~np.isnan(row)].astype(int)) for row in values]
    tallies = [tally for tally in tallies if len(tally) > 1]
    spans_ten_bins = [len(tally) == WIDTH_BINS and tally[0] > 0 for tally in tallies]
    if len(tallies) >= _FEWEST_FEATURES and all(spans_ten_bins):
        return True
    gapless = [tally.astype(float) for tally in tallies if tally.all()]
    if not gapless or len(gapless) < _NEARLY_ALL * len(tallies):
        return False
    evened = list(map(_without_tie, gapless))
    degrees = sum(len(tally) - 1 for tally in evened)
    dispersion = sum(((tally - tally.mean()) ** 2).sum() / tally.mean() for tally in evened)
    return bool(degrees >= _FEWEST_DEGREES and dispersion < _EVEN_DISPERSION * degrees)


def _may_be_bins(values: Floats) -> bool:
    return not ((values < 0) | (values >= MOST_LEVELS) | (values > np.floor(values))).any()


def _without_tie(tally: Floats) -> Floats:
    """A large tie, such as the zeros of a count, has a bin of its own."""
    return np.delete(tally, tally.argmax()) if len(tally) > 2 else tally


def seems_preselected(data: Dataset) -> bool:
    """Whether every feature separates the classes; or nearly every, as a filter makes noise do."""
    if len(data.features) < _FEWEST_FILTERED:
        return False
    contrasts = contrasts_of(Binning().apply(data, data.sketch()[:_LOOKED_AT]), data)
    statistics = contrasts.best_of_each(association(contrasts.cells, data))
    p_values = chi_square_tail(statistics, data.outcome.freedom)
    typical = np.median(p_values)
    if p_values.max() < _USUAL_FILTER:
        return bool(typical > _BEYOND_DOUBT)
    noise_could_do_it = typical > len(data.features) / 2 / _LARGEST_SOURCE
    return bool(noise_could_do_it and (p_values < _LENIENT_FILTER).mean() >= _NEARLY_ALL)
