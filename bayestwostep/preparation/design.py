"""Find a dataset's design, and say what was found."""

from collections.abc import Collection

from bayestwostep.counting.strata import is_mixed
from bayestwostep.data.dataset import Dataset
from bayestwostep.errors import option, some
from bayestwostep.options.steps import AUTOMATIC, NO_COLUMN, means_none
from bayestwostep.preparation.batches import find_batches, refuse_confounded
from bayestwostep.preparation.columns import without_label_copies
from bayestwostep.preparation.groups import find_groups


def designed(
    data: Dataset,
    *,
    group: str | None = None,
    batch: str | None = None,
    kept: Collection[str] = (),
) -> Dataset:
    """In the order of its IDs, and without the features that turn out to describe its samples.

    `group` and `batch` each name a column, or none; by default one is sought. The features in
    `kept` stay features.
    """
    group, batch = (None if column == AUTOMATIC else column for column in (group, batch))
    data = data.in_id_order()
    if not means_none(batch) and (batches := find_batches(data, batch, kept)):
        if data.label is not None:
            refuse_confounded(data, batches)
        data = data.with_design(batches=batches)
    if data.label is not None and not means_none(group):
        data = data.with_design(groups=find_groups(data, group, kept))
    for column in data.design.columns:
        if column not in data.samples.column_names and len(data.features) > 1:
            data = data.with_column_aside(data.features.positions[column])
    return without_label_copies(data, kept)


def design_notes(data: Dataset, *, group: str | None, batch: str | None) -> list[str]:
    """What was found without being asked for, and how to turn it off."""
    groups, batches, lines = data.design.groups, data.design.batches, []
    has_classes = len(data.outcome.class_names) > 1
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
        and (alone := int((~is_mixed(data.outcome.strata, batches.codes)).sum()))
    ):
        lines.append(
            f"{alone:,} samples share their {batches.column!r} with no other class, so they count "
            "in no comparison of the classes."
        )
    return lines
