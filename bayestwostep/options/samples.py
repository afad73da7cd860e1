"""The options that pick a table's samples, or pair them."""

import csv
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from bayestwostep.options.rules import text, texts
from bayestwostep.records import value_record


def _listed(values: tuple[str, ...]) -> str:
    return ",".join(f'"{value}"' if "," in value else value for value in values)


def _column_and_values(value: object) -> tuple[str, tuple[str, ...]]:
    column, sign, values = text(value).partition("=")
    if not sign or not column.strip(" !") or not values.isprintable():
        raise ValueError
    return column.strip(), tuple(own.strip() for own in next(csv.reader([values])) or [""])


@value_record
class Condition:
    """Of the samples that are kept. The value "" stands for a missing one."""

    column: str
    values: tuple[str, ...]
    excludes: bool = False

    def __str__(self) -> str:
        return f"{self.column}{'!' * self.excludes}={_listed(self.values)}"


def conditions(value: object) -> tuple[Condition, ...]:
    """In one order, whatever the order in which they are given."""
    try:
        if isinstance(value, Mapping):
            found = [Condition(text(column), texts(own)) for column, own in value.items()]
        else:
            found = list(map(_condition, value if isinstance(value, list | tuple) else [value]))
    except ValueError:
        raise ValueError("COLUMN=A,B or COLUMN!=A,B") from None
    return tuple(sorted(set(found), key=str))


def _condition(value: object) -> Condition:
    if isinstance(value, Condition):
        return value
    column, values = _column_and_values(value)
    return Condition(column.rstrip("! "), values, column.endswith("!"))


@value_record
class Change:
    """Between two visits. What is None is found from the data, and a model then remembers it."""

    column: str
    visits: tuple[str, ...]  # from, to
    patient: str | None = None
    counts: tuple[str, ...] | None = None  # the features whose change is a log ratio

    def __str__(self) -> str:
        return f"{self.column}={_listed(self.visits)}"

    def to_json(self) -> str | dict[str, Any]:
        return str(self) if self.patient is None and self.counts is None else asdict(self)


def two_visits(value: object) -> Change:
    try:
        if isinstance(value, Change):
            found = value
        elif isinstance(value, Mapping):
            patient, counts = value["patient"], value["counts"]
            found = Change(
                text(value["column"]),
                texts(value["visits"]),
                patient and text(patient),
                None if counts is None else texts(counts),
            )
        else:
            found = Change(*_column_and_values(value))
        first, second = map(str.casefold, found.visits)
    except (ValueError, KeyError):
        first = second = ""
    if not first or not second or first == second:
        raise ValueError("COLUMN=FROM,TO, with two different visits")
    return found
