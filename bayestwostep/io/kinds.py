"""Which features are numbers and which are categories."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import field

import numpy as np

from bayestwostep.arrays import MISSING, Bools, Codes, Floats, Index, as_floats, as_slice
from bayestwostep.data.contents import FEW_WORDS, Contents, may_mean_no_value, stray_word
from bayestwostep.data.limits import limit_value
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.spelling import (
    folded,
    is_diploid_genotype,
    level_key,
    one_spelling,
    spelt,
)
from bayestwostep.errors import DataError, option, some
from bayestwostep.io.cells import Cells, WordCodes
from bayestwostep.options.steps import MOST_LEVELS
from bayestwostep.records import mutable_record, record

_DISTINCT_SHARE_OF_FREE_TEXT = 0.8
_LEAST_SINGLE_SPREAD = 1e-4  # of a feature's size: a thousand steps of single precision
_MOST_SINGLE_DECADES = 25  # it ends at 38, and a feature's values lie below its greatest
_BLOCK_BYTES = 1 << 26


@mutable_record
class Kinds:
    levels: dict[int, tuple[str, ...]] = field(default_factory=dict)
    free_text: dict[int, str] = field(default_factory=dict)  # too varied, with the reason


@record
class _Column(Contents):
    """The cells of one feature, each a word, a number or neither."""

    name: str
    word_codes: WordCodes  # (samples,)
    words: dict[int, str]  # by code, of those that occur
    numbers: Floats | None  # (samples,)

    def reason_left_out(self, samples: int) -> str:
        if len(self.words) > _DISTINCT_SHARE_OF_FREE_TEXT * samples:
            return "text that differs in most samples, like an ID"
        return f"more than {MOST_LEVELS} categories, which is the limit"

    def is_free_text(self, samples: int) -> bool:
        most = max(_DISTINCT_SHARE_OF_FREE_TEXT * samples, FEW_WORDS)
        return len(self.words) > min(most, MOST_LEVELS) and not self.has_formatted_numbers


def censored_features(
    cells: Cells, matrix: Matrix, words: Matrix, names: Sequence[str], declared: Collection[int]
) -> list[int]:
    """The features of numbers whose only words are like <LOD. `cells` remembers the words."""
    vocabulary, options, roles = cells.words, cells.options, cells.roles
    if not any(map(limit_value, vocabulary)):
        return []
    has_words, has_numbers = _contents(matrix, words)
    categorical = {*positions(names, options.categorical), *declared}
    # A new file may have too few samples to show what training showed.
    numeric = set(positions(names, (*options.numeric, *roles.wanted, *roles.optional)))
    evident, if_table_is_numeric, samples = {}, {}, as_slice(words.columns)
    for feature in sorted(set(np.flatnonzero(has_words).tolist()) - categorical):
        numbers = matrix.row(feature) if has_numbers[feature] else None
        column = _column_of(
            names[feature], _word_codes(words, feature, samples), vocabulary, numbers
        )
        if not column.has_only_limits:
            continue
        if feature in numeric or column.is_censored(table_is_numeric=False):
            evident[feature] = column.word_counts
        elif column.is_censored(table_is_numeric=True):
            if_table_is_numeric[feature] = column.word_counts
    has_words[list(evident)], has_numbers[list(evident)] = False, True
    found = evident | (if_table_is_numeric if _is_numeric(has_words, has_numbers) else {})
    cells.read_as_limits.update(*found.values())
    return sorted(found)


def write_limits(cells: Cells, matrix: Matrix, words: Matrix, features: Sequence[int]) -> None:
    """Put infinities in place of these features' words. `matrix` must hold floats."""
    by_code = np.array(list(map(limit_value, cells.words)), float)
    for feature in features:
        _write_numbers(matrix, words, feature, by_code)


def write_bins(cells: Cells, matrix: Matrix, words: Matrix, names: Sequence[str]) -> None:
    """Put a value of the bin in place of each label of a model's bins, in a matrix of floats."""
    codes = {word: code for code, word in enumerate(cells.words)}
    for feature in positions(names, cells.roles.bins):
        if met := {codes[w]: v for w, v in cells.roles.bins[names[feature]].items() if w in codes}:
            by_code = np.full(len(codes), np.nan)
            by_code[list(met)] = list(met.values())
            _write_numbers(matrix, words, feature, by_code)


def _write_numbers(matrix: Matrix, words: Matrix, feature: int, by_code: Floats) -> None:
    """A word whose number is NaN stays a word."""
    codes = _word_codes(words, feature, words.columns)
    at = np.flatnonzero(~np.isnan(by_code[codes]))
    matrix.stored[matrix.rows[feature], matrix.columns[at]] = by_code[codes[at]]
    words.stored[words.rows[feature], words.columns[at]] = 0


