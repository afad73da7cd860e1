"""The work of `learn-structure`."""

import os
from dataclasses import asdict, replace
from itertools import chain

from bayestwostep.data.columns import Columns, columns_of
from bayestwostep.data.names import PAST
from bayestwostep.errors import UsageError, option, some
from bayestwostep.io.output import write_bytes
from bayestwostep.io.results import write_results
from bayestwostep.io.stored.networks import is_bif, save_network
from bayestwostep.networks.adjustment import Adjusted
from bayestwostep.networks.constraints import Knowledge, number_arcs, number_names
from bayestwostep.networks.encoding import observations_of
from bayestwostep.networks.equivalence import Comparison, compare_graphs
from bayestwostep.networks.families.score import description_length
from bayestwostep.networks.fitting import (
    binned_network,
    fit_network,
    log_likelihood,
    with_raw_noise,
)
from bayestwostep.networks.learning import Structure, learn_structure
from bayestwostep.networks.model import Network
from bayestwostep.networks.variables import Observations
from bayestwostep.options.network_requests import NetworkRequest
from bayestwostep.records import record
from bayestwostep.reports import network_tables
from bayestwostep.reports.network_picture import draw_network, picture_format
from bayestwostep.reports.network_tables import MOST_WRITTEN_TIES, notes_on, warnings_on
from bayestwostep.workflows.frontend import Frontend, guard_files, runner_for, show_reading
from bayestwostep.workflows.network_design import adjusted_for_design
from bayestwostep.workflows.network_inputs import (
    NetworkTable,
    read_arcs,
    read_held_out,
    read_network_table,
    read_tiers,
)
from bayestwostep.workflows.saying_once import SayingOnce


@record
class Learned:
    structure: Structure
    arcs: Columns
    comparison: Comparison | None
    held_out: float | None  # the log-likelihood of a row

    def metrics(self) -> Columns:
        found: dict[str, object] = asdict(self.comparison) if self.comparison else {}
        found.pop("by_skeleton", None)
        found["mdl"] = description_length(self.structure.score, self.structure.graph)
        if self.held_out is not None:
            found["held_out_log_likelihood"] = self.held_out
        return columns_of("metric value", found.items())


def run(request: NetworkRequest, frontend: Frontend) -> Learned:
    """All that can be refused is refused before the search."""
    if request.plot:
        picture_format(request.plot)
    guard_files(frontend, request)
    required, forbidden = read_arcs(request.structure or request.require), read_arcs(request.forbid)
    knowledge = Knowledge(required, forbidden, read_tiers(request.tiers), bool(request.structure))
    reference_arcs = read_arcs(request.reference)
    table, raw = _read_observations(request, knowledge, frontend)
    adjusted = adjusted_for_design(raw, table.data, table.nuisances, table.previous)
    observations, empty = adjusted.for_search, _without_arcs(table, adjusted)
    if adjusted.confounded:
        frontend.warn(
            "These variables never vary within a batch, so their effects cannot be separated "
            f"from batch effects: {some(adjusted.confounded)}. {option('batch', 'none')} turns "
            "off the adjustment for batches."
        )
    if table.lags:
        knowledge = replace(knowledge, past=[name for name in raw.names if name.endswith(PAST)])
    _refuse_unsaved_steps(request, empty)
    held_out = request.test and read_held_out(
        request.test, table.found, empty, request.interventions
    )
    number_names(request.around, observations.names, option("around"))
    reference = number_arcs(reference_arcs, observations.names, option("reference"))
    if request.plot and not request.around:
        picture_format(request.plot, len(observations.variables))
    if request.steps:
        network_tables.refuse_large_steps(observations)

    structure = learn_structure(
        observations,
        request.searching,
        knowledge,
        seed=request.running.seed or 0,
        record_decisions=request.steps is not None,
        runner=runner_for(request.running, frontend),
    )
    comparison = compare_graphs(structure.graph, reference) if request.reference else None
    network = likelihood = None
    if request.model or held_out:
        fitted_to = replace(structure, observations=adjusted.for_fitting)
        network = fit_network(fitted_to, request.prior_rows or 1.0)
        if adjusted.for_fitting is not raw:
            network = with_raw_noise(network, raw)
        network = replace(
            empty,
            graph=network.graph,
            tables=network.tables,
            fitted=network.fitted,
            compelled=network.compelled,
        )
    if network and held_out:
        frontend.warn(*held_out.warnings)
        likelihood = log_likelihood(network, held_out)
    if network and request.model and is_bif(request.model):
        network = binned_network(network, structure.filled, request.prior_rows or 1.0)
    learned = Learned(structure, network_tables.arc_table(structure), comparison, likelihood)
    _write(learned, network, table.data.label, request)
    frontend.notes(notes_on(structure, request.searching))
    frontend.warn(*warnings_on(structure))
    if request.ties and structure.survivors and structure.survivors.count > MOST_WRITTEN_TIES:
        frontend.warn(f"{request.ties} holds only the first {MOST_WRITTEN_TIES:,}.")
    return learned


