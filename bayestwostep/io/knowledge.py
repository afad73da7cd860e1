"""Lists of arcs, and of tiers."""

from bayestwostep.data.spelling import is_number
from bayestwostep.errors import DataError
from bayestwostep.io.reading import read_sheet
from bayestwostep.networks.constraints import NamedArcs
from bayestwostep.options.rules import TableSource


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
