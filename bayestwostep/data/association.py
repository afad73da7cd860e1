"""Tests against a dataset's outcome, which allow for its groups and batches."""

import numpy as np

from bayestwostep.arrays import EVERY, Floats, Index, Ints
from bayestwostep.counting import strata
from bayestwostep.counting.association import Tests
from bayestwostep.counting.repeated import RepeatedUnits, varies_within_groups
from bayestwostep.counting.scales import rank_scores
from bayestwostep.counting.significance import chi_square_tail
from bayestwostep.data.dataset import Dataset


def units_of(cells: Floats, data: Dataset, samples: Index = EVERY) -> Tests:
    """`cells` is (rows, samples), for those `samples` of the data."""
    outcome = data.outcome if samples is EVERY else data.outcome.subset(samples)
    groups = data.design.groups
    codes = None if groups is None else groups.codes[samples]
    batches = data.batch_codes_of(samples)
    if codes is None or not varies_within_groups(outcomes := outcome.codes, codes):
        return outcome.units(cells, codes, batches)
    return RepeatedUnits.of(cells, outcome.tested_responses(batches), outcomes, codes, batches)


def association(cells: Floats, data: Dataset, samples: Index = EVERY) -> Floats:
    """Each row's statistic, which by chance is chi-squared with the outcome's freedom."""
    (statistics,) = units_of(cells, data, samples).chi_squares()
    return np.asarray(statistics)


def p_value_of(values: Floats, data: Dataset) -> float:
    """That the outcome follows one quantity, (samples,), with no value missing."""
    statistic = association(rank_scores(values)[None], data)
    return float(chi_square_tail(statistic, data.outcome.freedom)[0])


def p_value_of_levels(codes: Ints, data: Dataset) -> float:
    """The same for categories, by Pearson's test on one sample of each group, class and level."""
    labels = data.outcome.strata
    _, firsts = np.unique(np.c_[data.units, labels, codes], axis=0, return_index=True)
    batches = data.batch_codes_of(firsts)
    if batches is None:
        batches = np.zeros(len(firsts), int)
    statistic, freedom = 0.0, 0
    for batch in np.unique(batches):
        inside = firsts[batches == batch]
        table = strata.cross_table(labels[inside], codes[inside])
        table = table[table.any(axis=1)][:, table.any(axis=0)]
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(inside)
        statistic += float(((table - expected) ** 2 / expected).sum())
        freedom += (table.shape[0] - 1) * (table.shape[1] - 1)
    return float(chi_square_tail(np.array([statistic]), freedom)[0]) if freedom else 1.0
