"""Tests against a dataset's outcome, which allow for its groups and batches."""

import numpy as np

from bayestwostep.arrays import EVERY, Floats, Index
from bayestwostep.counting.association import Tests
from bayestwostep.data.dataset import Dataset


def units_of(cells: Floats, data: Dataset, samples: Index = EVERY) -> Tests:
    """`cells` is (rows, samples), for those `samples` of the data."""
    data = data if samples is EVERY else data.with_samples(samples)
    if visits := data.visits:
        return visits.units(cells)
    groups = data.design.groups
    return data.outcome.units(cells, None if groups is None else groups.codes, data.batch_codes)


def association_of_samples(cells: Floats, data: Dataset, samples: Index = EVERY) -> Floats:
    """As `association`, but as if there were no groups, which is much quicker."""
    outcome = data.outcome if samples is EVERY else data.outcome.subset(samples)
    return np.asarray(outcome.units(cells, None, data.batch_codes_of(samples)).chi_squares()[0])


def association(cells: Floats, data: Dataset, samples: Index = EVERY) -> Floats:
    """Each row's statistic, which by chance is chi-squared with the outcome's freedom."""
    (statistics,) = units_of(cells, data, samples).chi_squares()
    return np.asarray(statistics)
