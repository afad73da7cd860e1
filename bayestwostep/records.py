"""Dataclasses that cost almost nothing to import.

The standard library compiles up to six methods for each dataclass whenever it is imported, which
would be an eighth of a small job. These share their methods, and work with `fields` and `replace`.
"""

from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields
from typing import Any, NoReturn, TypeAlias, TypeVar, dataclass_transform

AnyClass = TypeVar("AnyClass", bound=type[Any])
Methods: TypeAlias = dict[str, Callable[..., Any]]


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def record(cls: AnyClass) -> AnyClass:
    """For a class that may hold arrays, and so is never compared."""
    return with_fields(cls, {"__setattr__": _refuse_change})


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def value_record(cls: AnyClass) -> AnyClass:
    """For one that is compared, hashed and shown by its fields."""
    return with_fields(cls, VALUE_METHODS)


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def mutable_record(cls: AnyClass) -> AnyClass:
    return with_fields(cls, {})


def with_fields(cls: AnyClass, methods: Methods, kw_only: bool = False) -> AnyClass:
    cls.__doc__ = cls.__doc__ or cls.__name__  # or else `dataclass` works out a signature for it
    dataclass(cls, init=False, repr=False, eq=False, kw_only=kw_only)
    for name, method in {"__init__": _initialiser(cls), **methods}.items():
        setattr(cls, name, method)
    return cls


def _initialiser(cls: type[Any]) -> Callable[..., None]:
    every = fields(cls)
    names, positional = {own.name for own in every}, cls.__match_args__
    defaults = {own.name: own.default for own in every if own.default is not MISSING}
    factories = {own.name: make for own in every if (make := own.default_factory) is not MISSING}
    finish = getattr(cls, "__post_init__", None)

    def initialise(self: object, /, *values: object, **named: object) -> None:
        given = dict(zip(positional, values), **named)
        attributes = vars(self)
        attributes |= defaults | given
        for name, make in factories.items():
            if name not in given:
                attributes[name] = make()
        if attributes.keys() != names or len(given) < len(values) + len(named):
            raise TypeError(f"{cls.__name__} takes each of {', '.join(sorted(names))} once.")
        if finish:
            finish(self)

    return initialise


def _contents(self: Any) -> tuple[object, ...]:
    return tuple(getattr(self, own.name) for own in fields(self))


def _equals(self: object, other: object) -> bool:
    return type(self) is type(other) and _contents(self) == _contents(other)


def _shown(self: Any) -> str:
    parts = (f"{own.name}={getattr(self, own.name)!r}" for own in fields(self))
    return f"{type(self).__name__}({', '.join(parts)})"


def _refuse_change(self: object, name: str, _: object) -> NoReturn:
    raise FrozenInstanceError(f"{type(self).__name__}.{name} cannot be changed.")


VALUE_METHODS: Methods = {
    "__eq__": _equals,
    "__hash__": lambda self: hash(_contents(self)),
    "__repr__": _shown,
    "__setattr__": _refuse_change,
}
