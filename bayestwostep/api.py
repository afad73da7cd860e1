"""The commands as functions, for notebooks and scripts.

Keyword options are those of the commands, with underscores: `preset="paper"`, `size=10`. Wherever a
command takes a table, a function takes a path or a DataFrame. A frame's rows are samples, and its
index holds their IDs. With `block={"rna": table, ...}`, the first argument may be left out.
Notes and warnings arrive as `BayesTwoStepWarning`.
"""

import os
import warnings
from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import Any, TypeAlias

import pandas as pd

from bayestwostep.errors import BayesTwoStepWarning, spelt_out
from bayestwostep.io.formats.frames import frame_of
from bayestwostep.io.stored.panels import panel_document
from bayestwostep.tasks.runner import no_progress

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


def discretize(frame: TableLike | None = None, **options: Any) -> pd.DataFrame:
    """The label and each feature's bin numbers, with samples in rows."""
    study, binned = _run("discretize", options, input=frame)
    return frame_of(binned, study.procedure.selector.binning.uses_labels)


def rank(frame: TableLike | None = None, **options: Any) -> pd.DataFrame:
    """The same for the top features, best first. It cannot be evaluated: give the original."""
    _, binned = _run("rank", options, input=frame)
    return frame_of(binned, made_from_labels=True)


def select_panel(frame: TableLike | None = None, **options: Any) -> dict[str, Any]:
    """The model that `hnb-select` saves. `predict` takes it, and `json.dump` saves it."""
    selection = _run("select_panel", options, input=frame)
    return panel_document(selection.panel)


def evaluate(frame: TableLike | None = None, **options: Any) -> pd.DataFrame:
    """Each method's held-out metrics, with their intervals; or those of a saved `model`."""
    result, verdict = _run("evaluate", options, input=frame)
    metrics = pd.DataFrame(result.metric_table(verdict.adjusted))
    metrics.attrs |= {"verdict": verdict.value, "qualified_by": list(verdict.qualified_by)}
    return metrics


def predict(
    frame: TableLike | None = None, model: ModelLike | None = None, **options: Any
) -> pd.DataFrame:
    """Each sample's call, value or risk, from a panel or a network."""
    predicted = _run("predict", options, input=frame, model=model)
    calls = pd.DataFrame(predicted.columns).set_index("sample")
    if isinstance(frame, pd.DataFrame) and predicted.is_row_by_row:
        return calls.set_axis(frame.index)
    return calls


def random_panels(frame: TableLike | None = None, **options: Any) -> pd.DataFrame:
    """How often each accuracy occurs among random panels of the top features, and of the rest."""
    return pd.DataFrame(_run("random_panels", options, input=frame))


def inspect(frame: TableLike | None = None, **options: Any) -> pd.DataFrame:
    """How the table is read: a row for each role."""
    return pd.DataFrame(_run("inspect", options, input=frame))


def learn_structure(frame: TableLike | None = None, **options: Any) -> pd.DataFrame:
    """The arcs of a Bayesian network over the columns. `model="net.json"` saves it for `query`."""
    return pd.DataFrame(_run("learn_structure", options, input=frame).arcs)


def query(model: ModelLike, **options: Any) -> pd.DataFrame:
    """Probabilities from a saved network: `target="Akt", given={"PKA": "HIGH"}`.

    With `do={"Mek": "HIGH"}, versus={"Mek": "LOW"}`, the effect and its 95% interval.
    """
    return pd.DataFrame(_run("query", options, model=model))


def simulate(model: ModelLike, **options: Any) -> pd.DataFrame:
    """Rows drawn from a saved network: `rows=5000, seed=1`."""
    return pd.DataFrame(_run("simulate", options, model=model))


def _run(function: str, options: dict[str, Any], **arguments: object) -> Any:
    """Warnings come only after success, or one that is set to raise would hide an error."""
    command = "hnb_select" if function == "select_panel" else function
    workflow, call = import_module(f"bayestwostep.workflows.{command}"), _Call(function, options)
    result = workflow.run(workflow.Request.from_keywords(dict(**options, **arguments)), call)
    for message in call.messages:
        warnings.warn(spelt_out(message), BayesTwoStepWarning, stacklevel=3)
    return result


def _shown(value: object) -> str:
    """An option's value, without any of the data."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key!r}: {_shown(own)}" for key, own in value.items()) + "}"
    return "..." if isinstance(value, pd.DataFrame | pd.Series) else repr(value)


class _Call:
    """Python's side of a workflow. Warnings wait for its end, to be shown at the caller's line."""

    files_read = ()

    def __init__(self, function: str, options: dict[str, Any]) -> None:
        self._quiet = options.pop("quiet", False)
        self._function, self._options = function, options
        self.messages: list[str] = []

    @property
    def invocation(self) -> str:
        shown = (f"{name}={_shown(value)}" for name, value in self._options.items())
        return f"bayestwostep.api.{self._function}({', '.join(['...', *shown])})"

    def spelt(self, message: str) -> str:
        return spelt_out(message)

    def inform(self, line: str) -> None:
        """A function prints no summary."""

    def notes(self, notes: Iterable[str]) -> None:
        if not self._quiet:
            self.messages += notes

    def warn(self, *warnings: str) -> None:
        self.messages += warnings

    progress = staticmethod(no_progress)
