"""Whether a sample is in the units of training: a control chart on its reference features.

A few markers cannot tell an extreme patient from other units, but a hundred other features can.
Each sample's references are reduced to a few summaries, and a sample is out of control if one of
them lies far from what the training samples showed. Every summary is a logarithm, so that a
difference is a factor.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, replace
from typing import Literal, NamedTuple

import numpy as np

from bayestwostep.arrays import Bools, Floats, spans_of
from bayestwostep.records import record

Summary = Literal["whole", "negative", "contrast", "level", "distance"]

FEWEST_REFERENCES = 10  # values; a summary of fewer is too noisy to judge by
FEWEST_FOR_A_COHORT = 8  # samples; the median of fewer may be that of a few odd ones
# In standard deviations. Three is a control chart's usual limit, and serves for a cohort's median.
# Single real samples have heavy tails: under 1 in 1,000 passes 4.5 (benchmarks/no_calls.py).
_SAMPLE_LIMIT, _COHORT_LIMIT = 4.5, 3
# However alike the training samples were, a change by less than this factor is put down to the
# batch. Other units change a summary by more.
_TOLERATED: dict[Summary, float] = {
    "whole": 20,  # in odds: from all of the values to five in six
    "negative": 20,  # in odds: from half of the values to one in twenty
    "contrast": 2,  # a logarithm divides it by the typical log value, which is 3 or more
    "level": 3,  # loading alone can double it, and values near zero can halve it by chance
    "distance": 1.5,  # a batch effect as large as the spread between people gives √2
}
_MEDIAN_ERROR = 1.17  # over √n, the standard error of the log median of n normal distances
_RAREST_SHARE = 0.01  # one reference in a hundred; it keeps the odds finite
_KNEE = 0.1  # of a feature's mean; values below it differ by noise, which a logarithm would inflate
_CELLS_AT_ONCE = 1 << 16  # their working arrays stay in the processor's cache


class Usual(NamedTuple):
    """Of a summary, over the training samples."""

    mean: float
    deviation: float


@record
class Verdicts:
    is_judged: Bools  # (samples,) whether it had enough references
    failed: Mapping[Summary, Bools]  # (samples,) each


@record
class Profile:
    """The references of one block's counts, or of its amounts. Arrays are (references,).

    It holds only means and deviations, so it shows no training sample's values.
    """

    _: KW_ONLY
    block: str
    are_counts: bool
    names: Sequence[str]
    knees: Floats  # see `_stabilised`
    centres: Floats
    deviations: Floats
    usual: Mapping[Summary, Usual]

    @staticmethod
    def fit(
        block: str, are_counts: bool, names: Sequence[str], as_read: Floats, normalised: Floats
    ) -> "Profile":
        """From (references, samples). Every reference must vary."""
        values = _finite(normalised)
        knees = np.where(np.nanmin(values, axis=1) < 0, 0, _KNEE * np.nanmean(values, axis=1))
        stabilised = _stabilised(values, knees)
        profile = Profile(
            block=block,
            are_counts=are_counts,
            names=names,
            knees=knees,
            centres=np.nanmean(stabilised, axis=1),
            deviations=np.nanstd(stabilised, axis=1),
            usual={},
        )
        usual = {
            summary: Usual(float(np.nanmean(found)), float(np.nanstd(found)))
            for summary, found in profile.summaries(as_read, normalised).items()
            if np.isfinite(found).any()
        }
        if distance := usual.get("distance"):  # a few dozen samples may be more alike by chance
            least = _MEDIAN_ERROR / len(names) ** 0.5
            usual["distance"] = Usual(distance.mean, max(distance.deviation, least))
        return replace(profile, usual=usual)

    def summaries(self, as_read: Floats, normalised: Floats) -> dict[Summary, Floats]:
        """Each is (samples,), and NaN where too few values give it. Infinite values give none."""
        with np.errstate(divide="ignore", invalid="ignore"):
            parts = [
                self._summaries(_finite(as_read[:, span]), _finite(normalised[:, span]))
                for span in spans_of(as_read.shape[1], _CELLS_AT_ONCE // len(self.names))
            ]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _summaries(self, read: Floats, values: Floats) -> dict[Summary, Floats]:
        variances = self.deviations[:, None] ** 2
        found: dict[Summary, Floats] = {}
        if self.are_counts:
            # Normalising fixes their level, and their contrast changes with depth.
            is_detected = np.abs(read) > 0
            found["whole"] = _log_odds(_means(read == read.round(), is_detected))
            variances = variances + self._sampling_variances(read, values)
        else:
            found["negative"] = _log_odds(_means(values < 0, ~np.isnan(values)))
            magnitudes = np.log(np.abs(values))
            has_magnitude = np.isfinite(magnitudes)
            levels = _means(magnitudes, has_magnitude)
            spreads = np.sqrt(_means((magnitudes - levels) ** 2, has_magnitude))
            found["contrast"], found["level"] = _logged(spreads), levels
        scores = np.abs(_stabilised(values, self.knees) - self.centres[:, None]) / variances**0.5
        found["distance"] = _logged(_medians(scores))
        return found

    def _sampling_variances(self, counts: Floats, values: Floats) -> Floats:
        """The logarithm of a Poisson count has a variance of about 1 / its expected value."""
        reads_per_unit = np.nansum(counts, axis=0) / np.nansum(values, axis=0)
        expected = reads_per_unit * (self.knees * np.sinh(self.centres))[:, None]
        return np.where(np.isfinite(expected), 1 / expected, np.inf)

    def judge(self, as_read: Floats, normalised: Floats) -> Verdicts:
        """From (references, samples), with NaN for the references that a file lacks."""
        present = np.isfinite(normalised).sum(axis=0)
        # A summary of fewer references is noisier.
        widening = np.sqrt(len(self.names) / np.maximum(present, 1))
        summaries, failed = self.summaries(as_read, normalised), {}
        for summary, usual in self.usual.items():
            changes, deviations = summaries[summary] - usual.mean, usual.deviation * widening
            fails = _is_beyond(summary, changes, _SAMPLE_LIMIT * deviations)
            # A change that is too small to see in one sample shows when most of a cohort share it.
            # Those that passed are a cohort of their own, if there are enough: a file may be mixed.
            cohort = ~np.isnan(changes)
            if (cohort & ~fails).sum() >= FEWEST_FOR_A_COHORT:
                cohort &= ~fails
            leaning = _is_beyond(summary, changes, _COHORT_LIMIT * deviations)[cohort]
            if len(leaning) >= FEWEST_FOR_A_COHORT and leaning.mean() > 1 / 2:
                fails |= present > 0
            failed[summary] = fails
        return Verdicts(present >= FEWEST_REFERENCES, failed)


def summaries_for(are_counts: bool) -> tuple[Summary, ...]:
    """Those that `Profile.summaries` gives, with the most specific first."""
    return ("whole", "distance") if are_counts else ("negative", "contrast", "level", "distance")


def _is_beyond(summary: Summary, changes: Floats, limits: Floats) -> Bools:
    # To be closer than usual to the centre is no fault, and nor is having more whole numbers.
    sizes = {"distance": changes, "whole": -changes}.get(summary, np.abs(changes))
    return np.asarray(sizes > np.maximum(limits, np.log(_TOLERATED[summary])))


def _finite(values: Floats) -> Floats:
    return np.where(np.isinf(values), np.nan, values.astype(float))


def _stabilised(values: Floats, knees: Floats) -> Floats:
    """asinh(value / knee), a logarithm that takes zeros; or with no knee, the value itself."""
    stabilised, has_knee = values.copy(), knees > 0
    stabilised[has_knee] = np.arcsinh(values[has_knee] / knees[has_knee, None])
    return stabilised


def _means(values: Floats | Bools, is_counted: Bools) -> Floats:
    """Of each sample; NaN if it has too few references."""
    counts = is_counted.sum(axis=0)
    totals = np.where(is_counted, values, 0).sum(axis=0)
    return np.where(counts >= FEWEST_REFERENCES, totals / counts, np.nan)


def _medians(values: Floats) -> Floats:
    """Of each sample's finite values, if it has enough. `nanmedian` takes several times as long."""
    ordered = np.sort(values.T, axis=1)  # NaN and infinity come last
    counts = np.isfinite(values).sum(axis=0)
    samples = np.arange(len(counts))
    lower, upper = ordered[samples, (counts - 1) // 2], ordered[samples, counts // 2]
    return np.where(counts >= FEWEST_REFERENCES, (lower + upper) / 2, np.nan)


def _log_odds(shares: Floats) -> Floats:
    shares = shares.clip(_RAREST_SHARE, 1 - _RAREST_SHARE)
    return np.log(shares / (1 - shares))


def _logged(summary: Floats) -> Floats:
    return np.where(summary > 0, np.log(summary), np.nan)
