"""The evaluation as one self-contained HTML page, and its figures as files."""

import base64
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bayestwostep import __version__
from bayestwostep.arrays import Ints
from bayestwostep.data.columns import Columns, columns_of
from bayestwostep.data.dataset import Dataset
from bayestwostep.errors import option, require
from bayestwostep.evaluation import curves
from bayestwostep.evaluation.methods import OWN_METHOD
from bayestwostep.evaluation.results import Evaluation
from bayestwostep.evaluation.verdict import verdict_of
from bayestwostep.io.output import write_bytes
from bayestwostep.io.recipes import Recipe
from bayestwostep.io.results import write_results
from bayestwostep.panels.marker_table import marker_table
from bayestwostep.panels.study import Study
from bayestwostep.reports import figures
from bayestwostep.reports.canvas import rendered, save_picture
from bayestwostep.tasks.runner import Runner

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_MARKERS_DRAWN = 40  # about a page of them


@dataclass(frozen=True)
class Provenance:
    """How to run the evaluation again."""

    invocation: str
    recipe: Recipe | None  # of its input
    spelt: Callable[[str], str]  # gives options the spelling of the invocation

    @property
    def recipe_options(self) -> str:
        if self.recipe is None:
            return ""
        written = self.recipe.to_json()
        options = {**self.recipe.read.specified(), **written["options"]}
        mentions = (option(name, value) for name, value in options.items() if value)
        return self.spelt(" ".join(mentions))


@dataclass(frozen=True)
class _Exhibit:
    table: Columns
    draw: Callable[[Columns], "Figure"]

    @cached_property
    def figure(self) -> "Figure":
        return self.draw(self.table)

    @property
    def address(self) -> str:
        encoded = base64.b64encode(rendered(self.figure, "svg")).decode()
        return f"data:image/svg+xml;base64,{encoded}"


def _marker_values(data: Dataset, markers: Ints) -> Columns:
    ids, outcome, rows = data.ids, data.outcome, []
    for marker, values in zip(markers.tolist(), data.matrix.take(markers)):
        feature = data.features.describe(marker)
        for sample in np.flatnonzero(np.isfinite(values)).tolist():
            value = float(values[sample])
            shown = value if feature.kind == "numeric" else feature.levels[int(value)]
            rows.append((feature.name, ids[sample], outcome.names[outcome.labels[sample]], shown))
    return columns_of("feature sample class value", rows)


def _exhibits(data: Dataset, result: Evaluation, markers: Ints) -> dict[str, _Exhibit]:
    drawn = markers[:_MOST_MARKERS_DRAWN]
    found = {
        "markers": _Exhibit(_marker_values(data, drawn), figures.marker_figure),
        "roc": _Exhibit(curves.threshold_table(result), figures.threshold_figure),
        "size": _Exhibit(curves.size_table(result), figures.size_figure),
        "confusion": _Exhibit(curves.confusion_table(result), figures.confusion_figure),
        "calibration": _Exhibit(curves.calibration_table(result), figures.calibration_figure),
    }
    if result.permutation is not None:
        table = curves.permutation_table(result.permutation)
        found["permutations"] = _Exhibit(table, figures.permutation_figure)
    return {name: exhibit for name, exhibit in found.items() if any(exhibit.table.values())}


def write_report(
    study: Study,
    result: Evaluation,
    provenance: Provenance,
    page: str | None,
    folder: str | None,
    runner: Runner,
) -> None:
    selection = study.procedure.select(study.data, runner)
    exhibits = _exhibits(study.data, result, selection.markers)
    if folder is not None:
        os.makedirs(folder, exist_ok=True)
        for name, exhibit in exhibits.items():
            write_results(exhibit.table, os.path.join(folder, f"{name}.tsv"))
            for kind in ("svg", "pdf"):
                save_picture(exhibit.figure, os.path.join(folder, f"{name}.{kind}"))
    if page is None:
        return
    jinja = require("jinja2", "plot")
    templates = jinja.Environment(
        loader=jinja.PackageLoader("bayestwostep.reports", "."),
        autoescape=True,
        undefined=jinja.StrictUndefined,
        trim_blocks=True,
    )
    outcome, verdict = study.data.outcome, verdict_of(result)
    content = templates.get_template("report.html").render(
        study=study,
        choice=selection.choice,
        verdict=verdict,
        warnings=[*verdict.doubts, *result.warnings, *selection.warnings],
        normalisation=selection.panel.inputs.normalisation,
        settings=selection.panel.options,
        result=result,
        own=result.estimates[OWN_METHOD],
        class_sizes=dict(zip(outcome.names, outcome.sizes.tolist())),
        markers=marker_table(study.data, selection, runner),
        shares=result.marker_shares(),
        exhibits=exhibits,
        provenance=provenance,
        spelt=provenance.spelt,
        version=__version__,
    )
    write_bytes(content.encode(errors="replace"), page)
