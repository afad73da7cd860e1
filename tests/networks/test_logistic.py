"""The logistic regression, against scikit-learn's and against its own definition."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from bayestwostep.networks.families.logistic import Logistic


def log_probabilities(weights, columns):
    log_odds = weights[:, :1] + weights[:, 1:] @ columns
    return log_softmax(np.vstack([np.zeros(columns.shape[1]), log_odds]), axis=0)


def drawn(states, rows=3000, seed=0):
    random = np.random.default_rng(seed)
    columns = np.vstack([random.normal(size=(2, rows)), random.random(rows) < 0.4])
    utilities = random.normal(size=(states, 3)) @ columns + random.gumbel(size=(states, rows))
    return columns, utilities.argmax(axis=0), random.integers(0, 4, rows)


@pytest.mark.parametrize("states", [2, 3, 5])
def test_the_fit_is_that_of_scikit_learn(states):
    columns, codes, frequencies = drawn(states)
    fit = Logistic.fit(columns, codes, states, frequencies)
    # Its prior is on each state's own weights, of which two states have one set.
    peer = LogisticRegression(C=25 if states == 2 else 12.5, tol=1e-10, max_iter=1000)
    expected = peer.fit(columns.T, codes, frequencies).predict_log_proba(columns.T).T
    assert log_probabilities(fit.weights, columns) == pytest.approx(expected, abs=1e-3)
    assert fit.log_likelihood == pytest.approx(frequencies @ expected[codes, range(3000)], abs=1e-3)


@pytest.mark.parametrize("states", [2, 3])
def test_the_covariance_is_the_inverse_curvature(states):
    columns, codes, frequencies = drawn(states)
    fit = Logistic.fit(columns, codes, states, frequencies)

    def log_loss(flat):
        logs = log_probabilities(flat.reshape(fit.weights.shape), columns)
        return -frequencies @ logs[codes, range(len(codes))]

    curvature = approx_fprime(fit.weights.ravel(), lambda w: approx_fprime(w, log_loss, 1e-4), 1e-4)
    assert fit.covariance == pytest.approx(np.linalg.inv(curvature), rel=0.01, abs=1e-5)


def test_separated_states_repeated_columns_and_an_absent_state_have_one_finite_fit():
    values = np.linspace(-2, 2, 200)
    problem = np.array([values, values]), (values > 0).astype(int), 3, np.ones(200)
    fit = Logistic.fit(*problem)
    assert np.abs(fit.weights).max() < 50 and np.isfinite(fit.covariance).all()
    assert (log_probabilities(fit.weights, problem[0]).argmax(axis=0) == problem[1]).all()
    from_afar = Logistic.fit(*problem, start=np.full((2, 3), 300.0))
    errors = np.sqrt(fit.covariance.diagonal())
    assert (abs(from_afar.weights - fit.weights).ravel() < errors / 100).all()


def test_a_constant_and_no_rows():
    assert Logistic.fit(np.ones((1, 5)), np.zeros(5, int), 1, np.ones(5)).log_likelihood == 0
    assert not Logistic.fit(np.ones((1, 0)), np.zeros(0, int), 3, np.ones(0)).weights.any()
