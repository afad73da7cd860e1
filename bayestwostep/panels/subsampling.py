"""Of a very tall table, as many samples as a panel can learn from."""

from dataclasses import replace

import numpy as np

from bayestwostep.arrays import Ints
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.outcome import Classes

# They give a class's mean score to within 0.005, a twentieth of the narrowest bin. A million
# samples are then fitted eight times as fast.
ENOUGH_SAMPLES = 100_000
_ENOUGH_OF_A_CLASS = 5000  # however many classes there are


def _quotas(data: Dataset) -> Ints:
    """Small classes stay whole. A graded outcome's sides keep their proportion."""
    sizes = data.outcome.sizes
    of_a_class = max(ENOUGH_SAMPLES // len(sizes), _ENOUGH_OF_A_CLASS)
    if isinstance(data.outcome, Classes):
        return np.minimum(sizes, of_a_class)
    share = min(of_a_class / max(int(sizes.min()), 1), 1)
    return np.asarray(np.ceil(share * sizes), int)


def leaves_some_out(data: Dataset) -> bool:
    return len(data) > ENOUGH_SAMPLES and bool(_quotas(data).sum() < len(data))


def enough_of(data: Dataset) -> Dataset:
    """The seed is fixed, so that a panel depends on its data and options alone."""
    if not leaves_some_out(data):
        return data
    rng, outcome = np.random.default_rng(0), data.outcome
    drawn = [
        rng.choice(np.flatnonzero(members), quota, replace=False)
        for members, quota in zip(outcome.indicators, _quotas(data))
    ]
    part = data.with_samples(np.sort(np.concatenate(drawn)))
    if isinstance(part.outcome, Classes):
        part = replace(part, outcome=replace(part.outcome, drawn_from=outcome.sizes))
    return replace(part, matrix=part.matrix.compacted())
