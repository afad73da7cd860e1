"""Dataclasses that are quick to define.

Python compiles six methods for a frozen dataclass, and ours together took a quarter of start-up.
A record has only `__init__` compiled. It is frozen for mypy, and equal only to itself, as most hold
arrays. What must compare by value, like options and presets, is a frozen dataclass.
"""

from dataclasses import dataclass, fields
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False, frozen_default=True)
def record(cls: type[T]) -> type[T]:
    return _defined(cls, kw_only=False)


@dataclass_transform(eq_default=False, frozen_default=True, kw_only_default=True)
def keyword_record(cls: type[T]) -> type[T]:
    return _defined(cls, kw_only=True)


def _defined(cls: type[T], kw_only: bool) -> type[T]:
    setattr(cls, "__repr__", _spelt_out)  # noqa: B010
    return dataclass(eq=False, repr=False, kw_only=kw_only)(cls)


def _spelt_out(self: Any) -> str:
    values = (f"{field.name}={getattr(self, field.name)!r}" for field in fields(self))
    return f"{type(self).__name__}({', '.join(values)})"
