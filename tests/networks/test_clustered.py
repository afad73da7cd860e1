"""The uncertainty of a family among repeated patients, against sums over patients and pairs."""

from itertools import permutations

import numpy as np

from bayestwostep.networks.families.clustered import clustered_covariance, table_design_effects


def test_the_covariance_is_the_sandwich_where_that_is_wider(rng):
    patients = np.arange(30).repeat(5)
    gradients = rng.normal(size=(2, 30))[:, patients] + rng.normal(size=(2, 150))
    covariance = np.linalg.inv(gradients @ gradients.T)
    totals = [gradients[:, patients == own].sum(axis=1) for own in range(30)]
    sandwich = covariance @ sum(np.outer(own, own) for own in totals) @ covariance * 30 / 28
    np.testing.assert_allclose(clustered_covariance(covariance, gradients, patients), sandwich)
    np.testing.assert_allclose(
        clustered_covariance(covariance, gradients / 9, patients), covariance
    )


def test_a_table_pools_the_agreement_of_pairs(rng):
    patients, configurations = rng.integers(12, size=80), rng.integers(2, size=80)
    states = np.where(rng.random(80) < 0.7, patients % 3, rng.integers(3, size=80))
    excess, room, mates = 0, 0, []
    for own in range(2):
        rows = np.flatnonzero(configurations == own)
        first, second = np.array(list(permutations(rows, 2))).T
        are_mates, agree = patients[first] == patients[second], states[first] == states[second]
        chance = agree[~are_mates].mean()
        excess += (agree[are_mates] - chance).sum()
        room += (1 - chance) * are_mates.sum()
        mates.append(are_mates.sum() / len(rows))
    expected = [*(1 + excess / room * np.array(mates)), 1]  # the last never occurs
    np.testing.assert_allclose(table_design_effects(configurations, states, patients, 3), expected)


def test_a_lone_patient_counts_once():
    zeros = np.zeros(6, int)
    assert table_design_effects(zeros, np.arange(6) % 2, zeros, 1).tolist() == [6]
