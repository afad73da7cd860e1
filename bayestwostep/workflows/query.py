"""The options and the work of `query`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from bayestwostep.data.columns import Columns
from bayestwostep.errors import DataError, UsageError, option
from bayestwostep.io.models import load_model, name_of
from bayestwostep.io.results import write_results
from bayestwostep.networks.model import Network
from bayestwostep.networks.queries import blanket_table, query_network
from bayestwostep.options.rules import (
    ModelSource,
    Options,
    Switch,
    Texts,
    model_source,
    text,
    texts,
)
from bayestwostep.options.tables import OutputOptions
from bayestwostep.workflows.door import Door, guard_files


def _statements(value: object) -> tuple[str, ...]:
    """NODE=STATE for each piece of evidence."""
    if isinstance(value, Mapping):
        return tuple(f"{text(name)}={text(state)}" for name, state in value.items())
    statements = texts(value)
    if not all("=" in statement for statement in statements):
        raise ValueError("written as NODE=STATE")
    return statements


@dataclass(frozen=True, kw_only=True)
class Request(Options):
    out: OutputOptions
    model: Annotated[ModelSource, model_source]
    target: Texts = ()
    given: Annotated[tuple[str, ...], _statements] = ()
    blanket: Switch = False

    def check_together(self) -> None:
        if self.blanket and self.given:
            raise UsageError(
                f"{option('blanket')} does not depend on evidence. Leave out {option('given')}."
            )


def run(request: Request, door: Door) -> Columns:
    guard_files(door, request)
    network = load_model(request.model)
    if not isinstance(network, Network):
        raise DataError(
            f"{name_of(request.model)}: this is not a network. Save one with learn-structure."
        )
    if request.blanket:
        answer = blanket_table(network, request.target)
    else:
        answer = query_network(network, request.target, _evidence(request.given, network.names))
    write_results(answer, request.out.output, request.out.to)
    return answer


def _evidence(statements: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """Both a name and a state may hold an equals sign, so the longest known name wins."""
    given: dict[str, str] = {}
    for statement in statements:
        known = (name for name in names if statement.startswith(f"{name}="))
        name = max(known, key=len, default=statement.partition("=")[0])
        state = statement.removeprefix(f"{name}=")
        if given.setdefault(name, state) != state:
            raise UsageError(
                f"{option('given')}: {name!r} cannot be both {given[name]!r} and {state!r}."
            )
    return given
