"""Apply a panel to a new cohort: what is doubtful about each call, and how to check it by hand."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from bayestwostep.arrays import Bools, Floats
from bayestwostep.data.columns import Columns, columns_of, withheld
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Feature
from bayestwostep.data.matching import check_cohort, with_absent_blocks
from bayestwostep.data.spelling import spelt
from bayestwostep.errors import DataError, option, some, without_values
from bayestwostep.panels.panel import Panel
from bayestwostep.panels.quality import Evidence, Fault, Findings, examine
from bayestwostep.panels.ranges import is_shifted
from bayestwostep.panels.strands import strand_warnings
from bayestwostep.preparation.batches import with_batches
from bayestwostep.preparation.rescaling import ASSUMPTION, FEWEST_SAMPLES, refuse_small_cohorts
from bayestwostep.records import record

_FAULTS: dict[Fault, str] = {
    "all_zero": "Every value of an assay is zero in {}.",
    "all_missing": "No marker has a value in {}.",
    "off_scale": "Values lie far from the training range in {}",
    "mostly_missing": "The markers that carry most of the panel's weight are missing in {}.",
}
_EVIDENCE: dict[Evidence, str] = {
    "whole": "the model needs counts, and these are not whole numbers",
    "negative": "the share of negative values differs, as between z-scores and other units",
    "contrast": "the spread across features differs, as between logs and raw values",
    "level": "the values are far larger or smaller than in training",
    "distance": "the reference features are far from their usual values",
    "range": "most of the features that were checked are far outside it",
}
INTERCEPT = "(intercept)"


@record
class CohortCalls:
    values: Floats  # (the panel's features, samples) as it read them
    qualities: list[str]
    is_called: Bools  # (samples,)
    warnings: list[str]

    def withheld(self, columns: Columns, call_all: bool) -> Columns:
        """With a failed sample's cells empty, unless `call_all`; and then each one's quality."""
        kept = withheld(columns, (self.is_called | call_all).tolist())
        return kept | {"quality": list(self.qualities)}


def read_cohort(panel: Panel, table: Dataset, allow_absent: bool = False) -> CohortCalls:
    table = with_absent_blocks(table, panel.inputs.needed)
    try:
        warnings = panel.warnings + check_cohort(panel.inputs.markers, table, allow_absent)
    except DataError as error:
        if allow_absent or read_cohort(panel, table, allow_absent=True).is_called.any():
            raise
        raise DataError(
            f"{without_values(error.message)} Without them, though, no sample can be called."
        ) from None
    if panel.inputs.preparation.rescales:
        refuse_small_cohorts(table)
        warnings.append(f"Each cohort is binned by its own quantiles, {ASSUMPTION}.")
    normalised = panel.inputs.preparation.within_samples(panel.inputs.with_covariates(table))
    matched = panel.inputs.matched(normalised)
    findings = examine(panel, table, normalised, matched.values)
    warnings += matched.warnings + _warnings_of(findings, table)
    warnings += strand_warnings(panel.inputs.markers, panel.references.frequencies, table)
    if not findings.faults["off_scale"].any() and _markers_are_shifted(panel, matched.values):
        warnings.append(f"Many markers lie far from the training range. {_remedy(table)}")
    return CohortCalls(matched.values, findings.qualities, findings.is_called, warnings)


def _remedy(table: Dataset) -> str:
    cause = "The cut points do not apply on another platform or scale (logs against raw values)"
    if len(table) < FEWEST_SAMPLES:
        return f"{cause}; {option('rescale')} fixes that for {FEWEST_SAMPLES} samples or more."
    as_one = "" if _has_large_batches(table) else f" {option('batch', 'none')}"
    return f"{cause}; {option('rescale', True)}{as_one} bins a cohort by its own quantiles."


def _has_large_batches(table: Dataset) -> bool:
    """Whether each batch that rescaling would find, if any, gives quantiles of its own."""
    try:
        refuse_small_cohorts(with_batches(table, (), table.features.names))
    except DataError:
        return False
    return True


def _warnings_of(findings: Findings, table: Dataset) -> list[str]:
    ids = table.samples.ids
    warnings, qualities = [], np.array(findings.qualities, object)
    for fault, message in _FAULTS.items():
        if (failed := qualities == fault).any():
            why = (
                f": {_evidence(findings, failed)}. {_remedy(table)}" if fault == "off_scale" else ""
            )
            warnings.append(message.format(some(compress(ids, failed))) + why)
    for block, lacks in findings.lacks.items():
        if (called := lacks & findings.is_called).any():
            who = "every sample" if lacks.all() else some(compress(ids, called))
            warnings.append(
                f"The block {block!r} is missing in {who}, so only the other blocks are used there."
            )
    return warnings


def _evidence(findings: Findings, failed: Bools) -> str:
    """For each block the first, which is the most specific."""
    reasons: dict[str, str] = {}
    for (block, evidence), fails in findings.off_scale.items():
        if (fails & failed).any():
            reasons.setdefault(block, (f"in {block!r}, " if block else "") + _EVIDENCE[evidence])
    return "; ".join(reasons.values())


def _markers_are_shifted(panel: Panel, values: Floats) -> bool:
    """A cohort of severe cases looks so too, so this alone withholds no call."""
    varies = np.flatnonzero(panel.ranges[:, 0] < panel.ranges[:, 1])
    return is_shifted(values[varies], panel.ranges[varies])


def score_columns(panel: Panel, points: Floats) -> Columns:
    """From points (classes, features, samples)."""
    names = [f"score_{name}" for name in panel.classes] or ["score"]
    return dict(zip(names, (panel.intercepts[:, None] + points.sum(axis=1)).tolist()))


def point_table(panel: Panel, ids: Sequence[str], values: Floats, points: Floats) -> Columns:
    """A row for each sample, feature and class. Those of a sample and class add up to its score."""
    classes: Sequence[str | None] = panel.classes or (None,)
    features, rows = panel.inputs.features, []
    for sample, own_values, own_points in zip(ids, values.T, points.T):
        shown = [_shown(*pair, panel) for pair in zip(features, own_values)]
        names = [*(feature.name for feature in features), INTERCEPT]
        for name, value, by_class in zip(names, [*shown, None], [*own_points, panel.intercepts]):
            rows += [(sample, name, value, *pair) for pair in zip(classes, by_class.tolist())]
    return columns_of("sample marker value class points", rows)


def _shown(feature: Feature, value: float, panel: Panel) -> str | None:
    """A number gets the digits in which it is compared with the cuts."""
    if np.isnan(value):
        return None
    if feature.levels:
        return feature.levels[int(value)]
    with np.errstate(over="ignore"):
        return spelt(float(str(panel.bins.cuts.dtype.type(value))))


def bin_names(panel: Panel, row: int) -> Sequence[str]:
    """A value takes the first bin that it fits."""
    if (feature := panel.inputs.features[row]).kind != "numeric":
        return feature.levels
    cuts = list(map(spelt, panel.bins.listed_cuts(row)))
    return (
        [*(f"\N{LESS-THAN OR EQUAL TO} {cut}" for cut in cuts), f"> {cuts[-1]}"]
        if cuts
        else ["any"]
    )
