"""From an input to the variables of a network."""

from dataclasses import dataclass, replace

import numpy as np

from bayestwostep.data.labels import labelled
from bayestwostep.data.table import Table
from bayestwostep.errors import DataError, option
from bayestwostep.io.cells import Roles
from bayestwostep.io.recipes import Recipe
from bayestwostep.options.tables import InputOptions
from bayestwostep.workflows.opening import Original, follow_recipe, read_input


@dataclass(frozen=True)
class NetworkTable:
    table: Table
    recipe: Recipe | None = None  # if the input was binned
    files: tuple[str, ...] = ()  # that the recipe led to


def read_network_table(given: InputOptions) -> NetworkTable:
    read = given.read
    # A label that picks rows has to be read as one.
    handed = read_input(given, Roles(has_outcome=read.picks_classes))
    if handed.table.recipe is not None:
        found = _with_cuts(Recipe.from_json(handed.table.recipe, handed.table.name), handed, given)
    else:
        found = NetworkTable(labelled(handed.table, read) if read.picks_classes else handed.table)
    table = found.table
    if table.label is None and read.label and read.label not in table.features.positions:
        raise DataError(f"{table.name} has no column {read.label!r}. Check {option('label')}.")
    if table.label is None and read.samples is not None:
        note = f"No column of the sample sheet is a node. Name one with {option('label')}."
        return replace(found, table=table.noting(note))
    return found


def _with_cuts(recipe: Recipe, handed: Original, given: InputOptions) -> NetworkTable:
    """A binned table's features, binned again from the original so that their cuts are known."""
    from bayestwostep.panels.study import Study

    original = follow_recipe(recipe, handed, given)
    options = replace(recipe.options, per_sample=recipe.options.per_sample or "none")
    study = Study.of(original.table, original.read, options, needs_labels=False)
    positions = study.table.features.positions
    features = [positions[name] for name in handed.table.features.names if name in positions]
    table = replace(
        study.binned(np.array(features, int), with_cuts=True),
        notes=(),
        warnings=original.warnings,
        evidence={},
    )
    return NetworkTable(table, recipe, original.files)
