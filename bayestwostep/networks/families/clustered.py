"""How much less a family's rows tell of its parameters, if several come from one patient."""

import numpy as np

from bayestwostep.arrays import Floats, Ints

_ROUNDING = 1e-9


def covariance_root(covariance: Floats) -> Floats:
    """R, such that R R' is the covariance, which may be singular."""
    variances, axes = np.linalg.eigh(covariance)
    return np.asarray(axes * np.sqrt(variances.clip(0)))


def clustered_covariance(covariance: Floats, gradients: Floats, patients: Ints) -> Floats:
    """The sandwich V (sum_g u_g u_g') V G / (G - k), but in no direction less than V.

    V is the covariance of k weights, were the rows independent. `gradients` is (weights, rows), of
    each row's log likelihood, and u_g is their sum over each of G patients.
    """
    root = covariance_root(covariance)
    totals = root.T @ np.array([np.bincount(patients, own) for own in gradients])
    count = np.count_nonzero(totals.any(axis=0))
    freedom = max(count - len(root), 1)
    effects, directions = np.linalg.eigh(totals @ totals.T * count / freedom)
    root = root @ directions * np.sqrt(np.maximum(effects, 1))
    return np.asarray(root @ root.T)


def table_design_effects(configurations: Ints, states: Ints, patients: Ints, count: int) -> Floats:
    """Kish's 1 + rho (m - 1), for each of `count` configurations of a table's parents.

    m is how many of the configuration's rows a row's patient has, on average. rho is the
    correlation of the states of two such rows, pooled over the configurations:
    (P(same state | one patient) - P(same state | two patients)) / (1 - the latter).
    """

    def ordered_pairs(*shared: Ints) -> Floats:
        """Of rows in each configuration that share these too. A row pairs with itself."""
        cells, sizes = np.unique([configurations, *shared], axis=1, return_counts=True)
        return np.bincount(cells[0], sizes**2, count).astype(float)

    rows, of_one_patient = np.bincount(configurations, minlength=count), ordered_pairs(patients)
    agreeing = ordered_pairs(patients, states)
    strangers = rows**2 - of_one_patient
    by_chance = (ordered_pairs(states) - agreeing) / np.maximum(strangers, 1)
    pairs = (of_one_patient - rows) * (strangers > 0)
    excess = (agreeing - rows) @ (strangers > 0) - pairs @ by_chance
    room = pairs @ (1 - by_chance)
    correlation = np.clip(excess / room, 0, 1) if room > _ROUNDING else 1
    return np.asarray(1 + correlation * (of_one_patient - rows) / np.maximum(rows, 1))
