"""False discovery rates that allow for every feature of a table.

The chi-squared tail is too kind to a feature that is zero in most samples, above all if a class is
small. So a rate is the greater of Benjamini and Hochberg's and that seen with shuffled labels.
"""

from dataclasses import dataclass

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.counting.significance import chi_square_tail, q_values
from bayestwostep.counting.strata import shuffled_within
from bayestwostep.data.association import units_of
from bayestwostep.data.dataset import Dataset
from bayestwostep.panels.binning.bins import Binning
from bayestwostep.panels.binning.contrasts import contrasts_of
from bayestwostep.tasks.runner import Runner

SHUFFLES = 100  # which tell a rate to within 0.01 even for a lone marker
_STEPS_PER_UNIT = 100  # of the root of a statistic; one step changes a p-value by a few per cent
_TASK_CELLS = 1 << 22


@dataclass(frozen=True, eq=False)
class Discoveries:
    """The test of every contrast of a table."""

    owners: Ints  # (contrasts,) the feature
    p_values: Floats
    q_values: Floats


def discoveries_in(data: Dataset, runner: Runner) -> Discoveries:
    parts = runner.for_spans(_test_span, data, data.matrix.spans(_TASK_CELLS), "Testing")
    owners = np.concatenate([owners for owners, _, _ in parts])
    statistics = np.concatenate([statistics for _, statistics, _ in parts])
    by_chance = np.sum([tally for _, _, tally in parts], axis=0) / SHUFFLES
    p_values = chi_square_tail(statistics, data.outcome.freedom)

    observed = _tally(statistics, data)
    rates = _at_least(by_chance) / np.maximum(_at_least(observed), 1)
    shuffled_rates = np.minimum.accumulate(rates)[_steps(statistics)]
    return Discoveries(owners, p_values, np.maximum(q_values(p_values), shuffled_rates))


def _test_span(data: Dataset, span: slice) -> tuple[Ints, Floats, Ints]:
    """Each contrast's feature and statistic, and a tally of the statistics of shuffled labels."""
    # Quantile bins whatever the procedure's are, since cuts that saw the labels would bias a test.
    contrasts = contrasts_of(Binning().apply(data, span), data)
    data.matrix.release()
    units = units_of(contrasts.cells, data)
    rng = np.random.default_rng(0)  # so that every span has the same shuffles
    (statistics,) = units.chi_squares()
    batches = np.array_split(np.arange(SHUFFLES), _batch_count(units.cells, data))
    in_order, tallies = np.arange(units.cells.shape[1]), []
    for batch in batches:
        shuffled = np.stack([shuffled_within(in_order, units.batches, rng) for _ in batch])
        tallies.append(_tally(units.chi_squares(shuffled), data))
    return span.start + contrasts.owners, statistics, np.sum(tallies, axis=0)


def _batch_count(cells: Floats, data: Dataset) -> int:
    """Enough that the sums and memberships of a batch are no larger than a task's cells."""
    return min(
        1 + SHUFFLES * (data.outcome.freedom + 1) * max(cells.shape) // _TASK_CELLS, SHUFFLES
    )


def _steps(statistics: Floats) -> Ints:
    return (np.sqrt(np.maximum(statistics, 0)) * _STEPS_PER_UNIT).astype(int)


def _tally(statistics: Floats, data: Dataset) -> Ints:
    """How many are at each step. No statistic reaches the number of samples."""
    steps = int(np.sqrt(len(data)) * _STEPS_PER_UNIT) + 2
    return np.bincount(_steps(statistics).ravel(), minlength=steps)


def _at_least(tally: Floats | Ints) -> Floats:
    return np.cumsum(tally[::-1], dtype=float)[::-1]
