"""Dataclasses that cost almost nothing to import.

The standard library compiles up to six methods for each dataclass whenever it is imported, which
would be an eighth of a small job. These share their methods, and work with `fields` and `replace`.
"""

from collections.abc import Callable
from dataclasses import MISSING, Field, FrozenInstanceError, dataclass, field, fields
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
    finish = getattr(cls, "__post_init__", None)

    def initialise(self: object, /, *values: object, **named: object) -> None:
        attributes = self.__dict__
        attributes.update(zip(positional, values), **named)
        if len(attributes) < len(values) + len(named) or not names.issuperset(named):
            raise TypeError(f"{cls.__name__} was given a field twice, or one that it lacks.")
        if len(attributes) < len(names):
            for own in every:
                if own.name not in attributes:
                    attributes[own.name] = _default_of(own)
        if finish:
            finish(self)

    return initialise


def _default_of(own: Field[Any]) -> object:
    if own.default_factory is not MISSING:
        return own.default_factory()
    if own.default is MISSING:
        raise TypeError(f"the field {own.name!r} is required.")
    return own.default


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
