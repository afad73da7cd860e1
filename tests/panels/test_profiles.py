"""A sample's summaries of its references, against one sample at a time."""

import numpy as np
import pytest

from bayestwostep.panels import profiles
from bayestwostep.panels.profiles import FEWEST_REFERENCES, Profile


def logged(summary, values):
    return np.log(summary(values)) if len(values) >= FEWEST_REFERENCES else np.nan


def odds(holds):
    share = np.clip(holds.mean(), 0.01, 0.99)
    return share / (1 - share)


def summaries_of_one(profile, read, values):
    has = np.isfinite(values)
    read, values, knees = read[has], values[has], profile.knees[has]
    centres, variances = profile.centres[has], profile.deviations[has] ** 2
    if profile.are_counts:
        found = {"whole": logged(odds, read[read != 0] % 1 == 0)}
        variances = variances + values.sum() / (read.sum() * knees * np.sinh(centres))
    else:
        magnitudes = np.log(abs(values[values != 0]))
        found = {
            "negative": logged(odds, values < 0),
            "contrast": logged(np.std, magnitudes),
            "level": logged(lambda own: np.exp(own.mean()), magnitudes),
        }
    stabilised = np.array([np.arcsinh(v / knee) if knee else v for v, knee in zip(values, knees)])
    return found | {"distance": logged(np.median, abs(stabilised - centres) / variances**0.5)}


@pytest.mark.parametrize("are_counts", [True, False])
def test_summaries_pass_over_gaps_and_infinities(rng, monkeypatch, are_counts):
    monkeypatch.setattr(profiles, "_CELLS_AT_ONCE", 200)
    read = rng.poisson(4, (24, 40)) + (rng.random((24, 40)) < 0.2) / 2
    read[:5] -= 0 if are_counts else 3
    scaled = read * rng.uniform(1, 3, 40)
    profile = Profile.fit("", are_counts, list(map(str, range(24))), read, scaled)
    for gap in (np.nan, np.inf):
        is_gap = rng.random(read.shape) < np.linspace(0, 0.45, 40)
        read[is_gap] = scaled[is_gap] = gap
    found = profile.summaries(read, scaled)
    for sample in range(40):
        expected = summaries_of_one(profile, read[:, sample], scaled[:, sample])
        own = {name: values[sample] for name, values in found.items()}
        assert own == pytest.approx(expected, nan_ok=True)
    assert 0 < np.isnan(found["distance"]).sum() < 30
