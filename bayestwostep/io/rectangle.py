"""Where the rectangle of measurements lies among rows of text, and what the rows around it are."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import field
from itertools import pairwise

from bayestwostep.data import names
from bayestwostep.data.spelling import are_numbers, is_number, is_value
from bayestwostep.io.cells import MISSING_WORDS
from bayestwostep.records import mutable_record

Row = list[str]

MOST_BORDER_ROWS = 40  # Metabolon describes its samples in up to 30
COLUMNS_SEEN = 200  # annotations take up to about 60
_ROWS_SEEN = 16  # of numbers: enough to meet one in most columns of a sparse table
_MOST_TITLE_CELLS = 12  # a title may have commas in it, but not as many as a table
_FEW_DISTINCT = 1 / 3  # of the headings; a second measure of each sample leaves half distinct
_FEWEST_MEASURES, _FEWEST_ROWS = 2, 3  # of a rectangle
_FEWEST_TO_COMPARE = 5  # rows, or numbers in a row: fewer may be alike, or in order, by chance
_MOST_BEYOND = 10  # times the largest of the next rows, that a row of data may all be
_EMPTY = {word.casefold() for word in MISSING_WORDS}


@mutable_record
class Border:
    """The rows above the measurements, as one header and what else they say."""

    header: Row
    at: int = 0  # the header's row
    height: int = 1  # 0 if the first row is data
    above: dict[str, Row] = field(default_factory=dict)  # what describes the columns, by title
    outside: list[int] = field(default_factory=list)  # columns beside the measurements


def filled(cells: Row) -> int:
    return len(cells) if all(cells) else len(cells) - cells.count("")


def _indent(cells: Row) -> int:
    return next((place for place, cell in enumerate(cells) if cell), 0)


def _extent(cells: Row) -> int:
    return next((place for place in range(len(cells), 0, -1) if cells[place - 1]), 0)


def contents(cells: Row, columns: Collection[int]) -> tuple[list[int], list[int]]:
    """Which of these columns hold a value, and which a word."""
    present = [column for column in columns if column < len(cells)]
    if are_numbers([cells[column] for column in present]):
        return present, []
    values: list[int] = []
    words: list[int] = []
    for column in present:
        if (cell := cells[column].strip()).casefold() not in _EMPTY:
            (values if is_value(cell.replace(",", ".")) else words).append(column)
    return values, words


def measured_columns(rows: Sequence[Row]) -> list[int]:
    """Those with values, and no more words, in rows far enough down to be past any headings."""
    values: Counter[int] = Counter()
    words: Counter[int] = Counter()
    for cells in rows[min(len(rows) // 2, MOST_BORDER_ROWS) :][:_ROWS_SEEN]:
        for counts, columns in zip((values, words), contents(cells, range(COLUMNS_SEEN))):
            counts.update(columns)
    found = sorted(column for column, count in values.items() if count >= words[column])
    return found if len(found) >= _FEWEST_MEASURES else []


def heads(cells: Row, columns: Collection[int]) -> bool:
    """Whether a row has distinct names for most of these columns."""
    half, present = len(columns) / 2, [column for column in columns if column < len(cells)]
    if are_numbers([cells[column] for column in present[int(half) :]]):
        return False
    return len({cells[column] for column in contents(cells, columns)[1]}) > half


def is_title(cells: Row, table: Row) -> bool:
    """Whether a line is too short for a row of the table that has the full row `table`."""
    most = filled(table)
    if most == 2:  # where a lone word could be R's shorter header
        return filled(cells) == 1 and bool(cells[0]) and (len(cells) > 1 or " " in cells[0])
    indent = _indent(cells)
    if indent > _indent(table) and filled(cells) > max(2, (_extent(cells) - indent) / 2):  # a step
        return False
    return filled(cells) <= min(most - 2, max(1, most // 2), _MOST_TITLE_CELLS)


def locate(rows: list[Row], lines: list[int]) -> tuple[int, list[Row]]:
    """The table's first row, and the run of rows that shows its measurements.

    Gaps and lone cells part the runs. The table has the first with half as many values as any. It
    reaches up to the nearest row that names their columns, and to the rows that adjoin that one.
    """
    follows_gap = [True, *(line > before + 1 for before, line in pairwise(lines))]
    counts = list(map(filled, rows))
    starts = [i for i, count in enumerate(counts) if follows_gap[i] or count == 1]
    runs = [rows[start:end] for start, end in pairwise([*starts, len(rows)])]
    fullest = rows[counts.index(max(counts))]
    first = next((i for i, cells in enumerate(rows) if not is_title(cells, fullest)), 0)
    if len(runs) == 1:
        return first, rows[first:]
    measures = list(map(measured_columns, runs))
    values = [len(run) * len(columns) for run, columns in zip(runs, measures)]
    chosen = next(i for i, count in enumerate(values) if count >= max(values) / 2)
    run, start, sizes = runs[chosen], starts[chosen], [sum(map(filled, run)) for run in runs]
    if len(run) < _FEWEST_ROWS or not values[chosen] or sizes[chosen] < max(sizes[: chosen + 1]):
        return first, rows[first:]  # a larger table of words would be the data
    fullest = max(run, key=filled)
    near = [*range(start, start + min(len(run), MOST_BORDER_ROWS)), *range(start)[::-1]]
    top = next((i for i in near if heads(rows[i], measures[chosen])), first)
    while top and not is_title(rows[top - 1], fullest):
        if follows_gap[top] and abs(_extent(rows[top - 1]) - _extent(fullest)) > 1:
            break
        top -= 1
    is_parted = any(follows_gap[i] and is_title(rows[i], fullest) for i in range(first, top))
    is_as_wide = _extent(rows[first]) >= _extent(fullest) - 1
    return first if first < top and is_as_wide and not is_parted else top, run


def first_run(rows: list[Row], lines: list[int]) -> list[Row]:
    """Up to the first gap that comes after enough rows for a rectangle."""
    gaps = (i for i in range(_FEWEST_TO_COMPARE, len(rows)) if lines[i] > lines[i - 1] + 1)
    return rows[: next(gaps, len(rows))]


def is_another_part(rows: list[Row], measures: list[int], width: int) -> bool:
    """Whether the rows after a gap are another table or mere remarks, and no more of this one."""
    others: list[Row] = []  # that have no values
    has_values, width = False, min(width, COLUMNS_SEEN)
    for cells in rows:
        values, words = contents(cells, range(measures[0], width))
        if len(values) > len(set(words).intersection(measures)):
            if any(heads(other, values) for other in others):
                return True
            if not others and cells[0]:
                return False
            has_values = True
        elif filled(cells):
            others.append(cells)
        elif has_values:  # the next gap is judged in its turn
            return False
    if has_values or not others:
        return False
    # A row of labels is full, and one that lacks its values still has its other cells.
    least = 1 if len(others) == 1 else width / 2
    return not all(
        len(cells) >= width
        and filled(cells) > (width / 2 if contents(cells, measures)[1] else least)
        for cells in others
    )


def find_border(rows: list[Row], measures: list[int]) -> Border:
    """Of a table's first rows, which all have one width."""
    if border := _staircase(rows, measures):
        return border

    def fitness(row: int) -> tuple[int, bool, bool]:
        return filled(rows[row][1:]), _heads_names(rows[row][0]), row in named

    first, tops = rows[0], rows[:MOST_BORDER_ROWS]
    numbers = [first[column] for column in contents(first, measures)[0]]
    repeats = len(set(first)) <= len(first) * _FEW_DISTINCT or len(set(numbers)) < len(numbers)
    columns = measures or range(min(len(first), COLUMNS_SEEN) if repeats else 0)
    named = [row for row, cells in enumerate(tops) if heads(cells, columns)]
    if not named and _is_data(first, rows[1:]):
        return Border([f"V{column + 1}" for column in range(len(first))], height=0)
    at = max(named if repeats else [0, *named], key=fitness, default=0)
    return Border(rows[at], at, at + 1, _by_title(rows[:at]))


