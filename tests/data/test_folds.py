"""Stratified folds."""

import numpy as np
from simulate import (
    dataset,
)

from bayestwostep.data.sampling import stratified_folds


def test_folds_are_stratified_and_keep_groups_whole(rng):
    groups = rng.integers(40, size=150)
    labels = groups % 2
    for given in (None, groups):
        folds = stratified_folds(dataset([labels], labels, given), 5, rng)
        assert all(
            np.ptp(np.bincount(folds[labels == c], minlength=5)) <= (1 if given is None else 4)
            for c in (0, 1)
        )
    assert all(len(set(folds[groups == group])) <= 1 for group in range(40))
