"""Which figures an evaluation gets, each with its table."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bayestwostep.arrays import Ints
from bayestwostep.data.columns import Columns, columns_of
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.outcome import Classes, Survival
from bayestwostep.evaluation import curves
from bayestwostep.evaluation.class_results import ClassEvaluation
from bayestwostep.evaluation.graded_results import GradedEvaluation
from bayestwostep.evaluation.results import Evaluation
from bayestwostep.reports import figures
from bayestwostep.reports.canvas import rendered
from bayestwostep.reports.marker_figures import graded_marker_figure, marker_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_MARKERS_DRAWN = 40  # about a page of them


@dataclass(frozen=True, eq=False)
class Exhibit:
    table: Columns
    draw: Callable[[Columns], "Figure"]

    @cached_property
    def figure(self) -> "Figure":
        return self.draw(self.table)

    @property
    def address(self) -> str:
        encoded = base64.b64encode(rendered(self.figure, "svg")).decode()
        return f"data:image/svg+xml;base64,{encoded}"


def marker_exhibit(data: Dataset, markers: Ints) -> Exhibit:
    outcome, drawn = data.outcome, markers[:_MOST_MARKERS_DRAWN]
    about: Columns = {"sample": data.ids}
    if isinstance(outcome, Classes):
        about["class"] = [outcome.names[label] for label in outcome.labels.tolist()]
    elif isinstance(outcome, Survival):
        about |= {"outcome": outcome.times.tolist(), "is_exact": outcome.events.tolist()}
    else:
        about |= {"outcome": outcome.values.tolist(), "is_exact": [True] * len(data)}
    described, rows = list(zip(*about.values())), []
    for marker, values in zip(drawn.tolist(), data.matrix.take(drawn)):
        feature = data.features.describe(marker)
        for sample in np.flatnonzero(np.isfinite(values)).tolist():
            value = float(values[sample])
            shown = value if feature.kind == "numeric" else feature.levels[int(value)]
            rows.append((feature.name, *described[sample], shown))
    table = columns_of(f"feature {' '.join(about)} value", rows)
    return Exhibit(table, marker_figure if "class" in about else graded_marker_figure)


def exhibits_of(result: Evaluation) -> dict[str, Exhibit]:
    """Some may have no rows."""
    found = {
        "size": Exhibit(curves.size_table(result), figures.size_figure),
        "cohorts": Exhibit(curves.cohort_table(result), figures.forest_figure),
    }
    if isinstance(result, ClassEvaluation):
        found |= {
            "roc": Exhibit(curves.threshold_table(result), figures.threshold_figure),
            "confusion": Exhibit(curves.confusion_table(result), figures.confusion_figure),
            "calibration": Exhibit(curves.calibration_table(result), figures.calibration_figure),
            "decision": Exhibit(curves.decision_table(result), figures.decision_figure),
        }
    elif isinstance(result, GradedEvaluation) and isinstance(result.outcome, Survival):
        found["survival"] = Exhibit(curves.kaplan_meier_table(result), figures.kaplan_meier_figure)
    elif isinstance(result, GradedEvaluation):
        found["observed"] = Exhibit(curves.observed_table(result), figures.observed_figure)
    if result.permutation is not None:
        table = curves.permutation_table(result.permutation, result.main_metric)
        found["permutations"] = Exhibit(table, figures.permutation_figure)
    return found