def _heads_names(corner: str) -> bool:
    is_known = names.names_identifier(corner) or names.names_features(corner)
    return (is_known and not names.names_groups(corner)) or corner.casefold() == "name"


def _by_title(rows: list[Row]) -> dict[str, Row]:
    """A title is the first cell that is filled."""
    titled: dict[str, Row] = {}
    for cells in rows:
        if filled(cells) > 1:
            titled.setdefault(next(filter(None, cells)), cells)
    return titled


def _staircase(rows: list[Row], measures: list[int]) -> Border | None:
    """Rows that leave the leading columns empty, down to the row that has their headings."""
    edge = next((column for column, cell in enumerate(rows[0]) if column and cell), 0)
    blank = [column for column in range(edge) if not rows[0][column]]
    tops = rows[: min(MOST_BORDER_ROWS, len(rows) - 1)]
    last = next((i for i, cells in enumerate(tops) if any(cells[c] for c in blank)), 0)
    inner = [column for column in measures if edge < column < len(rows[0])]
    if not last or not inner:
        return None
    steps, headings, below = rows[:last], rows[last], rows[last + 1 :][:_ROWS_SEEN]
    values, words = contents(headings, blank)
    measured, worded = contents(headings, inner)
    is_bare = not measured and (len(words) > 1 or any(_heads_names(headings[c]) for c in words))
    are_headings = (
        is_bare
        or len(worded) > len(inner) / 2
        or any(
            c in measures
            or (names.is_heading(headings[c]) and not any(names.is_heading(r[c]) for r in below))
            for c in (words if last > 1 else ())
        )
    )
    has_values = any(contents(cells, [edge])[0] for cells in rows[last + 1 :])
    is_text = not has_values and not names.has_digit(rows[0][edge])
    has_titles = blank[0] == 0 and (is_text or _holds_titles(steps, edge))
    is_whole = all(headings[c] for c in range(edge + has_titles) if any(r[c] for r in below))
    # Under an empty corner alone, a row of labels would pass for headings.
    is_corner = blank == [0] and not has_titles and filled(headings) > 1
    if values or not are_headings or not is_whole or is_corner:
        return None
    edge += has_titles

    def fitness(row: int) -> tuple[bool, bool, bool, int]:
        distinct = len({rows[row][column] for column in inner} - {""})
        is_varied, title = distinct > len(inner) / 2, next(filter(None, rows[row]), "")
        names_them = is_varied and (heads(rows[row], inner) or names.names_identifier(title))
        is_last = row == last and (names_them or (is_varied and blank[0] == 0))
        return is_last, names_them, is_varied, distinct

    at = max(range(last + 1), key=fitness)
    header = [*headings[:edge], *(a or b for a, b in zip(rows[at][edge:], headings[edge:]))]
    if at != last and has_titles:  # the corner is the title of its row too
        steps = [*steps, [cell if name else "" for cell, name in zip(headings, rows[at])]]
    # A column of numbers with a numbered name may only have been left undescribed.
    beside = [*range(edge), *range(_extent(rows[at]), len(header))]
    outside = [c for c in beside if not (names.has_digit(header[c]) and contents(below[0], [c])[0])]
    return Border(header, at, last + 1, _by_title(steps), outside)