def _is_numeric(has_words: Bools, has_numbers: Bools) -> bool:
    return bool((has_numbers & ~has_words).sum() > (has_words & ~has_numbers).sum())


def _word_codes(words: Matrix, feature: int, samples: Index) -> WordCodes:
    stored = words.stored[words.rows[feature], samples]
    codes: WordCodes = np.ascontiguousarray(stored, stored.dtype)
    return codes


def code_categories(
    cells: Cells,
    matrix: Matrix,
    words: Matrix | None,
    names: Sequence[str],
    declared: dict[int, tuple[str, ...]],
    place: Callable[[int, int], str],
) -> Kinds:
    """Find the categorical features, and overwrite their cells with the numbers of their levels.

    `words` holds the word codes of the cells of `matrix`, and `place` describes one of them.
    """
    has_words, has_numbers = _contents(matrix, words)
    categorical = {*positions(names, cells.options.categorical), *declared}
    numeric = set(positions(names, cells.options.numeric))
    table_is_numeric = _is_numeric(has_words, has_numbers)
    kinds, vocabulary, samples = Kinds(), cells.words, as_slice(matrix.columns)
    # A sample is here once for each row of its sheet.
    distinct = int(np.count_nonzero(np.bincount(matrix.columns)))
    faulty: dict[int, _Column] = {}
    # The features of a wide table mostly have the same few words, which are judged once.
    is_wide, named = matrix.shape[0] > matrix.shape[1], categorical | numeric
    judged: dict[frozenset[int], tuple[tuple[str, ...], Codes]] = {}

    def store(feature: int, levels: tuple[str, ...], codes: Codes) -> None:
        kinds.levels[feature], is_byte = levels, matrix.stored.dtype == np.uint8
        matrix.stored[matrix.rows[feature], samples] = codes if is_byte else as_floats(codes)

    for feature in sorted({*np.flatnonzero(has_words).tolist(), *categorical}):
        word_codes: WordCodes = np.zeros(matrix.shape[1], np.uint8)
        if words is not None:
            word_codes = _word_codes(words, feature, samples)
        is_plain = is_wide and not has_numbers[feature] and feature not in named
        if (own := frozenset(word_codes.tolist() if is_plain else ())) in judged:
            store(feature, judged[own][0], judged[own][1].take(word_codes))
            continue
        numbers = matrix.row(feature) if has_numbers[feature] else None
        column = _column_of(names[feature], word_codes, vocabulary, numbers)
        if feature not in categorical:
            if feature not in numeric and column.is_free_text(distinct):
                kinds.free_text[feature] = column.reason_left_out(distinct)
                continue
            if feature in numeric or column.should_be_numbers(table_is_numeric):
                faulty[feature] = column
                continue
        levels, codes = _as_levels(column, declared.get(feature))
        store(feature, levels, codes)
        if is_plain and word_codes.itemsize == 1 and not _merged_spellings(column.word_counts):
            judged[own] = levels, np.full(max(own) + 1, MISSING, np.uint8)
            judged[own][1][word_codes] = codes
    if faulty:
        raise _not_numbers(cells, faulty, place)
    return kinds


def _not_numbers(
    cells: Cells, faulty: dict[int, _Column], place: Callable[[int, int], str]
) -> DataError:
    """It names the first cell, and its advice covers every feature."""
    columns = list(faulty.values())
    words = list(dict.fromkeys(word for column in columns for word in column.word_counts))
    words = [word for word in words if limit_value(word) is None] or words  # <LOD is then read
    shown = next((word for word in words if not may_mean_no_value(word)), words[0])
    feature = next(feature for feature, column in faulty.items() if shown in column.word_counts)
    sample = int(np.argmax(faulty[feature].word_codes == cells.words.index(shown)))
    at_sample = {column.words.get(int(column.word_codes[sample])) for column in columns}
    names = [column.name for column in columns]
    all_differ = None not in at_sample and len(at_sample) == len(columns) > 2
    if shown in names or (all_differ and shown[0].isalpha()):
        return DataError(
            f"{place(feature, sample)}: {some([shown])} is not a number, and looks like a heading "
            "or a unit. Delete the headings or units that stand among the values."
        )
    # A model has settled the kind of its features, and no option changes that.
    can_be_categories = set(names).isdisjoint(cells.roles.wanted) and all(
        len(column.words) + len(column.distinct_numbers) <= MOST_LEVELS for column in columns
    )
    return stray_word(
        place(feature, sample), shown, *names if can_be_categories else (), words=words
    )


def positions(names: Sequence[str], wanted: Collection[str]) -> list[int]:
    chosen = set(wanted)
    return [i for i, name in enumerate(names) if name in chosen] if chosen else []


