"""How the columns of a table become discrete variables."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from bayestwostep.arrays import MISSING, Codes, Floats, Numbers
from bayestwostep.counting.cuts import quantile_cuts
from bayestwostep.data.matrix import as_floats
from bayestwostep.data.spelling import spelt
from bayestwostep.data.table import Table
from bayestwostep.errors import DataError, option, some
from bayestwostep.networks.variables import Observations, Variable, bins_of
from bayestwostep.options.steps import MOST_LEVELS

MOST_VARIABLES = 10_000  # time grows with their square
_MOST_CODES, _ROWS_PER_CODE = 32, 10  # whole numbers within these bounds are categories
_FEWEST_ROWS_FOR_ID = 20  # a shorter run of whole numbers may be a measurement
_ROWS_FOR_ONE_MORE_BIN = (100, 5_000, 50_000)
_BLOCK_CELLS = 1 << 22


def supported_bins(rows: int) -> int:
    """From 2 to 5. Finer bins make arcs too dear; coarser ones let indirect links look direct."""
    return 2 + bisect_right(_ROWS_FOR_ONE_MORE_BIN, rows)


def observe_table(
    table: Table, *, bins: int | None = None, numeric: Collection[str] = ()
) -> Observations:
    """Make each column, and the label, a discrete variable. `numeric` ones are always binned."""
    features, rows = table.features, len(table.samples)
    if len(features) > MOST_VARIABLES:
        raise DataError(
            f"{table.name} has {len(features):,} variables; a network takes at most "
            f"{MOST_VARIABLES:,}. Choose some first, with rank and {option('top', 200)}."
        )
    if rows < 2:
        raise DataError(f"{table.name} has one row; a network needs at least two.")
    bins = bins or supported_bins(rows)
    most_codes = max(bins, min(_MOST_CODES, rows / _ROWS_PER_CODE))
    found, empty, row_numbers = [], [], []
    for position, (name, values) in enumerate(_columns(table)):
        distinct = _distinct(values)
        is_whole = (
            name not in numeric and (np.isfinite(distinct) & (distinct == distinct.round())).all()
        )
        if not len(distinct):
            empty.append(name)
        elif name in table.cuts:
            found.append(_binned(name, values, bins, table.cuts[name]))
        elif position in features.levels:
            states = [features.levels[position][int(code)] for code in distinct]
            found.append(_categories(name, values, distinct, states))
        elif is_whole and (features.genotypes or len(distinct) <= most_codes):
            found.append(_categories(name, values, distinct, list(map(spelt, distinct.tolist()))))
        elif is_whole and _FEWEST_ROWS_FOR_ID <= rows == len(distinct) == np.ptp(distinct) + 1:
            row_numbers.append(name)
        else:
            found.append(_binned(name, values, bins))
    if table.label is not None and table.label not in features.positions:
        found.append(_label(table.label, table.labels))
    if not found:
        raise DataError(f"{table.name} has no column to learn from: all are empty or IDs.")

    found.sort(key=lambda pair: pair[0].name)
    variables = tuple(replace(v, alleles=features.alleles_of(v.name)) for v, _ in found)
    codes = np.array([codes for _, codes in found])
    losses = {"Left out, as empty": empty, "Left out, as row numbers": row_numbers}
    return Observations(variables, codes, _notes(variables), _listed(losses))


def _listed(remarks: dict[str, list[str]]) -> tuple[str, ...]:
    return tuple(f"{remark}: {some(names)}." for remark, names in remarks.items() if names)


def _notes(variables: Sequence[Variable]) -> tuple[str, ...]:
    binned = [variable for variable in variables if variable.cuts]
    most = max((len(variable.states) for variable in binned), default=0)
    remarks = {
        f"Cut into at most {most} equally full bins (see {option('bins')})": [
            v.name for v in binned
        ],
        "Constant, so isolated": [v.name for v in variables if len(v.states) == 1],
    }
    return _listed(remarks)


def _columns(table: Table) -> Iterator[tuple[str, Numbers]]:
    """Each column as it is stored: floats, or bytes with MISSING, which are quicker to count."""
    for span in table.matrix.spans(_BLOCK_CELLS):
        block = np.ascontiguousarray(table.matrix.take_stored(span))
        yield from zip(table.features.names[span], block, strict=True)


def _distinct(values: Numbers) -> Floats:
    if values.dtype == np.uint8:
        bound = int((values + 1).max(initial=0))  # adding one wraps MISSING round to 0
        content = values.tobytes()  # which is searched many times faster than it is counted
        return np.array([value for value in range(bound) if value in content], float)
    return np.unique(as_floats(values[~np.isnan(values)]))


def _categories(
    name: str, values: Numbers, distinct: Floats, states: Sequence[str]
) -> tuple[Variable, Codes]:
    then_missing = np.array([*range(len(distinct)), MISSING], np.uint8)  # both kinds sort last
    if values.dtype == np.uint8:
        by_byte = then_missing[np.searchsorted(distinct, np.arange(MISSING + 1))]
        codes = by_byte.take(values.view(np.uint8))
    else:
        codes = then_missing[np.searchsorted(distinct, values)]
    return Variable(name, tuple(states)), codes


def _label(name: str, cells: list[str]) -> tuple[Variable, Codes]:
    states = sorted(set(cells) - {""})
    if not 0 < len(states) <= MOST_LEVELS:
        raise DataError(
            f"the label {name!r} has {len(states):,} values, and a node takes 1 to {MOST_LEVELS}. "
            f"Name another with {option('label')}."
        )
    numbers = {state: code for code, state in enumerate(states)} | {"": MISSING}
    return Variable(name, tuple(states)), np.array([numbers[cell] for cell in cells], np.uint8)


def _binned(
    name: str, values: Numbers, bins: int, earlier_cuts: Sequence[float] | None = None
) -> tuple[Variable, Codes]:
    """With `earlier_cuts`, the values are bin numbers, and neighbouring bins get merged."""
    floats = as_floats(values).astype(float)
    lowest = floats.min(where=np.isfinite(floats), initial=0)
    floats[floats == -np.inf] = lowest - 1  # logarithms of zero may need a bin, and so a finite cut
    (padded,) = quantile_cuts(floats[None], bins)
    cuts = padded[np.isfinite(padded)].tolist()
    raw = cuts if earlier_cuts is None else [earlier_cuts[int(cut)] for cut in cuts]
    return Variable(name, _bin_labels(raw), tuple(raw)), bins_of(values, cuts)


def _bin_labels(cuts: Sequence[float]) -> tuple[str, ...]:
    """With seven digits, or as many more as tell the cuts apart."""
    if not cuts:
        return ("any",)
    spellings = ([f"{cut:.{digits}g}" for cut in cuts] for digits in range(7, 18))
    edges = next(edges for edges in spellings if len(set(edges)) == len(cuts))
    return (f"<={edges[0]}", *(f"({low},{high}]" for low, high in pairwise(edges)), f">{edges[-1]}")