def _holds_titles(steps: list[Row], column: int) -> bool:
    """A title is unlike its row: a word before numbers, or the odd one out among repeats."""
    for title, *rest in (cells[column:COLUMNS_SEEN] for cells in steps):
        own = list(filter(None, rest))
        if title in own:
            return False
        is_before_numbers = contents([title, *own], [0, 1]) == ([1], [0])
        if names.names_samples(title) or is_before_numbers or len(set(own)) <= len(own) / 2:
            return True
    return False


def _is_data(first: Row, below: list[Row]) -> bool:
    """Whether each cell is like its column. Numbers that name columns are distinct, or in order."""
    values, words = contents(first, range(COLUMNS_SEEN))
    if not values or not first[0] or len(below) < _FEWEST_TO_COMPARE:
        return False
    for column in words:
        cell, rest = first[column], [cells[column] for cells in below]
        has_levels = len(set(rest)) <= len(rest) / 2
        is_alike = cell in rest if has_levels else _form(cell) in map(_form, rest)
        if not is_alike or _heads_names(cell) or names.names_groups(cell):
            return False
    own = _numbers(first, values)
    others = [number for cells in below[:_ROWS_SEEN] for number in _numbers(cells, values)]
    if not own or not others or any(n % 1 > 0 for n in own) != any(n % 1 > 0 for n in others):
        return len(set(own)) < len(own)
    if len(set(own)) < len(own) or len(own) == 1:
        return True
    steps = {after - before for before, after in pairwise(own)}
    is_ordered = len(own) >= _FEWEST_TO_COMPARE and len({step > 0 for step in steps}) == 1
    return not is_ordered and steps != {1} and min(own) <= _MOST_BEYOND * max(map(abs, others))


def _form(cell: str) -> tuple[bool, ...]:
    return is_number(cell), names.has_digit(cell), cell[:1].isupper(), cell.upper() == cell


def _numbers(cells: Row, columns: list[int]) -> list[float]:
    pointed = (cells[column].replace(",", ".") for column in columns)
    return [float(cell) for cell in pointed if is_number(cell)]
