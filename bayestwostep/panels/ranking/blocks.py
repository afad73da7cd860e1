"""Each feature is judged among its own block, so that a large, empty one drowns no other."""

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints, as_slice
from bayestwostep.counting.shrinkage import posterior_shrinkage
from bayestwostep.counting.significance import q_values
from bayestwostep.data.association import association
from bayestwostep.data.dataset import Dataset
from bayestwostep.records import record

_FEWEST_TESTED = 3  # samples; any two are perfectly correlated with their outcomes


@record
class Blocks:
    data: Dataset
    samples: dict[str, Bools]  # which have each block

    @staticmethod
    def of(data: Dataset) -> "Blocks | None":
        """None for a lone block, which has no other to be weighed against."""
        if len(data.features.block_names) < 2 or len(data.features.blocks) < 2:
            return None
        return Blocks(data, {name: data.has_block(name) for name in data.features.blocks})

    def statistics(self, cells: Floats, owners: Ints, trainings: Bools) -> Floats:
        """Each row's test in each training set, (trainings, rows). `owners` are their features.

        Only the samples that have a row's block are tested. If they had another mix of outcomes
        than the rest, a test of all would take the wrong variance, and find signal in noise.
        """
        features = self.data.features
        statistics = np.zeros((len(trainings), len(cells)))
        for name, has_block in self.samples.items():
            rows = features.block_numbers[owners] == features.block_names.index(name)
            rows &= owners < features.measured_count
            if not rows.any():
                continue
            own_cells = cells[as_slice(np.flatnonzero(rows))]
            for of_training, tested in zip(statistics, trainings & has_block):
                if tested.sum() >= _FEWEST_TESTED:
                    of_training[rows] = association(own_cells[:, tested], self.data, tested)
        return statistics

    def weights(self, statistics: Floats) -> Floats:
        """What to multiply each feature's gain by: (trainings, features).

        A gain is a squared effect, so this is the square of the effect's posterior shrinkage.
        """
        shrinkage = np.ones(statistics.shape, np.float32)
        for members in self.data.features.blocks.values():
            for own, of_training in zip(shrinkage, statistics):
                own[members] = posterior_shrinkage(of_training[members], self.data.outcome.freedom)
        return shrinkage**2

    def q_values(self, p_values: Floats) -> Floats:
        """Weighted so that each block has an equal share of the error rate, whatever its size.

        A separate correction for each block would give noise as many chances as there are blocks.
        """
        features, weighted = self.data.features, p_values.copy()
        mean_size = features.measured_count / len(features.blocks)
        for members in features.blocks.values():
            weighted[members] *= len(members) / mean_size
        return q_values(weighted)
