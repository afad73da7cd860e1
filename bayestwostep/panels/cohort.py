"""Apply a panel to a new cohort, and say what is doubtful about the result."""

from dataclasses import dataclass

import numpy as np

from bayestwostep.arrays import Floats
from bayestwostep.data.columns import Columns
from bayestwostep.data.matching import check_cohort
from bayestwostep.data.table import Table
from bayestwostep.errors import option, some
from bayestwostep.panels.panel import Panel
from bayestwostep.panels.prediction import Prediction
from bayestwostep.panels.quality import Quality, is_shifted, qualities

_REMEDY = (
    "On another platform or scale, such as logs against raw values, the cuts mean nothing; "
    f"see {option('per_sample', 'rank')}."
)
_FAULTS: dict[Quality, str] = {
    "all_missing": "No marker has a value in {}.",
    "all_zero": "Every value is zero in {}.",
    "off_scale": "Values lie far from the training range in {}. " + _REMEDY,
}


@dataclass(frozen=True)
class CohortCalls:
    prediction: Prediction  # of every sample, whatever its quality
    qualities: list[Quality]
    warnings: list[str]

    def table(self, panel: Panel, call_all: bool) -> Columns:
        """A failed sample's call and probabilities are empty, unless `call_all`."""
        columns = self.prediction.table(panel.classes)
        for sample, quality in enumerate(self.qualities):
            if quality != "ok" and not call_all:
                for cells in columns.values():
                    cells[sample] = None
        return {**columns, "quality": list(self.qualities)}


def predict_cohort(panel: Panel, table: Table, allow_absent: bool = False) -> CohortCalls:
    warnings = panel.warnings + check_cohort(panel.inputs.features, table, allow_absent)
    transformed = panel.inputs.transformed(table)
    matched = panel.inputs.read(transformed)
    warnings += matched.warnings
    found = qualities(panel, table, transformed, matched.values)
    for fault, message in _FAULTS.items():
        if failed := [name for name, own in zip(table.samples.ids, found) if own == fault]:
            warnings.append(message.replace("{}", some(failed), 1))
    if "off_scale" not in found and _markers_are_shifted(panel, matched.values):
        warnings.append(f"Many markers lie far from the training range. {_REMEDY}")
    return CohortCalls(panel.classify(matched.values), found, warnings)


def _markers_are_shifted(panel: Panel, values: Floats) -> bool:
    """A cohort of severe cases looks so too, so this alone withholds no call."""
    varies = np.flatnonzero(panel.ranges[:, 0] < panel.ranges[:, 1])
    return is_shifted(values[varies], panel.ranges[varies])
