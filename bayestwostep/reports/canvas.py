"""Matplotlib, set up so that names stay text and the same figure gives the same bytes."""

import io
import logging
import warnings
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from bayestwostep.errors import UsageError, require
from bayestwostep.io.output import write_bytes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURES = (
    "markers",
    "roc",
    "size",
    "confusion",
    "calibration",
    "decision",
    "cohorts",
    "survival",
    "observed",
    "permutations",
)
FIGURE_FILES = tuple(f"{name}.{kind}" for name in FIGURES for kind in ("tsv", "svg", "pdf"))
_UNDATED = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}, "png": None}


def require_plotting() -> None:
    """Fail before the work, without paying for the imports yet."""
    for module in ("matplotlib", "jinja2"):
        if find_spec(module) is None:
            require(module, "plot")


def check_picture(path: str) -> None:
    if _kind_of(path) not in _UNDATED:
        raise UsageError(f"{path}: a picture's name ends in .svg, .pdf or .png.")
    require_plotting()


@cache
def _figure_type() -> "type[Figure]":
    logging.getLogger("matplotlib").setLevel(logging.ERROR)  # of a read-only home, and new fonts
    require("matplotlib", "plot").rcParams.update(
        {
            "text.parse_math": False,
            "svg.hashsalt": "bayestwostep",
            "svg.fonttype": "none",
            "pdf.fonttype": 42,
            "font.size": 9,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
        }
    )
    from matplotlib.figure import Figure

    return Figure


def new_figure(width: float, height: float) -> "Figure":
    return _figure_type()(figsize=(width, height), layout="constrained")


def rendered(figure: "Figure", kind: str) -> bytes:
    content = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of missing glyphs
        figure.savefig(content, format=kind, dpi=200, metadata=_UNDATED[kind])
    return content.getvalue()


def save_picture(figure: "Figure", path: str) -> None:
    write_bytes(rendered(figure, _kind_of(path)), path)


def _kind_of(path: str) -> str:
    return Path(path).suffix.lower().removeprefix(".")
