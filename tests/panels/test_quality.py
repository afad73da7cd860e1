"""Which new samples get a call."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from simulate import dataset_with, figure

from bayestwostep import api
from bayestwostep.data.features import Features
from bayestwostep.errors import BayesTwoStepWarning, DataError
from bayestwostep.io.stored.panels import panel_document, panel_from_document
from bayestwostep.options.steps import SelectOptions
from bayestwostep.options.tables import ReadOptions
from bayestwostep.panels.cohort import read_cohort
from bayestwostep.panels.study import Study

pytestmark = pytest.mark.filterwarnings("ignore::bayestwostep.errors.BayesTwoStepWarning")

GENES = 300
MEANS, LENGTHS = np.random.default_rng(0).lognormal([[5], [0]], [[1], [0.7]], (2, GENES))


def counts(seed, samples=60, depth=1.0, prefix=""):
    """Samples in rows. The odd ones are cases, in which the first four genes are raised."""
    rng = np.random.default_rng(seed)
    rates = MEANS * rng.lognormal(0, 0.3, (samples, GENES)) * rng.lognormal(0, 0.4, (samples, 1))
    rates[1::2, :4] *= 2
    names = [f"{prefix}g{gene}" for gene in range(GENES)]
    return pd.DataFrame(rng.poisson(depth * rates), [f"s{seed}x{i}" for i in range(samples)], names)


def labelled(frame):
    return frame.assign(**{"class": np.resize(["control", "case"], len(frame))})


def tpm(frame):
    rates = frame / LENGTHS
    return 1e6 * rates.div(rates.sum(axis=1), axis=0)


def qualities(frame, model, **options):
    return api.predict(frame, model, call_all=True, **options)["quality"].tolist()


def alone(frame, model):
    return [qualities(frame[i : i + 1], model)[0] for i in range(5)]


@pytest.fixture(scope="module")
def of_counts():
    return api.select_panel(labelled(counts(1)), size=4)


@pytest.mark.parametrize(
    "units",
    [tpm, lambda f: tpm(f).round(), lambda f: f / LENGTHS / 7, lambda f: np.log2(f + 1)],
    ids=["TPM", "rounded TPM", "FPKM", "logs"],
)
def test_a_model_of_counts_calls_no_other_units(of_counts, units):
    new = units(counts(2))
    assert set(qualities(new, of_counts)) == set(alone(new, of_counts)) == {"off_scale"}
    with pytest.raises(DataError, match="no sample"):
        api.predict(new, of_counts)


def test_the_reason_is_given(of_counts):
    with pytest.raises(DataError, match="not whole numbers"):
        api.predict(tpm(counts(2)), of_counts)


@pytest.mark.parametrize("depth", [0.02, 1, 100])
def test_counts_are_called_at_any_depth(of_counts, depth):
    new = counts(2, depth=depth)
    assert set(qualities(new, of_counts)) == set(alone(new, of_counts)) == {"ok"}


def in_units(frame, units):
    logs = np.log1p(frame + 0.5)
    # As single cells are: few reads, scaled to one total, and so mostly zeros.
    reads = 0 * frame + np.random.default_rng(0).binomial(frame, 0.002)
    cells = np.log1p(1000 * reads.div(reads.sum(axis=1), axis=0))
    return {
        "raw": frame + 0.5,
        "logs": logs,
        "z-scores": (logs - logs.mean()) / logs.std(),
        "cell logs": cells,
        "cell z-scores": (cells - cells.mean()) / cells.std().replace(0, 1),
    }[units]


@pytest.mark.parametrize("family", [("raw", "logs", "z-scores"), ("cell logs", "cell z-scores")])
def test_amounts_are_called_only_in_the_units_of_training(family):
    for trained in family:
        model = api.select_panel(labelled(in_units(counts(1), trained)), size=4)
        for given in family:
            new, expected = in_units(counts(2), given), "ok" if given == trained else "off_scale"
            assert set(qualities(new, model) + alone(new, model)) == {expected}, (trained, given)


def test_a_cohort_shows_what_one_sample_cannot():
    """The training samples differ in their noise, so one noisy sample is nothing new."""
    rng = np.random.default_rng(0)

    def drawn(noise):
        return pd.DataFrame(rng.normal(size=(len(noise), GENES)) * noise[:, None]).add_prefix("g")

    model = api.select_panel(labelled(drawn(rng.lognormal(0, 0.2, 80))), size=4)
    new = drawn(np.full(20, 2.1))
    assert set(alone(new, model)) == {"ok"} and set(qualities(new, model)) == {"off_scale"}


def test_a_sample_needs_half_of_the_weight():
    frame = np.log1p(counts(1, 200))
    frame.iloc[1::2, 0] += 1
    model = api.select_panel(labelled(frame), features=["g0", "g10", "g11"])
    assert sum(marker["weight"] for marker in model["features"]) == pytest.approx(1, abs=1e-5)
    new = np.log1p(counts(2, 3))
    new.iloc[0, 0] = new.iloc[1, [10, 11]] = np.nan
    calls = api.predict(new, model)
    assert calls["quality"].tolist() == ["mostly_missing", "ok", "ok"]
    assert calls["predicted"].isna().tolist() == [True, False, False]
    assert api.predict(new, model, call_all=True)["predicted"].notna().all()
    assert qualities(new[2:].drop(columns="g0"), model, allow_absent=True) == ["mostly_missing"]


def test_a_patient_who_lacks_three_of_four_markers_gets_no_call(of_counts):
    new = counts(2, 1).astype(float)
    new[[marker["name"] for marker in of_counts["features"][1:]]] = np.nan
    assert qualities(new, of_counts) == ["mostly_missing"]


def two_blocks(seed):
    return counts(seed, prefix="rna:").join(
        np.log1p(counts(seed + 10, prefix="protein:")).set_axis(counts(seed).index)
    )


def in_blocks(data, blocks):
    numbers = np.uint8([blocks.index(name.rpartition(":")[0]) for name in data.features.names])
    return replace(data, features=replace(data.features, block_names=blocks, block_numbers=numbers))


def panel_of(frame, blocks, **options):
    data = dataset_with(frame.to_numpy().T, labelled(frame)["class"])
    data = in_blocks(replace(data, features=Features.of(frame)), blocks)
    read = ReadOptions(numeric=tuple(frame.filter(like="protein:")))  # so that they are no counts
    study = Study.of(data, read, SelectOptions(**options))
    return study.to_save(study.select().panel)


@pytest.mark.parametrize("limit", [-np.inf, np.inf])
@pytest.mark.parametrize("columns", [4, GENES])
def test_values_beyond_a_limit_of_detection_are_sound(limit, columns):
    panel = panel_of(np.log1p(counts(1)), ("",), features=("g0", "g1", "g2", "g3"))
    values = np.log1p(counts(2)).to_numpy().T[:columns].copy()
    values[:4] = limit
    calls = read_cohort(panel, dataset_with(values, ["case"] * 60))
    assert set(calls.qualities) == {"ok"} and not calls.warnings


MARKERS = ("rna:g0", "rna:g1", "rna:g2", "protein:g0", "protein:g1", "protein:g2")


@pytest.fixture(scope="module")
def of_blocks():
    return panel_document(panel_of(two_blocks(1), ("rna", "protein"), features=MARKERS))


def test_each_block_has_its_own_units(of_blocks):
    new = two_blocks(2)
    assert set(qualities(new, of_blocks)) == {"ok"}
    new.update(np.expm1(new.filter(like="protein:")))
    with pytest.raises(DataError, match="in 'protein'") as error:
        api.predict(new, of_blocks)
    assert "in 'rna'" not in str(error.value)


def test_a_sample_is_called_from_the_blocks_that_it_has(of_blocks):
    new = two_blocks(2).astype(float)[:6]
    rna, protein = (new.filter(like=block).columns for block in ("rna:", "protein:"))
    for sample, lost in zip(new.index, [rna, protein, new.columns, [], rna]):
        new.loc[sample, list(lost)] = np.nan
    by_weight = [own["name"] for own in sorted(of_blocks["features"], key=lambda f: -f["weight"])]
    new.loc[new.index[3], by_weight[:3]] = np.nan
    new.loc[new.index[4], [name for name in by_weight if name in protein][:2]] = np.nan
    calls = api.predict(new, of_blocks)
    expected = ["lacks:rna", "lacks:protein", "all_missing", "mostly_missing", "mostly_missing"]
    assert calls["quality"].tolist() == [*expected, "ok"]
    assert calls["predicted"].notna().tolist() == [True, True, False, False, False, True]


def test_blocks_that_are_lacking_are_listed():
    frame = pd.concat([np.log1p(counts(1, prefix=f"{block}:")) for block in "abc"], axis=1)
    model = panel_document(panel_of(frame, tuple("abc"), features=("a:g0", "b:g1", "c:g2")))
    assert set(qualities(frame.filter(like="b:"), model)) == {"lacks:a,c"}
    # The assay was run, so a marker that it missed is no lacking block.
    assert not any("lacks" in own for own in qualities(frame.assign(**{"a:g0": np.nan}), model))
    with pytest.raises(DataError, match="features needed"):
        api.predict(frame.drop(columns="a:g0"), model)


@pytest.mark.parametrize(("kept", "lost"), [("rna", "protein"), ("protein", "rna")])
def test_a_cohort_may_lack_a_block(of_blocks, kept, lost):
    new = two_blocks(2)
    part, blank = new.filter(like=kept), new.assign(**dict.fromkeys(new.filter(like=lost), np.nan))
    with pytest.warns(BayesTwoStepWarning, match=f"{lost!r} is missing in every sample"):
        calls = api.predict(part, of_blocks)
    assert set(calls["quality"]) == {f"lacks:{lost}"}
    pd.testing.assert_frame_equal(calls, api.predict(blank, of_blocks))
    with pytest.warns(BayesTwoStepWarning, match=f"{lost!r} is missing in"):
        assert figure(api.evaluate(labelled(part), model=of_blocks), "accuracy") > 0.7


@pytest.mark.parametrize("kept", ["rna", "protein"])
def test_a_second_cohort_may_lack_a_block(monkeypatch, kept):
    study_of = Study.of
    monkeypatch.setattr(
        Study, "of", lambda data, *a, **k: study_of(in_blocks(data, ("rna", "protein")), *a, **k)
    )
    training, new = labelled(two_blocks(1)), labelled(two_blocks(2).filter(like=kept))
    amounts = list(training.filter(like="protein:"))
    with pytest.warns(BayesTwoStepWarning, match="is missing in every sample"):
        metrics = api.evaluate(training, test=new, features=MARKERS, numeric=amounts)
    assert figure(metrics, "accuracy") > 0.7


def test_references_are_saved_and_checked(of_blocks):
    assert panel_document(panel_from_document(of_blocks))["references"] == of_blocks["references"]
    damaged = json.loads(json.dumps(of_blocks))
    damaged["references"]["profiles"][0]["centres"].pop()
    with pytest.raises(DataError, match="damaged"):
        panel_from_document(damaged)


def test_a_saved_profile_with_no_references_is_refused(of_blocks):
    damaged = json.loads(json.dumps(of_blocks))
    profile = damaged["references"]["profiles"][0]
    profile |= {key: [] for key, value in profile.items() if isinstance(value, list)}
    with pytest.raises(DataError, match="damaged"):
        panel_from_document(damaged)


def test_a_model_of_version_2_keeps_its_check():
    training, new = counts(1) + 0.5, counts(2) + 0.5
    model = api.select_panel(labelled(training), size=4)
    ranges = {name: [own.min(), own.max()] for name, own in training.iloc[:, -30:].items()}
    model |= {"version": 2, "references": ranges}
    assert set(qualities(new, model)) == {"ok"}
    assert set(qualities(np.log2(new), model) + alone(np.log2(new), model)) == {"off_scale"}


def test_the_sound_part_of_a_mixed_file_is_called(of_counts):
    mixed = pd.concat([tpm(counts(2, 40)), counts(3, 10)])
    assert qualities(mixed, of_counts) == ["off_scale"] * 40 + ["ok"] * 10


def test_a_block_with_no_marker_need_not_be_measured():
    model = panel_document(panel_of(two_blocks(1), ("rna", "protein"), features=MARKERS[3:]))
    assert set(qualities(two_blocks(2).filter(like="protein:"), model)) == {"ok"}


def test_a_small_block_is_not_lacking_when_only_its_marker_is():
    frame = two_blocks(1).iloc[:, : GENES + 3].astype(float)
    model = panel_document(panel_of(frame, ("rna", "protein"), features=MARKERS[:4]))
    assert set(qualities(frame.assign(**{MARKERS[3]: np.nan}), model)) == {"ok"}


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        (lambda f: -f, "negative"),
        (np.log2, "spread across features"),
        (lambda f: 1000 * f, "larger or smaller"),
    ],
)
def test_the_reason_names_what_changed(changed, reason):
    model = api.select_panel(labelled(counts(1) + 1.5), size=4)
    with pytest.raises(DataError, match=reason):
        api.predict(changed(counts(2, 1) + 1.5), model)


def test_a_few_markers_may_all_be_zero_if_they_were_in_training():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=["a", "b", "c"])
    frame[1::2] += 1
    for shift, expected in ((0, "ok"), (20, "all_zero")):
        model = api.select_panel(labelled(frame + shift), size=3)
        assert qualities(0.0 * frame[:1], model) == [expected]
