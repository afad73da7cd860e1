"""From an input to the variables of a network."""

from dataclasses import replace

import numpy as np

from bayestwostep.data import names
from bayestwostep.data.dataset import Dataset, Origin
from bayestwostep.data.matching import check_cohort
from bayestwostep.data.spelling import is_number
from bayestwostep.errors import DataError, option, some
from bayestwostep.io.cells import Roles
from bayestwostep.io.reading import read_features, read_sheet
from bayestwostep.io.stored.recipes import Recipe
from bayestwostep.networks.constraints import NamedArcs
from bayestwostep.networks.encoding import encode_table, features_of, set_rows, with_sheet_columns
from bayestwostep.networks.variables import Observations
from bayestwostep.options.rules import TableSource
from bayestwostep.options.steps import SelectOptions
from bayestwostep.options.tables import InputOptions, ReadOptions
from bayestwostep.preparation.outcomes import labelled
from bayestwostep.preparation.preparation import FittedPreparation
from bayestwostep.workflows.opening import Input, follow_recipe, read_input


def read_network_table(
    given: InputOptions, covariates: tuple[str, ...], interventions: str | None
) -> tuple[Input, FittedPreparation, int]:
    """With what prepared its values, and how many features the label chose them among, if any."""
    read, preparation, chosen_among = given.read, FittedPreparation(), 0
    # A label that picks rows has to be read as one.
    roles = Roles(has_outcome=read.picks_classes, annotations=tuple(filter(None, [interventions])))
    found = read_input(given, roles)
    table = found.data
    if table.origin.recipe is not None:
        from bayestwostep.panels.study import Study

        recipe = Recipe.from_json(table.origin.recipe, table.name)
        found = follow_recipe(recipe, found, given)
        options = recipe.options_with(SelectOptions())
        options = replace(options, per_sample=recipe.options.per_sample or "none")
        study = Study.of(found.data, found.read, options, recipe.has_applied("rank"))
        preparation, positions = study.preparation, study.data.features.positions
        features = [positions[name] for name in table.features.names if name in positions]
        if recipe.has_applied("rank"):  # then they are taken as they were measured
            table = study.prepared.with_features(features).in_file_order()
            chosen_among = study.data.features.measured_count
        else:
            table = study.binned(np.array(features), with_cuts=True)
        table = replace(table, origin=Origin(), notes=(), warnings=found.warnings)
    elif read.picks_classes:
        table = labelled(table, read)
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
    return replace(found, data=with_sheet_columns(table, covariates)), preparation, chosen_among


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


def read_held_out(
    source: TableSource, found: Input, seen: Observations, interventions: str | None
) -> Observations:
    """Other rows of the same variables. Those that came from a sheet come from it again."""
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


def read_arcs(source: TableSource | None) -> NamedArcs:
    if source is None:
        return ()
    sheet = read_sheet(source)
    return list(zip(sheet.column("from"), sheet.column("to"), strict=True))


def read_tiers(source: TableSource | None) -> dict[str, float]:
    if source is None:
        return {}
    sheet = read_sheet(source)
    tiers: dict[str, float] = {}
    for name, tier in zip(sheet.column("variable"), sheet.column("tier"), strict=True):
        if not is_number(tier):
            raise DataError(
                f"{sheet.name}: the tier of {name!r} is {tier!r}. Number tiers 1, 2, 3..."
            )
        if tiers.setdefault(name, float(tier)) != float(tier):
            raise DataError(f"{sheet.name}: {name!r} is in two tiers. Keep one.")
    return tiers
