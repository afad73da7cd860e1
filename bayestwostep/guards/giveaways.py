"""Columns that give the class away without measuring anything: counters, and follow-up times."""

from collections.abc import Collection

import numpy as np

from bayestwostep.arrays import Bools, Floats
from bayestwostep.data import vocabulary
from bayestwostep.data.table import Table
from bayestwostep.errors import option, some
from bayestwostep.guards.columns import whole_numbered

_FEWEST_IN_ORDER, _FEWEST_SHUFFLED = 12, 20  # samples: fewer may count up by chance
_ENDS_SEARCHED = 500  # features at each end, for a time that has fractions


def without_giveaways(table: Table, kept: Collection[str] = ()) -> Table:
    if table.label is None:
        return table
    features, whole = table.features, whole_numbered(table, kept)
    whole = whole[~features.nominal[whole]]
    counters = [
        feature
        for span, block in table.matrix.subset(whole).blocks()
        for feature in whole[span][_are_counters(block)].tolist()
    ]
    if len(counters) > len(features) / 2:  # then the table is ranks
        counters = []
    everywhere = range(len(features))
    searched = {*whole.tolist(), *everywhere[:_ENDS_SEARCHED], *everywhere[-_ENDS_SEARCHED:]}
    is_event = table.event is not None or vocabulary.names_event(table.label, set(table.labels))
    times = sorted(
        feature
        for feature in searched
        if vocabulary.names_follow_up(features.names[feature], is_event)
        and features.names[feature] not in kept
        and not features.nominal[feature]
    )
    if not 0 < len({*counters, *times}) < len(features):
        return table
    reasons = {"only numbers the samples": counters, "is the time of follow-up": times}
    return table.without_features([*counters, *times]).warning(
        *(
            f"Left out, as it {reason}: {some(features.names[feature] for feature in found)}. "
            f"{option('numeric')} keeps it."
            for reason, found in reasons.items()
            if found
        )
    )


def _are_counters(values: Floats) -> Bools:
    """A run of whole numbers in any order, or one in order from which rows were removed."""
    samples = values.shape[1]
    found = np.zeros(len(values), bool)
    with np.errstate(invalid="ignore"):
        widths = np.ptp(values, axis=1) + 1
    (rows,) = np.nonzero((widths >= samples) & (widths < 2 * samples))
    if samples >= _FEWEST_IN_ORDER:
        steps = np.diff(values[rows], axis=1)
        found[rows] = (steps >= 1).all(axis=1) | (steps <= -1).all(axis=1)
    if samples >= _FEWEST_SHUFFLED:
        runs = rows[widths[rows] == samples]
        found[runs] = (np.diff(np.sort(values[runs], axis=1), axis=1) == 1).all(axis=1)
    return found
