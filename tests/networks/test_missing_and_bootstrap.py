import random
from collections import Counter

import numpy as np
import pytest
from network_cases import all_dags, random_network, sample

from bayestwostep.networks import learning
from bayestwostep.networks.constraints import Knowledge, no_constraints, resolve_knowledge
from bayestwostep.networks.equivalence import compare_graphs, edge_marks
from bayestwostep.networks.fitting import fit_network
from bayestwostep.networks.graphs import arcs_of, find_cycle
from bayestwostep.networks.learning import learn_structure
from bayestwostep.networks.model import Network
from bayestwostep.networks.searches import structural_em
from bayestwostep.networks.searches.bootstrap import Confidence, consensus_graph, resample
from bayestwostep.networks.variables import Observations, Variable
from bayestwostep.options.commands import SearchOptions


def chain(size):
    variables = tuple(Variable(f"v{v:02}", ("a", "b")) for v in range(size))
    tables = (np.array([0.5, 0.5]), *[np.array([[0.9, 0.1], [0.1, 0.9]])] * (size - 1))
    return Network(variables, [0, *(1 << v for v in range(size - 1))], tables)


@pytest.mark.parametrize("search", ["order", "mi-mdl", "exact"])
def test_missing_cells_neither_break_a_chain_nor_bridge_it(search):
    network = chain(12)  # 1% of the rows are complete
    found = learn_structure(sample(network, 5000, missing=0.3), SearchOptions(search=search))
    assert compare_graphs(found.graph, network.graph).shd == 0


def test_a_tall_table_with_missing_cells_is_filled_from_a_sample(monkeypatch):
    monkeypatch.setattr(structural_em, "SAMPLE_ROWS", 1000)
    found = learn_structure(sample(chain(6), 8000, missing=0.3), SearchOptions())
    assert compare_graphs(found.graph, chain(6).graph).shd == 0


def test_cells_that_go_missing_together_make_no_arc():
    generator = np.random.default_rng(0)
    codes = generator.integers(0, 3, (8, 3000), np.uint8)
    codes[:4, generator.random(3000) < 0.4] = 255
    codes[6, :1500] = codes[7, 1500:] = 255  # never seen together
    observations = Observations(
        tuple(Variable(name, ("a", "b", "c")) for name in "abcdefgh"), codes
    )
    assert not any(learn_structure(observations, SearchOptions()).graph)


def test_parameters_are_not_diluted_by_missing_cells():
    knowledge = Knowledge(required=[("v00", "v01"), ("v01", "v02")])
    found = learn_structure(sample(chain(3), 8000, missing=0.4), SearchOptions(), knowledge)
    for table, true in zip(fit_network(found).tables, chain(3).tables):
        assert table == pytest.approx(true, abs=0.025)


def test_row_order_changes_nothing():
    observations = sample(random_network(2, 8), 300, missing=0.1)
    shuffled = Observations(observations.variables, observations.codes[:, ::-1])
    one, two = (learn_structure(o, SearchOptions(bootstrap=5)) for o in (observations, shuffled))
    assert one.graph == two.graph and one.confidence == two.confidence
    assert all(map(np.array_equal, fit_network(one).tables, fit_network(two).tables))


def test_replicates_are_weights_that_differ():
    weights = np.array([900, 100])
    draws = np.array([resample(weights, 0, replicate) for replicate in range(300)])
    assert (draws.sum(1) == 1000).all()
    assert draws[:, 1].std() == pytest.approx((1000 * 0.9 * 0.1) ** 0.5, rel=0.15)


def test_strength_and_direction_count_cpdags():
    confidence = Confidence.of([{(0, 1): 1}, {(0, 1): 0}, {(0, 1): 1}, {(1, 2): -1}])
    assert confidence.strength(0, 1) == confidence.strength(1, 0) == 0.75
    assert confidence.direction(0, 1) == pytest.approx(5 / 6)
    assert confidence.direction(2, 1) == 1
    assert arcs_of(consensus_graph(confidence, 0.5, no_constraints([2] * 3))) == [(0, 1)]


@pytest.mark.parametrize("search", ["order", "mi-mdl", "exact"])
def test_bootstrap_of_a_chain_is_sure_of_edges_and_not_of_directions(search):
    options = SearchOptions(search=search, bootstrap=20, penalty="bic")
    found = learn_structure(sample(chain(5), 2000), options)
    assert compare_graphs(found.graph, chain(5).graph).shd == 0
    for arc in arcs_of(found.graph):
        assert found.confidence.strength(*arc) == 1
        assert found.confidence.direction(*arc) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(("forward", "compelled"), [(13, [0, 0, 2]), (20, [0, 0, 3])])
def test_a_consensus_arc_is_compelled_only_if_the_replicates_agree(forward, compelled):
    votes = Counter({(0, 2, 1): forward, (0, 2, -1): 25 - forward, (1, 2, 1): 25})
    assert (
        learning._compelled([0, 0, 3], no_constraints([2] * 3), Confidence(25, votes)) == compelled
    )


@pytest.mark.parametrize(
    "knowledge", [Knowledge(), Knowledge([("a", "b")], [("d", "a")], {"b": 1, "c": 2})]
)
def test_consensus_is_acyclic_and_permitted_however_replicates_disagree(knowledge):
    constraints, chooser = resolve_knowledge(knowledge, "abcd", [2] * 4, 2), random.Random(0)
    graphs = [g for g in all_dags(4) if all(map(constraints.permits, range(4), g))]
    for _ in range(500):
        confidence = Confidence.of(edge_marks(g, constraints) for g in chooser.sample(graphs, 4))
        consensus = consensus_graph(confidence, 0.25, constraints)
        assert not find_cycle(consensus) and all(map(constraints.permits, range(4), consensus))
