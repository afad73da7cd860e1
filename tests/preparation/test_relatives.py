"""Relatives stay together with no column to name them. Strangers and populations do not."""

import numpy as np
import pytest
from studies import class_names, frame_of, ignores_notes, overall

from bayestwostep import api
from bayestwostep.counting.kinship import kinship, related_pairs

pytestmark = ignores_notes


def half_sibs(rng, families, size, frequencies):
    """(samples, sites). Those of a family lie together."""
    shape = families * size, len(frequencies)
    sires = rng.binomial(2, frequencies, (families, shape[1])).repeat(size, axis=0)
    return 1.0 * rng.binomial(1, sires / 2) + rng.binomial(1, frequencies, shape)


def frequencies_of(rng, sites=3000):
    return rng.uniform(0.1, 0.9, sites)


def groups_line(genotypes, is_case):
    frame = frame_of(genotypes).assign(**{"class": class_names(is_case)})
    return api.inspect(frame).reset_index().set_index("role").loc["groups", "reading"]


@pytest.mark.parametrize("missing", [0, 0.01, 0.2])
@pytest.mark.parametrize("with_itself", [True, False])
def test_kinship_is_that_of_squared_differences(rng, missing, with_itself):
    first = half_sibs(rng, 2, 2, frequencies_of(rng, 2500))
    first[rng.random(first.shape) < missing] = np.nan
    second = first if with_itself else first[1:]
    coefficients, z = kinship(first, second)
    for (i, j), found in np.ndenumerate(coefficients):
        pair = np.stack([first[i], second[j]])[:, ~np.isnan(first[i] + second[j])]
        expected = 1 / 2 - ((pair[0] - pair[1]) ** 2).sum() / (2 * (pair == 1).sum())
        assert found == pytest.approx(expected, abs=1e-6)
        both, opposite = (pair == 1).all(axis=0).sum(), (np.ptp(pair, axis=0) == 2).sum()
        assert z[i, j] == pytest.approx((both - 2 * opposite) / (2 * (both + opposite)) ** 0.5)


def test_families_score_at_chance():
    areas = {None: [], "none": []}
    for seed in range(4):
        rng = np.random.default_rng(seed)
        frame = frame_of(half_sibs(rng, 24, 5, frequencies_of(rng)))
        frame["class"] = class_names(np.arange(120) // 5 % 2)
        for group, own in areas.items():
            metrics = overall(api.evaluate(frame, size=20, repeats=1, group=group))
            own.append(metrics.loc[("nb-hnb", "auc"), "estimate"])
    assert np.mean(areas[None]) < 0.6 and np.mean(areas["none"]) > 0.75


def test_a_causal_snp_is_found_among_relatives(rng):
    frame = frame_of(half_sibs(rng, 24, 5, np.r_[0.5, frequencies_of(rng)]))
    frame["class"] = class_names(frame["g0"] + rng.normal(0, 0.5, 120) > 1)
    with pytest.warns(match="have a close relative.*group='none'"):
        model = api.select_panel(frame, size=1)
    assert [feature["name"] for feature in model["features"]] == ["g0"]


def test_families_are_found_within_hidden_populations(rng):
    shared = frequencies_of(rng)
    parts = [half_sibs(rng, 8, 5, rng.beta(5 * shared, 5 * (1 - shared))) for _ in range(3)]
    first, second = related_pairs(np.vstack(parts)) // 5
    assert (first == second).all() and len(set(first)) == 24


def test_strangers_are_not_joined_by_ancestry_linkage_or_rare_variants(rng):
    shared = frequencies_of(rng)
    peoples = [half_sibs(rng, 10, 1, rng.beta(3 * shared, 3 * (1 - shared))) for _ in range(10)]
    linked = half_sibs(rng, 100, 1, shared[:100]).repeat(30, axis=1)
    for genotypes in np.vstack(peoples), linked, half_sibs(rng, 100, 1, shared / 50):
        assert not related_pairs(genotypes).size


def test_a_class_that_is_one_family_stays_divisible(rng):
    frequencies = frequencies_of(rng)
    genotypes = np.vstack([half_sibs(rng, 1, 20, frequencies), half_sibs(rng, 80, 1, frequencies)])
    assert groups_line(genotypes, np.arange(100) < 20) == "No samples are grouped."


def test_a_study_of_unnamed_families_is_qualified(rng):
    genotypes = half_sibs(rng, 24, 5, frequencies_of(rng))
    genotypes[:, 0] = rng.binomial(2, 0.4, 120)
    is_case = genotypes[:, 0] + rng.normal(0, 0.3, 120) > 0.5
    frame = frame_of(genotypes).assign(**{"class": class_names(is_case)})
    assert "relatedness" in api.evaluate(frame, size=1, repeats=1).attrs["qualified_by"]
    named = frame.assign(line=[f"line {i // 5}" for i in range(120)])
    assert api.evaluate(named, size=1, repeats=1, group="line").attrs["verdict"] == "supported"


def test_blocks_of_samples_find_the_same_pairs(rng, monkeypatch):
    genotypes = half_sibs(rng, 10, 3, frequencies_of(rng))
    whole = related_pairs(genotypes)
    monkeypatch.setattr("bayestwostep.counting.kinship._BLOCK_PAIRS", 7 * 30)
    assert whole.size and np.array_equal(related_pairs(genotypes), whole)
