"""What `predict` does with a panel."""

from dataclasses import replace

from bayestwostep.data.columns import Columns
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.labels import required_positive
from bayestwostep.data.spelling import find
from bayestwostep.data.table import Table
from bayestwostep.errors import DataError, option
from bayestwostep.guards.batches import find_batches
from bayestwostep.io.cells import Roles
from bayestwostep.io.reading import read_features
from bayestwostep.io.results import write_results
from bayestwostep.options.prediction import PanelUse
from bayestwostep.options.steps import means_none, named_columns
from bayestwostep.options.tables import InputOptions
from bayestwostep.panels.cohort import read_cohort
from bayestwostep.panels.explaining import point_table, score_columns
from bayestwostep.panels.forecasts import Forecast, RiskScale, refuse_late_horizon
from bayestwostep.panels.panel import Panel
from bayestwostep.workflows.frontend import Frontend, show_reading


def predict_with_panel(
    panel: Panel, given: InputOptions, use: PanelUse, allow_absent: bool, frontend: Frontend
) -> tuple[Table, Columns]:
    panel = panel.rescaling() if use.rescale else panel
    _refuse_unfit_options(panel, use)
    table = _read(panel, given, use)
    calls = read_cohort(panel, table, allow_absent)
    show_reading(frontend, table)
    if "ok" not in calls.qualities and not use.call_all:
        raise DataError(
            f"no sample of {table.name} can be called. {' '.join(calls.warnings)} "
            f"{option('call_all', True)} calls them anyway."
        )
    frontend.warn(*calls.warnings)
    found = panel.from_values(calls.values)
    if isinstance(found, Forecast):
        columns = found.table(use.horizon)
    else:
        if use.prevalence is not None:
            positive = required_positive(
                panel.classes, use.positive or panel.options.positive, "prevalence"
            )
            found = found.at_prevalence(use.prevalence, positive)
        columns = found.table(panel.classes)
        if (found.calls != found.probabilities.argmax(axis=0)).any():
            rule = "follow the fixed threshold" if panel.threshold else "weigh classes equally"
            frontend.notes([f"Calls {rule}, so the class that is called may not be the likeliest."])
    if use.explain:
        points = panel.points(calls.values)
        columns |= score_columns(panel, points)
        write_results(point_table(panel, table.samples.ids, calls.values, points), use.explain)
    return table, calls.withheld(columns, use.call_all)


def _refuse_unfit_options(panel: Panel, use: PanelUse) -> None:
    if isinstance(panel.scale, RiskScale):
        refuse_late_horizon(use.horizon, panel.scale.times[-1])
    else:
        use.refuse(["horizon"], "is for a model of survival")
    if not panel.classes:
        use.refuse(["prevalence", "positive"], "is for a model of classes")
    if not panel.inputs.rescales:
        use.refuse(["batch"], f"needs {option('rescale', True)}")


def _read(panel: Panel, given: InputOptions, use: PanelUse) -> Table:
    saved = panel.options
    read = replace(given.read, label=given.read.label or panel.label)
    batches = named_columns(use.batch, saved.batch) if panel.inputs.rescales else ()
    roles = Roles(annotations=(*saved.covariates, *batches), optional=tuple(panel.references))
    table = read_features(given.input, read, roles, panel.inputs.needed)
    if not panel.inputs.rescales or means_none(use.batch) or table.recipe is not None:
        return table
    data = Dataset.of(table)
    column = use.batch or next((c for c in batches if find(c, table.samples.annotations)), None)
    if found := find_batches(data, column, table.features.names):
        table = table.noting(f"Each {found.column!r} is a cohort.")
    return replace(table, cohorts=data.with_design(batches=found).batches_in_table_order)
