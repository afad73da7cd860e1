"""Predict one node of a network for each row of a table."""

from statistics import NormalDist

import numpy as np

from bayestwostep.data.columns import Columns
from bayestwostep.networks.families.regression import bin_probabilities
from bayestwostep.networks.inference import version2
from bayestwostep.networks.inference.elimination import posterior
from bayestwostep.networks.inference.posteriors import Answers, Posteriors
from bayestwostep.networks.model import Network
from bayestwostep.networks.variables import Observations

_QUANTILES = (0.5, 0.05, 0.95)  # the prediction, and a 90% interval
_DRAWS = (2000, 50_000)  # for each row; the first gives a standard error of about 0.01 at most


def predict_node(
    network: Network, target: int, data: Observations, seed: int = 0
) -> tuple[Columns, Answers]:
    """Each row's likeliest state, or its median and an interval; and each state's probability.

    The target must be missing in `data`.
    """
    variable, answers = network.variables[target], _answers(network, target, data, seed)
    shares, scores = np.hsplit(answers.values, [len(variable.states)])
    by_state = {f"p_{state}": own for state, own in zip(variable.states, shares.T.tolist())}
    if not variable.scale:
        calls = [variable.states[state] for state in shares.argmax(axis=1)]
        return {"predicted": calls, **by_state}, answers
    median, low, high = variable.scale.value_at(np.nan_to_num(scores)).T.tolist()
    return {"predicted": median, **by_state, "low": low, "high": high}, answers


def _answers(network: Network, target: int, data: Observations, seed: int) -> Answers:
    variable = network.variables[target]
    if not network.tables:
        quantiles = _QUANTILES if variable.scale else ()
        return Posteriors(network, data, _DRAWS, seed).marginals([target], quantiles)
    if variable.scale:
        means, deviations = version2.conditional_scores(network, target, data)
        scores = [means + NormalDist().inv_cdf(share) * deviations for share in _QUANTILES]
        values = np.column_stack([bin_probabilities(variable, means, deviations), *scores])
    else:
        values = posterior(network, target, data.codes)
    return Answers(values, np.zeros(len(values)))
