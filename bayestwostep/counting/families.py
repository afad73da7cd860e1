"""Counts of the joint states of a few variables, over weighted rows.

Throughout, `codes` is (variables, rows) bytes, `levels` holds each variable's number of states, and
`weights` says how many times each row counts.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from bayestwostep.arrays import Bitsets, Codes, Floats, Ints

_BLOCK_WORDS = 1 << 16  # intermediate bitsets of this size stay in the processor's cache
_WORDS_PER_KEY = 3  # one key through `bincount` takes about as long as this many bitset words
_MOST_KEYS_PER_ROW = 4  # up to here, marking the keys that occur is quicker than sorting them
_LARGEST_KEY = 1 << 62  # leaves room in a signed 64-bit number
_EXACT_IN_FLOAT32 = 1 << 24
_CELLS_ALL_OCCUPIED = 32  # beyond this, about half of a family's further cells are empty


def renumber(keys: Ints, size: int) -> tuple[Ints, int]:
    """Replace keys in [0, size) by their rank among those that occur; also return how many do."""
    if size <= _MOST_KEYS_PER_ROW * len(keys):
        occurs = np.zeros(size, np.int64)
        occurs[keys] = 1
        ranks = occurs.cumsum()
        return ranks[keys] - 1, int(ranks[-1])
    distinct, ranks = np.unique(keys, return_inverse=True)
    return ranks, len(distinct)


def table_keys(
    codes: Codes, levels: Sequence[int], variables: Iterable[int], rows: Ints | None = None
) -> Ints:
    """The flat index of each row (or of `rows`) in a table with one axis per variable: (rows,)."""
    keys = np.zeros(codes.shape[1] if rows is None else len(rows), np.int64)
    for variable in variables:
        keys *= levels[variable]
        keys += codes[variable] if rows is None else codes[variable].take(rows)
    return keys


def configuration_keys(
    codes: Codes, levels: Sequence[int], variables: Iterable[int]
) -> tuple[Ints, int]:
    """Number the joint states in lexical order, with no more numbers than rows.

    Returns keys (rows,) and a bound on them. Unlike `table_keys`, this never overflows.
    """
    rows = codes.shape[1]
    keys, size = np.zeros(rows, np.int64), 1
    for variable in variables:
        if size * levels[variable] >= _LARGEST_KEY:
            keys, size = renumber(keys, size)
            if size == rows:
                break
        keys *= levels[variable]
        keys += codes[variable]
        size *= levels[variable]
    return renumber(keys, size) if size > rows else (keys, size)


def joint_counts(
    codes: Codes, levels: Sequence[int], variables: Sequence[int], weights: Ints | None = None
) -> Ints:
    """The contingency table of `variables`, one axis each. Their codes must be complete."""
    shape = [levels[variable] for variable in variables]
    counts = np.bincount(table_keys(codes, levels, variables), weights, math.prod(shape))
    return counts.astype(np.int64).reshape(shape)


def distinct_rows(codes: Codes, levels: Sequence[int]) -> tuple[Codes, Ints]:
    """The distinct rows in lexical order and how often each occurs, whatever order they came in."""
    shifted = codes + np.uint8(1)  # wraps MISSING round to 0
    keys, size = configuration_keys(shifted, [count + 1 for count in levels], range(len(levels)))
    weights = np.bincount(keys, minlength=size)
    example = np.zeros(size, np.int64)
    example[keys] = np.arange(len(keys))
    return codes.take(example[weights > 0], axis=1), weights[weights > 0]


@dataclass(frozen=True, eq=False)
class Extensions:
    """Variables to cross with a family one at a time, and the columns that their counts take.

    The columns are each variable's states from 1 up, variable after variable; then each
    variable's state 0; then one column for the family alone.
    """

    variables: Ints
    starts: Ints  # the column of each variable's state 1
    bitsets: Bitsets  # (states from 1 up, words)

    @property
    def columns(self) -> int:
        return len(self.bitsets) + len(self.variables) + 1

    def sum_states(self, values: Floats) -> Floats:
        """Add up each variable's columns: (any, columns) -> (any, variables + 1)."""
        width = len(self.bitsets)
        sums = values[:, width:].copy()
        sums[:, :-1] += np.add.reduceat(values[:, :width], self.starts, axis=1)
        return sums