def _without_arcs(table: NetworkTable, adjusted: Adjusted) -> Network:
    """All that a model knows before the search: its nodes, and how a table becomes them."""
    data, steps, batches = adjusted.for_search, table.preparation, table.data.design.batches
    return Network(
        data.variables,
        [0] * len(data.variables),
        preparation=steps if steps.transforms or steps.rescales else None,
        lags=table.lags,
        batches=batches.columns if batches and data.scores else (),
    )


def _refuse_unsaved_steps(request: NetworkRequest, network: Network) -> None:
    if (request.model or request.test) and network.preparation and network.preparation.rescales:
        raise UsageError(
            f"{option('model' if request.model else 'test')} cannot follow "
            f"{option('rescale', True)}, whose quantiles belong to these cohorts alone."
        )
    if request.model and is_bif(request.model) and (network.lags or network.notes):
        step = f"the lags of {option('lag_by')}" if network.lags else "how samples are normalised"
        raise UsageError(f"BIF cannot hold {step}. Give {option('model')} a .json file.")


def _read_observations(
    request: NetworkRequest, knowledge: Knowledge, frontend: Frontend
) -> tuple[NetworkTable, Observations]:
    named = {*knowledge.tiers, *chain(*knowledge.required, *knowledge.forbidden), *request.around}
    ready = read_network_table(
        request.given, request.design, request.covariates, request.interventions, named
    )
    guard_files(frontend, request, ready.found.files)
    table, recipe = ready.data, ready.found.recipe
    numeric = request.given.read.numeric
    observations = observations_of(table, request.searching, numeric, request.interventions)
    show_reading(SayingOnce(frontend, ready.found), table)
    frontend.notes(observations.notes)
    frontend.warn(*observations.warnings)
    if recipe and recipe.used_labels:
        observations = replace(
            observations, selected_by=table.label, source_features=ready.chosen_among
        )
    return ready, observations


def _write(
    learned: Learned, network: Network | None, label: str | None, request: NetworkRequest
) -> None:
    """Make everything that can fail first, then write the files, and the arcs last."""
    structure, names = learned.structure, learned.structure.observations.names
    pictures, tables = {}, {}
    if request.plot:
        shown, arcs = network_tables.neighbourhood(structure, learned.arcs, request.around)
        file_format = picture_format(request.plot, len(shown))
        pictures[request.plot] = draw_network(shown, arcs, file_format, request.around or [label])
    if request.graphml:
        from bayestwostep.reports.network_graphml import graphml

        pictures[request.graphml] = graphml(names, learned.arcs)
    if request.ties:
        tables[request.ties] = network_tables.tie_table(structure)
    if request.strengths:
        tables[request.strengths] = network_tables.strength_table(structure)
    if request.comparison:
        tables[request.comparison] = learned.metrics()
    if request.steps:
        for name, table in network_tables.step_tables(structure).items():
            tables[os.path.join(request.steps, name)] = table
        os.makedirs(request.steps, exist_ok=True)

    if request.model and network:
        save_network(network, request.model)
    for path, content in pictures.items():
        write_bytes(content, path)
    for path, table in tables.items():
        write_results(table, path)
    write_results(learned.arcs, request.out.output, request.out.to)
