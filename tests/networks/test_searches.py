import functools
import itertools
import random

import numpy as np
import pytest
from network_cases import all_dags, random_network, sample, score_of, slow_cost

from bayestwostep.errors import DataError
from bayestwostep.networks.constraints import Knowledge, no_constraints, resolve_knowledge
from bayestwostep.networks.families.score import description_length
from bayestwostep.networks.graphs import arcs_of, find_cycle, graph_of
from bayestwostep.networks.learning import learn_structure
from bayestwostep.networks.searches import mi_mdl, order
from bayestwostep.networks.searches.candidates import Candidates
from bayestwostep.networks.searches.exact import search_exactly
from bayestwostep.networks.searches.moves import Ordering
from bayestwostep.networks.variables import Observations, Variable
from bayestwostep.options.commands import SearchOptions

DAGS = all_dags(4)
KNOWLEDGE = Knowledge([("v03", "v00")], [("v01", "v02"), ("v02", "v01")], {"v01": 1, "v03": 2})


def permitted(constraints, graph):
    return not find_cycle(graph) and all(map(constraints.permits, range(len(graph)), graph))


@pytest.mark.parametrize(
    ("knowledge", "most"), [(Knowledge(), None), (KNOWLEDGE, 2), (Knowledge(), 1)]
)
@pytest.mark.parametrize("seed", range(6))
def test_exact_search_matches_enumeration(seed, knowledge, most):
    observations = sample(random_network(seed, 4, 3), [30, 400][seed % 2], seed)
    constraints = resolve_knowledge(knowledge, observations.names, observations.levels, most)
    cost = functools.cache(functools.partial(slow_cost, observations))
    lengths = {tuple(g): sum(map(cost, range(4), g)) for g in DAGS if permitted(constraints, g)}
    found = search_exactly(score_of(observations), constraints)
    assert len(DAGS) == 543
    assert lengths[tuple(found)] == pytest.approx(min(lengths.values()), abs=1e-6)


@pytest.mark.parametrize(("knowledge", "most"), [(Knowledge(), None), (KNOWLEDGE, 2)])
@pytest.mark.parametrize("seed", range(6))
def test_order_search_reaches_the_optimum_and_mi_mdl_never_beats_it(seed, knowledge, most):
    observations, lengths = sample(random_network(seed, 10, 3), 1000, seed), {}
    for search in ("exact", "order", "mi-mdl"):
        found = learn_structure(
            observations, SearchOptions(search=search, max_parents=most), knowledge
        )
        assert permitted(found.constraints, found.graph)
        lengths[search] = description_length(found.score, found.graph)
    assert lengths["exact"] == lengths["order"] <= lengths["mi-mdl"]


@pytest.mark.parametrize("seed", range(4))
def test_reinsertion_finds_the_best_place(seed):
    score = score_of(sample(random_network(seed, 9, 3), 600, seed))
    candidates = Candidates(score, no_constraints(score.levels))
    for child, parent in itertools.permutations(range(9), 2):
        candidates.grow(child, 1 << parent)
    ordering = Ordering(candidates, random.Random(seed).sample(range(9), 9))
    for variable in range(9):
        others = [other for other in ordering.order if other != variable]
        orders = ([*others[:place], variable, *others[place:]] for place in range(9))
        best = min(sum(Ordering(candidates, order).costs) for order in orders)
        ordering.reinsert(variable, sideways=bool(seed % 2))
        assert sum(ordering.costs) == best
        ordering.reverse([variable, *ordering.neighbours(variable)])
        assert ordering.costs == Ordering(candidates, ordering.order).costs


def test_parents_that_matter_only_together_are_found():
    codes = np.random.default_rng(0).integers(0, 2, (6, 2000), np.uint8)
    codes[5] = codes[0] ^ codes[1]
    observations = Observations(tuple(Variable(name, ("0", "1")) for name in "abcdef"), codes)
    arcs = arcs_of(learn_structure(observations, SearchOptions()).graph)
    assert len(arcs) == 2 and {end for arc in arcs for end in arc} == {0, 1, 5}


