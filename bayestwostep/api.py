"""The commands as functions, for notebooks and scripts.

Keyword options are those of the commands, with underscores: `preset="paper"`, `size=10`. Wherever a
command takes a table, a function takes a path or a DataFrame. A frame's rows are samples, and its
index holds their IDs. Notes and warnings arrive as `BayesTwoStepWarning`.
"""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Any, TypeAlias, TypeVar

import pandas as pd

from bayestwostep.errors import BayesTwoStepWarning, spelt_out
from bayestwostep.io.formats.frames import frame_of
from bayestwostep.io.stored.panels import panel_document
from bayestwostep.options.rules import Options
from bayestwostep.tasks.runner import no_progress
from bayestwostep.workflows import discretize as discretizing
from bayestwostep.workflows import evaluate as evaluating
from bayestwostep.workflows import hnb_select as selecting
from bayestwostep.workflows import inspect as inspecting
from bayestwostep.workflows import learn_structure as learning
from bayestwostep.workflows import predict as predicting
from bayestwostep.workflows import query as querying
from bayestwostep.workflows import random_panels as drawing
from bayestwostep.workflows import rank as ranking
from bayestwostep.workflows import simulate as simulating

__all__ = [
    "discretize",
    "evaluate",
    "inspect",
    "learn_structure",
    "predict",
    "query",
    "random_panels",
    "rank",
    "select_panel",
    "simulate",
]

TableLike: TypeAlias = pd.DataFrame | str | os.PathLike[str]
ModelLike: TypeAlias = Mapping[str, Any] | str | os.PathLike[str]
Request = TypeVar("Request", bound=Options)


def discretize(frame: TableLike, **options: Any) -> pd.DataFrame:
    """The label and each feature's bin numbers, with samples in rows."""
    with _Call("discretize", options) as call:
        study, binned = discretizing.run(call.request(discretizing.Request, input=frame), call)
    return frame_of(binned, study.procedure.selector.binning.uses_labels)


def rank(frame: TableLike, **options: Any) -> pd.DataFrame:
    """The same for the top features, best first. It cannot be evaluated: give the original."""
    with _Call("rank", options) as call:
        _, binned = ranking.run(call.request(ranking.Request, input=frame), call)
    return frame_of(binned, made_from_labels=True)


def select_panel(frame: TableLike, **options: Any) -> dict[str, Any]:
    """The model that `hnb-select` saves. `predict` takes it, and `json.dump` saves it."""
    with _Call("select_panel", options) as call:
        selection = selecting.run(call.request(selecting.Request, input=frame), call)
    return panel_document(selection.panel)


def evaluate(frame: TableLike, **options: Any) -> pd.DataFrame:
    """Each method's held-out metrics, with their intervals; or those of a saved `model`."""
    with _Call("evaluate", options) as call:
        done = evaluating.run(call.request(evaluating.Request, input=frame), call)
    return pd.DataFrame(done.result.metric_table())


def predict(frame: TableLike, model: ModelLike, **options: Any) -> pd.DataFrame:
    """Each sample's call, value or risk, from a panel or a network."""
    with _Call("predict", options) as call:
        predicted = predicting.run(call.request(predicting.Request, input=frame, model=model), call)
    calls = pd.DataFrame(predicted.columns).set_index("sample")
    if isinstance(frame, pd.DataFrame) and predicted.is_row_by_row:
        return calls.set_axis(frame.index)
    return calls


def random_panels(frame: TableLike, **options: Any) -> pd.DataFrame:
    """How often each accuracy occurs among random panels of the top features, and of the rest."""
    with _Call("random_panels", options) as call:
        return pd.DataFrame(drawing.run(call.request(drawing.Request, input=frame), call))


def inspect(frame: TableLike, **options: Any) -> pd.DataFrame:
    """How the table is read: a row for each role."""
    with _Call("inspect", options) as call:
        return pd.DataFrame(inspecting.run(call.request(inspecting.Request, input=frame), call))


def learn_structure(frame: TableLike, **options: Any) -> pd.DataFrame:
    """The arcs of a Bayesian network over the columns. `model="net.json"` saves it for `query`."""
    with _Call("learn_structure", options) as call:
        return pd.DataFrame(learning.run(call.request(learning.Request, input=frame), call).arcs)


def query(model: ModelLike, **options: Any) -> pd.DataFrame:
    """Exact probabilities from a saved network: `target="Akt", given={"PKA": "HIGH"}`."""
    with _Call("query", options) as call:
        return pd.DataFrame(querying.run(call.request(querying.Request, model=model), call))


def simulate(model: ModelLike, **options: Any) -> pd.DataFrame:
    """Rows drawn from a saved network: `rows=5000, seed=1`."""
    with _Call("simulate", options) as call:
        return pd.DataFrame(simulating.run(call.request(simulating.Request, model=model), call))


class _Call:
    """Python's side of a workflow. Warnings wait for its end, to be shown at the caller's line."""

    files_read = ()

    def __init__(self, function: str, options: dict[str, Any]) -> None:
        self._quiet = options.pop("quiet", False)
        self._function, self._options = function, options
        self._messages: list[str] = []

    def __enter__(self) -> "_Call":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None:  # or a warning that is set to raise would hide the error
            for message in self._messages:
                warnings.warn(spelt_out(message), BayesTwoStepWarning, stacklevel=3)

    def request(self, kind: type[Request], **arguments: object) -> Request:
        return kind.from_keywords(dict(**self._options, **arguments))

    @property
    def invocation(self) -> str:
        shown = (
            f"{name}={'...' if isinstance(value, pd.DataFrame | pd.Series) else repr(value)}"
            for name, value in self._options.items()
        )
        return f"bayestwostep.api.{self._function}({', '.join(['...', *shown])})"

    def spelt(self, message: str) -> str:
        return spelt_out(message)

    def inform(self, line: str) -> None:
        """A function prints no summary."""

    def notes(self, notes: Iterable[str]) -> None:
        if not self._quiet:
            self._messages += notes

    def warn(self, *warnings: str) -> None:
        self._messages += warnings

    def progress(self, description: str, total: int) -> AbstractContextManager[Callable[[], None]]:
        return no_progress(description, total)