class FamilyCounter:
    """Crosses a family with many other variables in one call. The codes must be complete.

    Each state is a bitset over the rows. A row appears once for each binary digit of its weight,
    beside rows with the same digit, so that one weight serves a whole word.
    """

    def __init__(self, codes: Codes, levels: Sequence[int], weights: Ints) -> None:
        self.codes, self.levels, self.weights = codes, levels, weights
        digits = range(int(weights.max()).bit_length())
        planes = [np.flatnonzero(weights >> digit & 1) for digit in digits]
        words = [math.ceil(len(plane) / 64) for plane in planes]
        self._real = np.float32 if weights.sum() < _EXACT_IN_FLOAT32 else np.float64  # for speed
        self._word_weights = np.repeat(2.0 ** np.array(digits), words).astype(self._real)
        self.words = sum(words)

        sizes = np.maximum(levels, 2)  # a constant variable gets an empty state 1
        self._first = np.concatenate([[0], sizes.cumsum()])
        packed = np.zeros((self._first[-1], 8 * self.words), np.uint8)
        for plane, end, length in zip(planes, np.cumsum(words), words, strict=True):
            plane_codes = codes.take(plane, axis=1)
            for state in range(max(levels)):
                having = np.flatnonzero(sizes > state)
                bits = np.packbits(plane_codes[having] == state, axis=1)
                start = 8 * (end - length)
                packed[self._first[having] + state, start : start + bits.shape[1]] = bits
        self._bitsets = packed.view(np.uint64)
        self._states = np.split(self._bitsets, self._first[1:-1])
        self._widths = sizes - 1
        self.everything = self.extensions(np.arange(len(levels)))

    def extensions(self, variables: Ints) -> Extensions:
        """Prepare to cross families with `variables`, of which there must be at least one."""
        widths = self._widths[variables]
        ends = widths.cumsum()
        starts = ends - widths
        states = np.arange(ends[-1]) + (self._first[variables] + 1 - starts).repeat(widths)
        return Extensions(variables, starts, self._bitsets[states])

    def work(self, cells: int, extensions: Extensions) -> int:
        """About how many word operations a count of `cells` family cells takes."""
        by_keys = _WORDS_PER_KEY * len(self.weights) * (len(extensions.variables) + 2)
        return min(cells * extensions.bitsets.size, by_keys)

    def count(self, family: Sequence[int], extensions: Extensions) -> Floats:
        """N(family = s, x = k) for each state k of each extension x: (cells s, columns)."""
        cells = math.prod(self.levels[variable] for variable in family)
        width = len(extensions.bitsets)
        counts = np.zeros((cells, extensions.columns), self._real)
        likely_occupied = min(cells, (cells + _CELLS_ALL_OCCUPIED) // 2)  # bitsets skip the rest
        if self.work(likely_occupied, extensions) < likely_occupied * extensions.bitsets.size:
            self._count_by_keys(family, extensions, counts)
        else:
            self._count_by_bitsets(family, extensions, counts)
        others = np.add.reduceat(counts[:, :width], extensions.starts, axis=1)
        np.subtract(counts[:, -1:], others, out=counts[:, width:-1])
        return counts

    def _weigh(self, bitsets: Bitsets) -> Floats:
        ones = np.bitwise_count(bitsets).astype(self._real).reshape(-1, self.words)
        totals: Floats = ones.dot(self._word_weights)
        return totals.reshape(bitsets.shape[:-1])

    def _count_by_bitsets(
        self, family: Sequence[int], extensions: Extensions, counts: Floats
    ) -> None:
        cells = self._states[family[0]][: self.levels[family[0]]]
        for variable in family[1:]:
            states = self._states[variable][: self.levels[variable]]
            cells = (cells[:, None] & states).reshape(-1, self.words)
        counts[:, -1] = totals = self._weigh(cells)
        occupied = totals.nonzero()[0]
        width = len(extensions.bitsets)
        columns_at_once = max(1, _BLOCK_WORDS // self.words)
        for left in range(0, width, columns_at_once):
            states = extensions.bitsets[left : left + columns_at_once]
            cells_at_once = max(1, _BLOCK_WORDS // states.size)
            for top in range(0, len(occupied), cells_at_once):
                block = occupied[top : top + cells_at_once]
                counts[block, left : left + len(states)] = self._weigh(cells[block, None] & states)

    def _count_by_keys(self, family: Sequence[int], extensions: Extensions, counts: Floats) -> None:
        cells = len(counts)
        keys = table_keys(self.codes, self.levels, family)
        weights = self.weights.astype(np.float64)
        counts[:, -1] = np.bincount(keys, weights, cells)
        scaled: dict[int, Ints] = {}
        for variable, start in zip(extensions.variables, extensions.starts, strict=True):
            states = self.levels[variable]
            if states not in scaled:
                scaled[states] = keys * states
            table = np.bincount(scaled[states] + self.codes[variable], weights, cells * states)
            counts[:, start : start + states - 1] = table.reshape(cells, states)[:, 1:]
