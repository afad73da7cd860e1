"""Rough normal scores, against a loop over the cells."""

import numpy as np
import pytest
from scipy import stats

from bayestwostep.counting.cuts import rough_cuts, rough_scores


@pytest.mark.parametrize(("samples", "bins"), [(7, 5), (80, 5), (600, 8), (90, 30)])
def test_a_value_scores_its_bin_and_a_tie_the_middle_of_two(rng, samples, bins):
    values = rng.poisson(rng.uniform(0.3, 400, (6, 1)), (6, samples)).astype(np.float32)
    values[rng.random(values.shape) < 0.1] = np.nan
    cuts = rough_cuts(values, bins)
    of_bins = stats.norm.ppf((np.arange(bins) + 0.5) / bins)
    for row, own_cuts, found in zip(values, cuts, rough_scores(values, cuts)):
        for value, score in zip(row, found):
            sides = [np.searchsorted(own_cuts, value, side) for side in ("left", "right")]
            expected = 0 if np.isnan(value) else of_bins[sides].mean()
            assert score == pytest.approx(expected, abs=1 / 32)


def test_cuts_are_quantiles_of_samples_from_the_whole_row():
    (cuts,) = rough_cuts(np.arange(3000.0)[None], 5)
    assert cuts == pytest.approx([600, 1200, 1800, 2400], abs=100)
