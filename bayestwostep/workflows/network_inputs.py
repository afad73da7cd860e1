"""From an input to the variables of a network."""

from dataclasses import dataclass, field, replace

import numpy as np

from bayestwostep.data import names
from bayestwostep.data.dataset import Dataset, Origin
from bayestwostep.data.matching import check_cohort
from bayestwostep.errors import DataError, option, some
from bayestwostep.io.cells import Roles
from bayestwostep.io.reading import read_features
from bayestwostep.io.stored.recipes import Recipe
from bayestwostep.networks.encoding import encode_table, features_of, set_rows, with_sheet_columns
from bayestwostep.networks.variables import Observations
from bayestwostep.options.rules import TableSource
from bayestwostep.options.tables import InputOptions, ReadOptions
from bayestwostep.preparation.classes import labelled
from bayestwostep.preparation.preparation import FittedPreparation
from bayestwostep.workflows.opening import Input, follow_recipe, read_input


@dataclass(frozen=True, eq=False)
class NetworkInput:
    data: Dataset
    read: ReadOptions
    preparation: FittedPreparation = field(default_factory=FittedPreparation)  # of the data
    recipe: Recipe | None = None  # if the input was binned
    files: tuple[str, ...] = ()  # that the recipe led to
    source_features: int = 0  # that the label chose the table's among


def read_network_table(
    given: InputOptions, covariates: tuple[str, ...], interventions: str | None
) -> NetworkInput:
    read = given.read
    # A label that picks rows has to be read as one.
    roles = Roles(
        has_outcome=read.picks_classes, annotations=(interventions,) if interventions else ()
    )
    handed = read_input(given, roles)
    if handed.data.origin.recipe is not None:
        found = _from_original(
            Recipe.from_json(handed.data.origin.recipe, handed.data.name), handed, given
        )
    else:
        found = NetworkInput(
            labelled(handed.data, read) if read.picks_classes else handed.data, read
        )
    table = found.data
    if found.read.regression_by:  # a number is a node like any other, and a censored time is none
        covariates = (*covariates, table.event or found.read.label_column)
        table = replace(table, label=None, event=None)
    if table.label is None and read.label and read.label not in table.features.positions:
        raise DataError(f"{table.name} has no column {read.label!r}. Check {option('label')}.")
    if unused := _unused_columns(table, [*covariates, interventions or ""]):
        table = table.warning(
            f"Not nodes, though they may explain some arcs: {some(unused, 8)}. "
            f"{option('covariates')} adds them."
        )
    return replace(found, data=with_sheet_columns(table, covariates))


def _unused_columns(table: Dataset, used: list[str]) -> list[str]:
    """Those that describe the samples, and neither name them nor are the same in all."""
    taken = {name.casefold() for name in (*used, table.label or "")}
    return [
        name
        for name, cells in table.samples.annotations.items()
        if name.casefold() not in taken
        and not names.names_identifier(name)
        and len(set(cells)) > 1
        and cells != table.samples.ids
    ]


def _from_original(recipe: Recipe, handed: Input, given: InputOptions) -> NetworkInput:
    """A binned table's features: with the bins of `discretize`, or else as they were measured."""
    from bayestwostep.panels.study import Study

    original = follow_recipe(recipe, handed, given)
    options = replace(recipe.options, per_sample=recipe.options.per_sample or "none")
    study = Study.of(original.data, original.read, options, needs_labels=False)
    positions = study.data.features.positions
    features = [positions[name] for name in handed.data.features.names if name in positions]
    if recipe.has_applied("rank"):
        table = study.prepared.with_features(features).in_file_order()
    else:
        table = study.binned(np.array(features), with_cuts=True)
    table = replace(table, origin=Origin(), notes=(), warnings=original.warnings)
    chosen_among = study.data.features.measured_count if recipe.has_applied("rank") else 0
    return NetworkInput(
        table, original.read, study.preparation, recipe, original.files, chosen_among
    )


def read_held_out(
    source: TableSource, found: NetworkInput, seen: Observations, interventions: str | None
) -> Observations:
    """Other rows of the same variables. Those that came from a sheet come from it again."""
    if found.preparation.changes_values:
        raise DataError(
            f"{option('test')} cannot follow {option('per_sample')}. Normalise both tables first."
        )
    annotations = found.data.samples.annotations
    described = tuple(name for name in seen.names if name in annotations)
    read = ReadOptions(
        samples=found.read.samples, missing=found.read.missing, not_missing=found.read.not_missing
    )
    features = features_of(seen.variables)
    own = [feature for feature in features if feature.name not in described]
    roles = Roles(has_outcome=False, annotations=(*described, *filter(None, [interventions])))
    table = with_sheet_columns(
        replace(read_features(source, read, roles, own), label=None), described
    )
    check_cohort(features, table, allow_absent=False)
    held_out = encode_table(table, seen.variables)
    if interventions is None:
        return held_out
    return replace(held_out, was_set=set_rows(table, interventions, seen.variables))
