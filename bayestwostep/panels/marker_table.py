"""A panel's markers as a table for a paper or a lab: what each does alone, and how sure that is."""

from statistics import NormalDist

import numpy as np

from bayestwostep.arrays import MISSING, Floats, Ints
from bayestwostep.data.columns import Columns, columns_of
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Features
from bayestwostep.panels.binning.bins import Binning
from bayestwostep.panels.binning.contrasts import is_mostly_at_floor, normal_scores
from bayestwostep.panels.false_discovery import discoveries_in
from bayestwostep.panels.panel import Selection
from bayestwostep.tasks.runner import SERIAL, Runner

ERROR_RATE = 0.05  # the share of the intervals that may miss
_DECIMALS = 4


def marker_table(data: Dataset, selection: Selection, runner: Runner = SERIAL) -> Columns:
    """Best first. Intervals and q-values allow for the choice among all the table's features."""
    markers, found = selection.markers, discoveries_in(data, runner)
    # Benjamini and Yekutieli (2005): this level keeps the error rate among those selected.
    z = -NormalDist().inv_cdf(ERROR_RATE / 2 * max(len(markers), 1) / len(data.features))
    header, rows = f"rank marker {data.outcome.marker_columns}", []
    for rank, marker in enumerate(markers.tolist(), 1):
        tests = np.flatnonzero(found.owners == marker)
        contrast = int(found.p_values[tests].argmin())
        readings = _readings(data, marker, contrast)
        effect = data.outcome.marker_effect(readings, data.units, data.batch_codes, z)
        cells = {
            name: round(cell, _DECIMALS) if isinstance(cell, float) else cell
            for name, cell in effect.items()
        }
        cells |= {
            "rank": rank,
            "marker": data.features.names[marker],
            "p_value": _significant_digits(found.p_values[tests[contrast]]),
            "q_value": _significant_digits(found.q_values[tests[contrast]]),
        }
        rows.append(list(map(cells.get, header.split())))
    table = columns_of(header, rows)
    table |= _partners(selection, data.features)
    described = _descriptions(data.features, markers)
    return table | {f"{name}_" if name in table else name: described[name] for name in described}


def _significant_digits(probability: float) -> float:
    return float(f"{probability:.3g}")


def _readings(data: Dataset, marker: int, contrast: int) -> dict[str, Floats]:
    """Each direction of a marker's contrast, with values that are high in that direction.

    See `contrasts_of` for the order of the contrasts.
    """
    values, feature = data.matrix.row(marker), data.features.describe(marker)
    if feature.kind == "category":
        return {
            f"is {level}": np.where(np.isnan(values), np.nan, values == code)
            for code, level in enumerate(feature.levels)
        }
    if contrast == 0:
        return {"high": values, "low": -values}
    binned = Binning().apply(data, np.array([marker]))
    if is_mostly_at_floor(np.bincount(binned.codes[0])[None, :MISSING].astype(float))[0]:
        detected = np.where(binned.codes[0] > 0, values, np.nan)
        return {"high if detected": detected, "low if detected": -detected}
    (scores,) = normal_scores(binned).cells
    distances = np.where(np.isnan(values), np.nan, np.abs(scores))
    return {"high or low": distances, "middling": -distances}


def _partners(selection: Selection, features: Features) -> Columns:
    if not selection.panel.options.pairs:
        return {}
    partners = {
        member: (features.names[other], _significant_digits(pair.p_value))
        for pair in selection.choice.candidates.pairs
        for member, other in ((pair.first, pair.second), (pair.second, pair.first))
    }
    rows = (partners.get(marker, (None, None)) for marker in selection.markers.tolist())
    return columns_of("partner pair_p_value", rows)


def _descriptions(features: Features, markers: Ints) -> Columns:
    columns: Columns = {}
    alleles = list(map(features.alleles_of, features.names_of(markers)))
    if any(alleles):  # "high" then means more copies of this one
        columns["counted_allele"] = [site.counted if site else None for site in alleles]
    return columns | {
        name: [cells[marker] for marker in markers.tolist()]
        for name, cells in features.annotations.items()
    }
