"""Tests against a dataset's outcome, which allow for its groups and batches."""

import numpy as np

from bayestwostep.arrays import EVERY, Floats, Index
from bayestwostep.counting.association import Tests
from bayestwostep.data.dataset import Dataset


def units_of(cells: Floats, data: Dataset, samples: Index = EVERY) -> Tests:
    """`cells` is (rows, samples), for those `samples` of the data."""
    visits = data.visits if samples is EVERY else data.visits_among(samples)
    if visits is not None:
        return visits.units(cells)
    outcome = data.outcome if samples is EVERY else data.outcome.subset(samples)
    groups = None if data.design.groups is None else data.design.groups.codes[samples]
    return outcome.units(cells, groups, data.batch_codes_of(samples))


def association_of_samples(cells: Floats, data: Dataset, samples: Index = EVERY) -> Floats:
    """As `association`, but as if there were no groups, which is much quicker."""
    outcome = data.outcome if samples is EVERY else data.outcome.subset(samples)
    return np.asarray(outcome.units(cells, None, data.batch_codes_of(samples)).chi_squares()[0])


def association(cells: Floats, data: Dataset, samples: Index = EVERY) -> Floats:
    """Each row's statistic, which by chance is chi-squared with the outcome's freedom."""
    (statistics,) = units_of(cells, data, samples).chi_squares()
    return np.asarray(statistics)
