"""Features as the columns that a linear model needs, by rules fitted to training samples."""

from dataclasses import dataclass, replace

import numpy as np

from bayestwostep.arrays import Floats, Ints
from bayestwostep.data.dataset import Dataset

_NUMERIC = -1  # in place of a level
_RAW_AMOUNTS_EXCEED = 100  # logarithms never do


@dataclass(frozen=True)
class Standardiser:
    """Raw intensities and counts are logged, categories become indicators, and gaps the mean.

    Each array is (columns,).
    """

    features: Ints  # the row of the values that each column is made from
    levels: Ints  # the level that it indicates, or _NUMERIC
    logged: bool
    means: Floats
    scales: Floats

    @staticmethod
    def fit(training: Dataset, values: Floats) -> "Standardiser":
        """From all the features' values, (features, samples)."""
        from sklearn.preprocessing import StandardScaler

        known = training.features
        by_name = known.sorted_by_name(np.arange(len(known)))
        numeric, nominal = by_name[~known.nominal[by_name]], by_name[known.nominal[by_name]]
        owners, levels = np.nonzero(
            np.arange(known.level_counts.max()) < known.level_counts[nominal, None]
        )
        amounts = values[numeric][np.isfinite(values[numeric])]
        logged = bool(amounts.size and amounts.min() >= 0 and amounts.max() > _RAW_AMOUNTS_EXCEED)
        columns = len(numeric) + len(levels)
        unscaled = Standardiser(
            np.concatenate([numeric, nominal[owners]]),
            np.concatenate([np.full(len(numeric), _NUMERIC), levels]),
            logged,
            np.zeros(columns),
            np.ones(columns),
        )
        scaler = StandardScaler().fit(unscaled._with_gaps(values))
        return replace(unscaled, means=scaler.mean_, scales=scaler.scale_)

    def apply(self, values: Floats) -> Floats:
        """(samples, columns), from values (features, samples)."""
        return np.nan_to_num((self._with_gaps(values) - self.means) / self.scales)

    def narrowed(self, columns: Ints) -> tuple["Standardiser", Ints]:
        """One that makes just these columns, and the features whose values it is to be given."""
        needed, rows = np.unique(self.features[columns], return_inverse=True)
        means, scales = self.means[columns], self.scales[columns]
        return Standardiser(rows, self.levels[columns], self.logged, means, scales), needed

    def _with_gaps(self, values: Floats) -> Floats:
        columns = values[self.features].astype(float)
        columns[np.isinf(columns)] = np.nan
        numeric = self.levels == _NUMERIC
        if self.logged:
            columns[numeric] = np.log1p(np.maximum(columns[numeric], 0))
        codes = columns[~numeric]
        columns[~numeric] = np.where(np.isnan(codes), np.nan, codes == self.levels[~numeric, None])
        return columns.T
