"""The options and the work of `learn-structure`."""

import os
from dataclasses import asdict, dataclass, replace
from typing import Annotated

from bayestwostep.data.columns import Columns, columns_of
from bayestwostep.errors import UsageError, option
from bayestwostep.io.knowledge import read_arcs, read_tiers
from bayestwostep.io.network_files import save_network
from bayestwostep.io.output import write_bytes
from bayestwostep.io.results import write_results
from bayestwostep.networks import results, steps
from bayestwostep.networks.constraints import Knowledge, number_arcs, refuse_cycle
from bayestwostep.networks.equivalence import Comparison, compare_graphs
from bayestwostep.networks.learning import Structure, fit_network, learn_structure
from bayestwostep.networks.model import Network
from bayestwostep.networks.observing import observe_table
from bayestwostep.networks.steps import FILES as STEP_FILES
from bayestwostep.networks.variables import Observations
from bayestwostep.options.networks import SearchOptions
from bayestwostep.options.rules import Number, Options, Output, OutputFile, TableFile, TableInput
from bayestwostep.options.running import ClusterOptions
from bayestwostep.options.tables import InputOptions, OutputOptions
from bayestwostep.reports.network_picture import draw_network, picture_format
from bayestwostep.workflows.door import Door, guard_files, runner_for, show_reading
from bayestwostep.workflows.network_inputs import read_network_table


@dataclass(frozen=True, kw_only=True)
class Request(Options):
    given: InputOptions
    searching: SearchOptions
    out: OutputOptions
    running: ClusterOptions
    require: TableInput = None
    forbid: TableInput = None
    tiers: TableInput = None
    reference: TableInput = None
    prior_rows: Annotated[float | None, Number(1e-9, 1e9)] = None  # so that no table rounds to 0
    plot: OutputFile = None
    graphml: Annotated[str | None, Output((".graphml",))] = None
    model: OutputFile = None
    steps: Annotated[str | None, Output(files=STEP_FILES)] = None
    ties: TableFile = None
    strengths: TableFile = None
    comparison: TableFile = None

    def check_together(self) -> None:
        for name, needed, is_met in (
            ("strengths", option("bootstrap"), self.searching.bootstrap),
            ("ties", option("search", "mi-mdl"), self.searching.search == "mi-mdl"),
            ("comparison", option("reference"), self.reference),
            ("prior_rows", option("model"), self.model),
        ):
            if getattr(self, name) is not None and not is_met:
                raise UsageError(f"{option(name)} needs {needed}.")
        if self.model and not self.model.lower().removesuffix(".gz").endswith((".json", ".bif")):
            raise UsageError(f"{option('model', self.model)}: the name must end in .json or .bif.")


@dataclass(frozen=True)
class Learned:
    structure: Structure
    arcs: Columns
    comparison: Comparison | None


def run(request: Request, door: Door) -> Learned:
    """All that can be refused is refused before the search."""
    if request.plot:
        picture_format(request.plot)
    guard_files(door, request)
    required, forbidden = read_arcs(request.require), read_arcs(request.forbid)
    knowledge = Knowledge(required, forbidden, read_tiers(request.tiers))
    reference_arcs = read_arcs(request.reference)
    observations, label = _observe(request, door)
    reference = number_arcs(reference_arcs, observations.names, option("reference"))
    refuse_cycle(reference, observations.names, f"The arcs of {option('reference')}")
    if request.plot:
        picture_format(request.plot, len(observations.variables))
    if request.steps:
        steps.refuse_large_steps(observations)

    structure = learn_structure(
        observations,
        request.searching,
        knowledge,
        seed=request.running.seed or 0,
        record_decisions=request.steps is not None,
        runner=runner_for(request.running, door),
    )
    comparison = compare_graphs(structure.graph, reference) if request.reference else None
    learned = Learned(structure, results.arc_table(structure), comparison)
    _write(learned, label, request)
    door.notes(results.notes_on(structure))
    door.warn(*results.warnings_on(structure))
    if (
        request.ties
        and structure.survivors
        and structure.survivors.count > results.MOST_WRITTEN_TIES
    ):
        door.warn(f"{request.ties} holds only the first {results.MOST_WRITTEN_TIES:,}.")
    return learned


def _observe(request: Request, door: Door) -> tuple[Observations, str | None]:
    """The variables, and which of them is the label."""
    found = read_network_table(request.given)
    guard_files(door, request, found.files)
    table, recipe = found.table, found.recipe
    if request.model and table.normalised:
        raise UsageError(
            f"{option('model')} cannot follow {option('per_sample')}: its cuts would not apply "
            "to raw values. Normalise the table first."
        )
    bins, numeric = request.searching.bins, request.given.read.numeric
    observations = observe_table(table, bins=bins, numeric=numeric)
    show_reading(door, table)
    door.notes(observations.notes)
    door.warn(*observations.warnings)
    if recipe and recipe.used_labels:
        observations = replace(observations, selected_by=table.label)
    return observations, table.label


def _write(learned: Learned, label: str | None, request: Request) -> None:
    """Make everything that can fail first, then write the files, and the arcs last."""
    structure, names = learned.structure, learned.structure.observations.names
    network: Network | None = None
    pictures, tables = {}, {}
    if request.model:
        network = fit_network(structure, request.prior_rows or 1.0)
    if request.plot:
        file_format = picture_format(request.plot)
        pictures[request.plot] = draw_network(names, learned.arcs, file_format, label)
    if request.graphml:
        from bayestwostep.reports.network_graphml import graphml

        pictures[request.graphml] = graphml(names, learned.arcs)
    if request.ties:
        tables[request.ties] = results.tie_table(structure)
    if request.strengths:
        tables[request.strengths] = results.strength_table(structure)
    if request.comparison and learned.comparison:
        tables[request.comparison] = columns_of("metric value", asdict(learned.comparison).items())
    if request.steps:
        for name, table in steps.step_tables(structure).items():
            tables[os.path.join(request.steps, name)] = table
        os.makedirs(request.steps, exist_ok=True)

    if request.model and network:
        save_network(network, request.model)
    for path, content in pictures.items():
        write_bytes(content, path)
    for path, table in tables.items():
        write_results(table, path)
    write_results(learned.arcs, request.out.output, request.out.to)
