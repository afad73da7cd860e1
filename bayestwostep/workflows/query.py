"""The work of `query`."""

from collections.abc import Sequence

from bayestwostep.data.columns import Columns
from bayestwostep.errors import UsageError
from bayestwostep.io.results import write_results
from bayestwostep.io.stored.models import load_network
from bayestwostep.networks.inference.effects import effect_of
from bayestwostep.networks.inference.queries import Question, blanket_table
from bayestwostep.options.network_requests import QueryRequest
from bayestwostep.workflows.frontend import Frontend, guard_files


def run(request: QueryRequest, frontend: Frontend) -> Columns:
    guard_files(frontend, request)
    network = load_network(request.model)
    given, do, versus = (
        _evidence(stated, network.names) for stated in (request.given, request.do, request.versus)
    )
    if request.blanket:
        answer = blanket_table(network, request.target)
    elif request.versus:
        effect = effect_of(network, request.target, given, do, versus, request.seed)
        answer = effect.columns
        frontend.notes(effect.notes)
        frontend.warn(*effect.warnings)
    else:
        question = Question.of(network, request.target, given, do, request.seed)
        if request.most_probable:
            answer = question.most_probable()
        else:
            answer = question.joint() if request.joint else question.marginals()
        frontend.notes(question.notes)
        frontend.warn(*question.warnings)
    if not request.blanket:
        frontend.notes(network.notes)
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
            raise UsageError(f"{name!r} cannot be both {given[name]!r} and {state!r}.")
    return given
