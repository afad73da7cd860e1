"""Logistic regression of a category on any columns, by Newton's method.

P(state k | x) is proportional to exp(w_k . (1, x)), and the first state has w_0 = 0. Each weight of
the log odds between any two states has a weak normal prior. So there is one finite optimum even if
the columns separate the states or repeat each other, and it is the same whichever state is first.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from bayestwostep.arrays import Codes, Floats, Ints

# Columns are normal scores or indicators, so one prior deviation is an odds ratio of 150.
_WEIGHT_DEVIATION = 5
_INTERCEPT_DEVIATION = 50  # which matters only for a state that no row has
_SETTLED = 1e-8  # nats that one more step would gain
_MOST_STEPS = 100  # separated states take about twenty


@dataclass(frozen=True, eq=False)
class Logistic:
    """The posterior mode. `columns` are always (columns, rows), and hold no constant."""

    weights: Floats  # (states - 1, 1 + columns), with the intercepts first
    log_likelihood: float
    log_prior: float  # less that of weights of zero
    precision: Floats  # (weights.size, weights.size) of the posterior, for `weights.ravel()`

    @property
    def covariance(self) -> Floats:
        """Of `weights.ravel()`, by Laplace's approximation."""
        return np.linalg.inv(self.precision)

    @staticmethod
    def fit(
        columns: Floats,
        codes: Codes | Ints,
        states: int,
        frequencies: Ints | Floats,
        start: Floats | None = None,
    ) -> "Logistic":
        """To complete rows. Weights to `start` from change only the time that it takes."""
        design = with_constant(columns)
        counts = frequencies * (codes == np.arange(states)[:, None])
        prior = prior_precision(states, len(design))

        def assess(weights: Floats) -> tuple[Floats, float, float]:
            logs, flat = _log_softmax(weights @ design), weights.ravel()
            return logs, float(np.vdot(counts, logs)), -float(flat @ prior @ flat) / 2

        weights = np.zeros((states - 1, len(design))) if start is None else start
        logs, log_likelihood, log_prior = assess(weights)
        for _ in range(_MOST_STEPS):
            probabilities = np.exp(logs[1:])
            gradient = ((counts[1:] - frequencies * probabilities) @ design.T).ravel()
            gradient -= prior @ weights.ravel()
            precision = information(design, probabilities, frequencies) + prior
            step = np.linalg.solve(precision, gradient)
            # A whole step may overshoot, so it is halved until it gains.
            while gradient @ step > 2 * _SETTLED:
                moved = weights + step.reshape(weights.shape)
                if sum((assessed := assess(moved))[1:]) > log_likelihood + log_prior:
                    weights, (logs, log_likelihood, log_prior) = moved, assessed
                    break
                step /= 2
            else:
                break
        return Logistic(weights, log_likelihood, log_prior, precision)


def log_probabilities(weights: Floats, columns: Floats) -> Floats:
    """Of each state: (states, rows)."""
    return _log_softmax(weights[:, :1] + weights[:, 1:] @ columns)


def with_constant(columns: Floats) -> Floats:
    return np.concatenate([np.ones((1, columns.shape[1])), columns])


def _log_softmax(log_odds: Floats) -> Floats:
    """(states, rows), from the log odds of each other state against the first."""
    logs = np.concatenate([np.zeros((1, log_odds.shape[1])), log_odds])
    logs -= logs.max(axis=0)
    logs -= np.log(np.exp(logs).sum(axis=0))
    return logs


@lru_cache
def prior_precision(states: int, terms: int) -> Floats:
    """Of the raveled weights of so many terms, of which the first is the constant."""
    deviations = np.array([_INTERCEPT_DEVIATION] + [_WEIGHT_DEVIATION] * (terms - 1), float)
    return np.kron(2 * (np.eye(states - 1) - 1 / states), np.diag(deviations**-2))


def information(design: Floats, probabilities: Floats, frequencies: Ints | Floats) -> Floats:
    """Fisher's, of the raveled weights: block (k, l) is sum_rows p_k ([k = l] - p_l) x x'.

    `design` is (terms, rows), and `probabilities` is (states - 1, rows), without the first state.
    """
    terms, rows = design.shape
    if len(probabilities) == 1:  # the commonest case, in half the time
        single: Floats = (design * (frequencies * probabilities * (1 - probabilities))) @ design.T
        return single
    by_state = (probabilities[:, None] * design).reshape(len(probabilities) * terms, rows)
    weighted = by_state * frequencies
    blocks: Floats = -weighted @ by_state.T
    for start in range(0, len(blocks), terms):
        own = slice(start, start + terms)
        blocks[own, own] += weighted[own] @ design.T
    return blocks