def test_a_tall_table_is_finished_on_all_its_rows(monkeypatch):
    monkeypatch.setattr(order, "SAMPLE_ROWS", 100)
    score = score_of(sample(random_network(3, 9), 20_000))
    free = no_constraints(score.levels)
    assert len(score.weights) > 200
    found, best = order.search_orders(score, free), search_exactly(score, free)
    assert description_length(score, found) == description_length(score, best)


def test_a_wide_table_scores_at_least_as_well_as_its_true_network():
    network = random_network(0, 150)
    found = learn_structure(sample(network, 4000), SearchOptions())
    length = functools.partial(description_length, found.score)
    assert length(found.graph) <= length(network.graph)


def published_pass(observations):
    """The procedure as its abstract words it, over whole graphs."""
    size, score = len(observations.variables), score_of(observations)
    cost = functools.cache(functools.partial(slow_cost, observations))
    information = score.mutual_information().round(12)
    survivors, lengths = [[]], []
    for a, b in sorted(itertools.combinations(range(size), 2), key=lambda pair: -information[pair]):
        choices = []
        for new in ([(a, b)], [(b, a)], []):
            graphs = ((arcs + new, graph_of(arcs + new, size)) for arcs in survivors)
            choices.append(
                [(sum(map(cost, range(size), g)), arcs) for arcs, g in graphs if not find_cycle(g)]
            )
        lengths.append([min(choice, default=[np.inf])[0] for choice in choices])
        best = min(lengths[-1])
        survivors = [arcs for choice in choices for mdl, arcs in choice if mdl < best + 1e-7]
    return sorted(graph_of(arcs, size) for arcs in survivors), lengths


@pytest.mark.parametrize("seed", range(10))
def test_mi_mdl_keeps_the_ties_of_the_published_pass(seed):
    observations = sample(random_network(seed, 7), [80, 500][seed % 2], seed)
    if seed > 6:  # a copied column ties networks that are not equivalent
        variables = (*observations.variables, observations.variables[0])
        observations = Observations(variables, observations.codes[[*range(7), 0]])
    expected, lengths = published_pass(observations)
    score, free = score_of(observations), no_constraints(observations.levels)
    for record in (False, True):
        found = mi_mdl.search_mi_mdl(score, free, record=record)
        assert sorted(found.graphs()) == expected and found.count == len(expected)
    assert np.allclose([step.lengths for step in found.decisions], lengths, rtol=0, atol=1e-6)


def test_separate_edges_tie_without_being_listed_and_a_cap_is_reported(monkeypatch):
    codes = np.random.default_rng(0).integers(0, 2, (30, 500), np.uint8).repeat(2, axis=0)
    variables = tuple(Variable(f"v{v:02}", ("0", "1")) for v in range(60))
    pairs = Knowledge(
        forbidden=[
            (a.name, b.name)
            for (i, a), (j, b) in itertools.permutations(enumerate(variables), 2)
            if i // 2 != j // 2
        ]
    )
    observations, options = Observations(variables, codes), SearchOptions(search="mi-mdl")
    survivors = learn_structure(observations, options, pairs).survivors
    assert survivors.count == 2**30 and not survivors.capped
    monkeypatch.setattr(mi_mdl, "MOST_TIES", 1)
    assert learn_structure(observations, options, pairs).survivors.capped


@pytest.mark.parametrize(
    ("knowledge", "message"),
    [
        (Knowledge(required=[("V00", "v01")]), "Did you mean 'v00'"),
        (Knowledge(forbidden=[("v00", "zzz")]), "Forbidden arcs: 'zzz'"),
        (Knowledge(tiers={"zzz": 1}), "Tiers: 'zzz'"),
        (Knowledge([("v00", "v01"), ("v01", "v00")]), "cycle: v00 -> v01 -> v00"),
        (Knowledge([("v00", "v00")]), "cycle: v00 -> v00"),
        (Knowledge([("v00", "v01")], [("v00", "v01")]), "v00 -> v01 is also forbidden"),
        (Knowledge([("v00", "v01")], tiers={"v00": 2, "v01": 1}), "later tier"),
        (Knowledge([("v00", "v01"), ("v02", "v01")]), "v01 has 2 required parents"),
    ],
)
def test_contradictions_are_refused_by_name(knowledge, message):
    with pytest.raises(DataError, match=message):
        resolve_knowledge(knowledge, ["v00", "v01", "v02"], [2, 2, 2], max_parents=1)
