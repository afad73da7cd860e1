"""The evaluation as one self-contained HTML page, and its figures as files."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from bayestwostep import __version__
from bayestwostep.data.columns import Columns
from bayestwostep.data.dataset import Dataset
from bayestwostep.errors import option, require
from bayestwostep.evaluation.methods import OWN_METHOD
from bayestwostep.evaluation.results import AnyEvaluation
from bayestwostep.evaluation.verdict import Verdict, metric_name
from bayestwostep.io.output import write_bytes
from bayestwostep.io.results import write_results
from bayestwostep.io.stored.recipes import Recipe
from bayestwostep.panels.classifiers.scorecard import Scorecard
from bayestwostep.panels.cohort import bin_names
from bayestwostep.panels.marker_table import marker_table
from bayestwostep.panels.panel import Panel, Selection
from bayestwostep.panels.study import Study
from bayestwostep.reports.canvas import save_picture
from bayestwostep.reports.exhibits import correlation_exhibit, exhibits_of, marker_exhibit
from bayestwostep.reports.participants import participant_table
from bayestwostep.tasks.runner import Runner

_MOST_SCORECARD_CLASSES = 12  # that fit across a page


@dataclass(frozen=True, eq=False)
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


@dataclass(frozen=True, eq=False)
class Subject:
    """The panel that a report is about. A saved one has no study."""

    panel: Panel
    cohort: Dataset | None  # that it was tested on, if it was locked
    study: Study | None = None
    selection: Selection | None = None
    markers: Columns | None = None

    @staticmethod
    def of_study(study: Study, cohort: Dataset | None, runner: Runner) -> "Subject":
        selection = study.select(runner)
        markers = marker_table(study.prepared, selection, runner)
        return Subject(selection.panel, cohort, study, selection, markers)


@dataclass(frozen=True, eq=False)
class _PrintedCard:
    headings: list[str]
    intercepts: list[float]
    features: dict[str, list[tuple[str, list[float]]]]  # each bin, with its points

    @staticmethod
    def of(panel: Panel, positive: int | None) -> "_PrintedCard | None":
        """Two classes need only the difference of their points."""
        card = panel.classifier
        if not isinstance(card, Scorecard) or len(panel.classes) > _MOST_SCORECARD_CLASSES:
            return None
        headings, points, intercepts = (
            list(panel.classes) or ["points"],
            card.bin_points,
            panel.intercepts,
        )
        if len(headings) == 2 and positive is not None:
            headings = ["points"]
            points, intercepts = (
                own[[positive]] - own[[1 - positive]] for own in (points, intercepts)
            )
        features = {
            feature.name: list(zip(bin_names(panel, row), points[:, row].T.tolist()))
            for row, feature in enumerate(panel.inputs.features)
        }
        return _PrintedCard(headings, intercepts.tolist(), features)


def write_report(
    subject: Subject,
    result: AnyEvaluation,
    verdict: Verdict,
    provenance: Provenance,
    page: str | None,
    folder: str | None,
) -> None:
    study, selection, exhibits = subject.study, subject.selection, exhibits_of(result)
    if study and selection:
        exhibits["markers"] = marker_exhibit(study.prepared, selection.markers)
        exhibits["correlations"] = correlation_exhibit(study.prepared, selection.markers)
    exhibits = {name: exhibit for name, exhibit in exhibits.items() if any(exhibit.table.values())}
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
    positive = result.positive
    tables = [
        table for table in (study.data if study else None, subject.cohort) if table is not None
    ]
    warnings = [*verdict.advice, *result.warnings, *(selection.warnings if selection else ())]
    content = templates.get_template("report.html").render(
        name=tables[0].name,
        study=study,
        panel=subject.panel,
        settings=subject.panel.options,
        choice=selection and selection.choice,
        markers=subject.markers,
        card=_PrintedCard.of(subject.panel, positive),
        verdict=verdict,
        warnings=list(dict.fromkeys(warnings)),
        result=result,
        positive=positive,
        own=result.estimates[OWN_METHOD],
        participants=[(table, participant_table(table)) for table in tables],
        shares=result.marker_shares(),
        exhibits=exhibits,
        provenance=provenance,
        spelt=provenance.spelt,
        explain=option("explain"),
        metric_name=metric_name,
        version=__version__,
    )
    write_bytes(content.encode(errors="replace"), page)