def _contents(matrix: Matrix, words: Matrix | None) -> tuple[Bools, Bools]:
    """Whether each feature has any word, and whether it may have any number."""
    has_words, has_numbers = np.zeros(matrix.shape[0], bool), np.ones(matrix.shape[0], bool)
    if words is not None:
        for span in matrix.spans(_BLOCK_BYTES):
            has_words[span] = words.take_stored(span).any(axis=1)
            stored = matrix.take_stored(span)
            missing = stored == MISSING if stored.dtype == np.uint8 else np.isnan(stored)
            has_numbers[span] = ~missing.all(axis=1)
    return has_words, has_numbers


def _column_of(
    name: str, word_codes: WordCodes, vocabulary: list[str], numbers: Floats | None
) -> _Column:
    if word_codes.dtype == np.uint8:
        tally = dict(enumerate(np.bincount(word_codes).tolist()))
    else:  # the vocabulary may be far larger than one feature
        codes, counts = np.unique(word_codes, return_counts=True)
        tally = dict(zip(codes.tolist(), counts.tolist()))
    words = {code: vocabulary[code] for code, count in tally.items() if code and count}
    word_counts = Counter({word: tally[code] for code, word in words.items()})
    distinct = np.empty(0) if numbers is None else np.unique(numbers[~np.isnan(numbers)])
    return _Column(word_counts, distinct, name, word_codes, words, numbers)


def _as_levels(column: _Column, declared: tuple[str, ...] | None) -> tuple[tuple[str, ...], Codes]:
    """The levels, with numbers before words unless they are declared; and each cell's level."""
    spelling = {} if declared else _merged_spellings(column.word_counts)
    words = {code: spelling.get(word, word) for code, word in column.words.items()}
    numbers = [spelt(number) for number in column.distinct_numbers.tolist()]
    levels = declared or (*numbers, *sorted(set(words.values())))
    if len(levels) > MOST_LEVELS:
        raise DataError(
            f"{column.name!r} has {len(levels):,} categories; the limit is {MOST_LEVELS}. "
            f"Leave it out with {option('ignore')}, or merge some."
        )
    level_of = {level_key(level): i for i, level in enumerate(levels)}
    by_word_code = np.full(max(words, default=0) + 1, MISSING, np.uint8)
    as_spelt = {level: i for i, level in enumerate(levels)}  # declared, 1.1 and 1.10 are two
    by_word_code[list(words)] = [as_spelt[word] for word in words.values()]
    codes = by_word_code.take(column.word_codes)
    if column.numbers is not None:
        by_number = np.array([level_of[number] for number in numbers], np.uint8)
        present = ~np.isnan(column.numbers)
        codes[present] = by_number[
            np.searchsorted(column.distinct_numbers, column.numbers[present])
        ]
    return levels, codes


def _merged_spellings(counts: Counter[str]) -> dict[str, str]:
    """The commonest spelling of each word, unless its case may name an allele."""
    if len(set(map(folded, counts))) == len(counts):
        return {}
    merged = one_spelling(counts)
    return {word: merged[word] for word in counts if not _may_be_alleles(word)}


def _may_be_alleles(word: str) -> bool:
    return is_diploid_genotype(word) or (len(word) == 1 and word.isascii())


def needs_doubles(matrix: Matrix) -> bool:
    """Whether some feature is beyond single precision's range, or varies in its last digits."""
    if matrix.stored.dtype != np.float64:
        return False
    for high, low in _ranges(matrix):
        varies = np.isfinite(high) & np.isfinite(low) & (low < high)
        high, low = high[varies], low[varies]
        sizes = np.maximum(np.abs(high), np.abs(low))
        is_narrow = high / sizes - low / sizes < _LEAST_SINGLE_SPREAD
        if (is_narrow | (np.abs(np.log10(sizes)) > _MOST_SINGLE_DECADES)).any():
            return True
    return False


def _ranges(matrix: Matrix) -> Iterator[tuple[Floats, Floats]]:
    """The greatest and least values of some features at a time, read in the order of storage."""
    if matrix.stored.strides[0] >= matrix.stored.strides[1]:
        for _, block in matrix.blocks():
            yield np.fmax.reduce(block, axis=1), np.fmin.reduce(block, axis=1)
        return
    high, low = np.full((2, matrix.shape[0]), np.nan)
    for _, block in matrix.transposed().blocks():
        high, low = np.fmax(high, np.fmax.reduce(block)), np.fmin(low, np.fmin.reduce(block))
    yield high, low


def holds_genotypes(matrix: Matrix) -> bool:
    """Whether every value is 0, 1, 2 or missing."""
    if matrix.stored.dtype == np.uint8:
        # Adding one wraps MISSING round to 0.
        return all((matrix.take_stored(span) + 1).max() <= 3 for span in matrix.spans(1 << 22))
    return all(np.isin(block[~np.isnan(block)], (0, 1, 2)).all() for _, block in matrix.blocks())
