"""Put cohorts on one scale: each value becomes its quantile in its own cohort. No label is used."""

from dataclasses import replace

import numpy as np

from bayestwostep.arrays import Bools, Floats, Ints
from bayestwostep.counting.strata import members_of
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.storage import RowStore
from bayestwostep.errors import DataError, option
from bayestwostep.panels.normalisation import relative_ranks

FEWEST_SAMPLES = 10  # with fewer, a cohort's median may well be another's quartile
ASSUMPTION = "which assumes that each has a similar mix of patients"


def quantiles_within(values: Floats, is_numeric: Bools, cohorts: Ints | None) -> Floats:
    """Of values (features, samples). The other features stay as they are."""
    rescaled = values.astype(np.float32)
    for members in members_of(cohorts, values.shape[1]):
        cells = np.flatnonzero(is_numeric)[:, None], members
        rescaled[cells] = relative_ranks(values[cells])
    return rescaled


def rescaled(data: Dataset) -> Dataset:
    if data.rescaled:
        return data
    cohorts, is_numeric = data.measurements_of().cohorts, data.features.level_counts == 0
    store = RowStore(len(data), len(data.features))
    for span, block in data.matrix.blocks():
        store.append(quantiles_within(block, is_numeric[span], cohorts))
    features = replace(data.features, need_doubles=False)
    return replace(data, matrix=Matrix.of(store.finish()), features=features, rescaled=True)


def refuse_small_cohorts(name: str, cohorts: Ints | None, samples: int) -> None:
    smallest = min(map(len, members_of(cohorts, samples)))
    if smallest < FEWEST_SAMPLES:
        has = "it has" if cohorts is None else "a batch has"
        raise DataError(
            f"{name}: {option('rescale', True)} needs at least {FEWEST_SAMPLES} samples in each "
            f"cohort, and {has} {smallest}, which is too few to give quantiles."
        )
