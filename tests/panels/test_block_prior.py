"""A large, empty block must not drown a small, good one."""

from dataclasses import replace

import numpy as np
import pytest
from simulate import table_of
from studies import OUTCOME_OPTIONS, outcome_columns

from bayestwostep.arrays import EVERY
from bayestwostep.data.features import Features
from bayestwostep.options.steps import NO_COLUMN, SelectOptions
from bayestwostep.options.tables import ReadOptions
from bayestwostep.panels.binning.bins import Binning
from bayestwostep.panels.ranking.blocks import Blocks
from bayestwostep.panels.ranking.ranker import Ranker
from bayestwostep.panels.study import Study
from bayestwostep.tasks.runner import SERIAL

OUTCOMES = [*OUTCOME_OPTIONS, "three classes"]
SEEDS = range(12)  # for a mean, since in one study the best of the noise may look real


def study_of(blocks, columns, **options):
    """Each block is (features, samples). The columns are those of the outcome and the design."""
    names = [f"{name}:{row}" for name, values in blocks.items() for row in range(len(values))]
    numbers = np.repeat(np.arange(len(blocks), dtype=np.uint8), list(map(len, blocks.values())))
    features = replace(Features.of(names), block_names=tuple(blocks), block_numbers=numbers)
    values = np.vstack(list(blocks.values()))
    read = next(own for own in OUTCOME_OPTIONS.values() if set(own.values()) <= set(columns))
    label = next(iter(read.values()))
    table = table_of(values, columns[label], **columns)
    table = replace(table, features=features, label=label, event=read.get("event"))
    design = {"group": NO_COLUMN, "batch": NO_COLUMN} | options
    return Study.of(table, ReadOptions(**read), SelectOptions(**design))


def drawn(rng, outcome, samples=120, good=20, strength=0.35):
    """Every feature of the small block follows the outcome weakly."""
    signal = rng.normal(size=samples)
    blocks = {
        "good": rng.normal(size=(good, samples)) + strength * signal,
        "noise": rng.normal(size=(3000, samples)),
    }
    if outcome == "three classes":
        return blocks, {"class": np.digitize(signal + rng.normal(0, 0.7, samples), [-0.5, 0.5])}
    return blocks, outcome_columns(outcome, signal, rng)


def good_among_first(study, count):
    names = study.data.features.names_of(study.rank().order[:count])
    return sum(name.startswith("good") for name in names)


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_a_large_empty_block_does_not_drown_a_small_good_one(rng, outcome):
    assert good_among_first(study_of(*drawn(rng, outcome)), 10) >= 8


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_nor_one_that_half_the_samples_lack(outcome):
    found = []
    for seed in SEEDS:
        blocks, columns = drawn(np.random.default_rng(seed), outcome, samples=240)
        blocks["good"][:, ::2] = np.nan
        found.append(good_among_first(study_of(blocks, columns), 10))
    assert np.mean(found) >= 9


@pytest.mark.parametrize("good", [1, 3, 10])
def test_nor_one_of_very_few_features(good):
    studies = (
        study_of(*drawn(np.random.default_rng(seed), "continuous", good=good, strength=0.5))
        for seed in SEEDS
    )
    assert np.mean([good_among_first(study, good) for study in studies]) >= 0.9 * good


def test_small_empty_blocks_do_not_displace_the_markers_of_a_large_one(rng):
    labels, large = np.arange(120) % 2, rng.normal(size=(3000, 120))
    large[:5] += 1.2 * labels
    blocks = {"large": large} | {f"of{size}": rng.normal(size=(size, 120)) for size in (1, 3, 10)}
    assert set(study_of(blocks, {"class": labels}).rank().order[:4]) < set(range(5))


def test_who_lacks_a_block_is_no_evidence(rng):
    """The rare class all have it, so a test of every sample would take too small a variance."""
    labels = 1 * (np.arange(400) < 40)
    blocks = {"some": rng.normal(size=(1000, 400)), "all": rng.normal(size=(1000, 400))}
    blocks["some"][:, 80:] = np.nan
    assert study_of(blocks, {"class": labels}).rank().q_values.min() > 0.01


@pytest.mark.parametrize("outcome", OUTCOMES)
@pytest.mark.parametrize("design", [{}, {"group": "patient", "batch": "plate"}])
@pytest.mark.parametrize("having", [0, 1, 4, 12])
def test_a_block_that_few_samples_of_one_stratum_have_is_harmless(outcome, design, having):
    blocks, columns = drawn(np.random.default_rng(0), outcome, strength=1)
    columns |= {"patient": np.arange(120) // 2, "plate": np.arange(120) // 40}
    by_stratum = np.argsort(study_of(blocks, columns).data.outcome.strata, kind="stable")
    blocks["noise"] = blocks["noise"][:50]
    blocks["noise"][:, by_stratum[having:]] = np.nan
    names = study_of(blocks, columns, size=3, **design).select().panel.inputs.names
    assert all(name.startswith("good") for name in names)


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_the_order_of_blocks_and_features_changes_nothing(rng, outcome):
    data = study_of(*drawn(rng, outcome)).data
    shuffled = data.with_features(rng.permutation(len(data.features)).tolist())
    features = replace(
        shuffled.features,
        block_names=data.features.block_names[::-1],
        block_numbers=1 - shuffled.features.block_numbers,
    )
    one, other = (
        own.features.names_of(Ranker().rank(own, Binning()).order)
        for own in (data, replace(shuffled, features=features))
    )
    assert one == other


def test_an_inner_fold_fits_its_prior_without_the_outcomes_that_it_holds_out(rng):
    blocks, columns = drawn(rng, "continuous")
    training = np.arange(120) < 80
    changed = {"level": np.where(training, columns["level"], -columns["level"])}
    one, other = (
        Ranker().rank_each(study_of(blocks, own).data, Binning(), training[None], EVERY, SERIAL)[0]
        for own in (columns, changed)
    )
    assert one.order.tolist() == other.order.tolist()


def test_a_lone_block_is_not_weighed_even_beside_covariates(rng):
    blocks, columns = drawn(rng, "classes")
    columns["age"] = rng.normal(60, 9, 120)
    assert Blocks.of(study_of({"good": blocks["good"]}, columns, covariates=("age",)).data) is None
    assert good_among_first(study_of(blocks, columns, covariates=("age",)), 10) >= 8


def test_q_values_give_each_block_an_equal_share_of_the_error_rate(rng):
    blocks = Blocks.of(study_of(*drawn(rng, "classes")).data)
    for feature, block_size in (0, 20), (20, 3000):
        p_values = np.where(np.arange(3020) == feature, 1e-7, 1)
        assert blocks.q_values(p_values)[feature] == pytest.approx(1e-7 * block_size * 2)
