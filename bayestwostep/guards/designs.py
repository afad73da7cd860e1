"""From a labelled table to a dataset with its design, and the lines that announce it."""

from collections.abc import Collection
from dataclasses import replace

from bayestwostep.counting.strata import is_mixed
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.label_copies import without_label_copies
from bayestwostep.data.outcome import Classes
from bayestwostep.data.table import Table
from bayestwostep.errors import option, some
from bayestwostep.guards.batches import find_batches, refuse_confounded
from bayestwostep.guards.groups import find_groups
from bayestwostep.guards.reads import find_reads
from bayestwostep.options.steps import AUTOMATIC, NO_COLUMN, means_none


def designed(
    table: Table,
    *,
    group: str | None = None,
    batch: str | None = None,
    seeks_counts: bool = False,
    kept: Collection[str] = (),
    no_counts: Collection[str] = (),
) -> tuple[Table, Dataset]:
    """The table without the features that turn out to describe its samples, and its dataset.

    `group` and `batch` each name a column, or none; by default one is sought. The features in
    `kept` stay features, and those in `no_counts` are no part of a sample's depth.
    """
    group, batch = (None if column == AUTOMATIC else column for column in (group, batch))
    data = Dataset.of(table)
    if seeks_counts:
        data = data.with_design(reads=find_reads(data, no_counts))
    if not means_none(batch) and (batches := find_batches(data, batch, kept)):
        if table.label is not None:
            refuse_confounded(data, batches)
        data = data.with_design(batches=batches)
    if table.label is not None and not means_none(group):
        data = data.with_design(groups=find_groups(data, group, kept))

    design = data.design
    for column in design.columns:
        if column not in table.samples.annotations and len(table.features) > 1:
            table = table.with_column_aside(table.features.positions[column])
    table = without_label_copies(table, kept)
    if len(table.features) == len(data.features):
        return table, data
    data = Dataset.of(table)
    reads = find_reads(data, no_counts) if seeks_counts else None
    return table, replace(data, design=replace(design, reads=reads))


def announcements(data: Dataset, *, group: str | None, batch: str | None) -> list[str]:
    """What was found without being asked for, and how to turn it off."""
    groups, batches, lines = data.design.groups, data.design.batches, []
    has_classes = isinstance(data.outcome, Classes) and data.outcome.count > 1
    stops_groups = f"{option('group', NO_COLUMN)} stops that"
    if groups and groups.columns and group in (None, AUTOMATIC):
        lines.append(f"Samples with the same {some(groups.columns)} stay together; {stops_groups}.")
    if groups and groups.near_identical:
        lines.append(
            f"{groups.near_identical:,} samples are near-identical to another, and stay together "
            f"with it; {stops_groups}."
        )
    if batches and batch in (None, AUTOMATIC):
        stops = f"{option('batch', NO_COLUMN)} stops that"
        compared = "Classes" if has_classes else "Samples"
        lines.append(f"{compared} are compared within each {batches.column!r}; {stops}.")
    if (
        batches
        and has_classes
        and (alone := int((~is_mixed(data.outcome.labels, batches.codes)).sum()))
    ):
        lines.append(
            f"{alone:,} samples share their {batches.column!r} with no other class, so they count "
            "in no comparison of the classes."
        )
    return lines
