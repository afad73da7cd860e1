import itertools
import math

import numpy as np
import pytest
from network_cases import random_network, sample

from bayestwostep.errors import DataError
from bayestwostep.networks.graphs import graph_of, markov_blanket, members
from bayestwostep.networks.inference import elimination
from bayestwostep.networks.inference.queries import Question
from bayestwostep.networks.model import Network
from bayestwostep.networks.variables import Variable


def enumerated_posterior(network, target, row):
    options = [
        range(len(variable.states)) if code == 255 or v == target else [code]
        for v, (variable, code) in enumerate(zip(network.variables, row))
    ]
    totals = np.zeros(len(options[target]))
    for states in itertools.product(*options):
        totals[states[target]] += math.prod(
            table[(*(states[parent] for parent in members(parents)), states[child])]
            for child, (parents, table) in enumerate(zip(network.graph, network.tables))
        )
    return totals / totals.sum() if totals.any() else totals * np.nan


def binary(size):
    return tuple(Variable(f"v{v}", ("a", "b")) for v in range(size))


@pytest.mark.parametrize("seed", range(12))
def test_posteriors_match_enumeration(seed, monkeypatch):
    network = random_network(seed, 7, 3)
    evidence = sample(network, 25, seed, missing=[0, 0.3, 0.7, 1][seed % 4]).codes
    if seed % 3 == 1:  # zeros make some rows impossible
        tables = [np.where(table < 0.2, 0, table) for table in network.tables]
        tables = [table / table.sum(-1, keepdims=True) for table in tables]
        network = Network(network.variables, network.graph, tuple(tables))
    if seed % 3 == 2:  # rows are planned apart, and taken in small blocks
        monkeypatch.setattr(elimination, "_SHARED_PLAN_CELLS", 1)
        monkeypatch.setattr(elimination, "_BLOCK_CELLS", 100)
    for target in (0, 4):
        expected = [enumerated_posterior(network, target, row) for row in evidence.T]
        found = elimination.posterior(network, target, evidence)
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_both_orders_of_elimination_give_one_answer(seed, monkeypatch):
    network = random_network(seed, 40, 3)
    evidence = sample(network, 1, seed, missing=0.7).codes
    expected = elimination.posterior(network, 0, evidence)
    monkeypatch.setattr(elimination, "_GOOD_ENOUGH_CELLS", 0)
    monkeypatch.setattr(elimination.opt_einsum.paths, "greedy", lambda sets, *_: [range(len(sets))])
    np.testing.assert_allclose(elimination.posterior(network, 0, evidence), expected, atol=1e-12)


def test_overwhelming_evidence_on_both_sides_does_not_underflow():
    tables = (np.array([0.3, 0.7]), *[np.array([[0.999, 0.001], [0.001, 0.999]])] * 400)
    network = Network(binary(401), [0] + [1] * 400, tables)
    evidence = np.uint8([255] + [0] * 200 + [1] * 200)[:, None]
    assert elimination.posterior(network, 0, evidence)[0] == pytest.approx([0.3, 0.7])


def test_a_query_too_large_for_memory_is_refused():
    pairs = list(itertools.combinations(range(42), 2))
    graph = [0] * 42 + [1 << a | 1 << b for a, b in pairs]
    tables = [np.full([2] * (parents.bit_count() + 1), 0.5) for parents in graph]
    network = Network(binary(len(graph)), graph, tuple(tables))
    with pytest.raises(DataError, match="which is the limit"):
        Question.of(network, ["v0"], dict.fromkeys(network.names[42:], "a"), {}).marginals()


def test_impossible_evidence_is_noticed_far_from_the_target():
    network = Network(binary(3), [0, 0, 2], (np.array([0.5, 0.5]), np.array([0.5, 0.5]), np.eye(2)))
    for target in ("v0", "v1"):
        with pytest.raises(DataError, match="impossible"):
            Question.of(network, [target], {"v1": "a", "v2": "b"}, {}).marginals()
    assert Question.of(network, ["v1"], {"v1": "b"}, {}).marginals()["probability"] == [0, 1]


def enumerated_joint(network, given, do):
    joint = np.zeros([len(variable.states) for variable in network.variables])
    for states in np.ndindex(joint.shape):
        if all(states[v] == state for v, state in (given | do).items()):
            joint[states] = math.prod(
                table[(*(states[parent] for parent in members(parents)), states[child])]
                for child, (parents, table) in enumerate(zip(network.graph, network.tables))
                if child not in do
            )
    return joint / joint.sum()


@pytest.mark.parametrize("seed", range(6))
def test_every_kind_of_question_matches_enumeration(seed):
    network = random_network(seed, 7, 3)
    joint = enumerated_joint(network, {5: 1}, {6: 0})

    def ask(*targets):
        return Question.of(network, targets, {"v05": "b"}, {"v06": "a"})

    marginals = [joint.sum(tuple({*range(7)} - {v})) for v in range(5)]
    assert ask().marginals()["probability"] == pytest.approx(np.concatenate(marginals))
    pair = joint.sum((0, 2, 4, 5, 6)).T
    assert ask("v03", "v01").joint()["probability"] == pytest.approx(pair.ravel())
    for question, table, count in ((ask(), joint, 5), (ask("v03", "v01"), pair, 2)):
        best, found = np.unravel_index(table.argmax(), table.shape), question.most_probable()
        assert found["state"] == ["abc"[state] for state in best[:count]]
        assert found["probability"] == pytest.approx([table.max()] * count)


def test_an_effect_through_an_arc_of_unknown_direction_says_so():
    half = np.full((2, 2), 0.5)
    chain = Network(binary(3), [0, 1, 2], (half[0], half, half))
    collider = Network(binary(3), [0, 5, 0], (half[0], np.full((2, 2, 2), 0.5), half[0]))
    assert "v0 -> v1" in Question.of(chain, ["v1"], {}, {"v0": "a"}).warnings[0]
    assert not Question.of(collider, ["v1"], {}, {"v0": "a"}).warnings


def test_markov_blanket():
    graph = graph_of([(0, 1), (1, 2), (3, 2), (2, 4), (5, 0)], 6)
    assert markov_blanket(graph, 1) == {0: "parent", 2: "child", 3: "spouse"}
