"""Each marker's values, beside the outcome."""

import math
import re
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from bayestwostep.arrays import Floats
from bayestwostep.data.columns import Columns
from bayestwostep.reports.canvas import COLOURS, PAGE_WIDTH, colour, new_figure, series, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_POINTS, _MOST_LEVELS_IN_LEGEND = 200, 8  # in a strip
_UPRIGHT_CLASSES, _UPRIGHT_LETTERS = 3, 8  # more labels, or longer ones, are turned
_TITLE_LETTERS, _TITLE_LINES = 24, 2
_MOST_NAMED_CLASSES = 24  # under one small plot
_SKEWED = 5  # the greatest amount over the median, past which most points would lie on the axis


def _panels(
    table: Columns, across: int, height: float
) -> tuple["Figure", Iterator[tuple["Axes", Columns]]]:
    markers = list(series(table, "feature"))
    across = min(len(markers), across)
    down = math.ceil(len(markers) / across)
    figure = new_figure(PAGE_WIDTH if across > 2 else PAGE_WIDTH * across / 4, height * down)

    def each() -> Iterator[tuple["Axes", Columns]]:
        for number, (name, _, rows) in enumerate(markers, 1):
            axes = figure.add_subplot(down, across, number)
            words = name if len(name) <= _TITLE_LETTERS else re.sub("[_|]+", " ", name)
            lines = textwrap.wrap(short(words, _TITLE_LETTERS * _TITLE_LINES), _TITLE_LETTERS)
            axes.set_title("\n".join(lines), fontsize=8)
            axes.tick_params(labelsize=7, which="both")
            if not isinstance(rows["value"][0], str):
                _log_scale_if_skewed(axes, np.array(rows["value"]))
            yield axes, rows

    return figure, each()


def _log_scale_if_skewed(axes: "Axes", values: Floats) -> None:
    if values.min() < 0 or values.max() <= _SKEWED * np.median(values):
        return
    if values.min() > 0:
        axes.set_yscale("log")
    else:  # linear from zero to the least amount
        axes.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(values[values > 0].min())))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter("")
    low, high = (math.floor(math.log10(end)) for end in (values[values > 0].min(), values.max()))
    powers = 10.0 ** np.arange(low, high + 2, 1 + (high - low) // 5)
    if high - low < 3:
        powers = np.outer(powers, [1, 3]).ravel()
    axes.set_yticks(powers if values.min() > 0 else [0, *powers])
    axes.minorticks_off()


def marker_figure(table: Columns) -> "Figure":
    """By class; for categories, their shares."""
    classes = {name: place for place, name in enumerate(sorted(set(table["class"])))}
    turned = len(classes) > _UPRIGHT_CLASSES or max(map(len, classes)) > _UPRIGHT_LETTERS
    figure, panels = _panels(table, 4 if len(classes) <= 4 else 3, 2.1 if turned else 1.7)
    for axes, rows in panels:
        by_class: list[list[Any]] = [[] for _ in classes]
        for value, name in zip(rows["value"], rows["class"]):
            by_class[classes[name]].append(value)
        (_share_bars if isinstance(rows["value"][0], str) else _strips)(axes, by_class)
        labels = (
            [short(name, 12) for name in classes] if len(classes) <= _MOST_NAMED_CLASSES else []
        )
        axes.set_xticks(range(len(labels)), labels, rotation=90 if turned else 0)
    return figure


def regression_marker_figure(table: Columns) -> "Figure":
    """Against the outcome. A censored time is a hollow point."""
    figure, panels = _panels(table, 4, 1.7)
    for axes, rows in panels:
        shown = np.random.default_rng(0).permutation(len(rows["value"]))[: 2 * _MOST_POINTS]
        is_exact = np.array(rows["is_exact"])[shown]
        outcome, values = (np.array(rows[name])[shown] for name in ("outcome", "value"))
        if values.dtype.kind == "U":
            levels, values = np.unique(values, return_inverse=True)
            axes.set_yticks(range(len(levels)), [short(level, 8) for level in levels])
        for chosen, fill in ((is_exact, COLOURS[0]), (~is_exact, "none")):
            axes.plot(
                outcome[chosen],
                values[chosen],
                "o",
                color=COLOURS[0],
                mfc=fill,
                ms=2.5,
                mew=0.5,
                alpha=0.6,
            )
    return figure


def _strips(axes: "Axes", by_class: list[list[float]]) -> None:
    rng, places, shown, inks = np.random.default_rng(0), [], [], []
    for place, values in enumerate(by_class):
        shown.append(rng.permutation(values)[:_MOST_POINTS])
        places.append(place + rng.uniform(-0.25, 0.25, len(shown[-1])))
        inks += [colour(place)] * len(shown[-1])
    is_dense = len(by_class) > _MOST_NAMED_CLASSES  # as shapes, its points would swell the page
    axes.scatter(
        np.concatenate(places), np.concatenate(shown), 6, inks, alpha=0.6, lw=0, rasterized=is_dense
    )
    filled = np.flatnonzero(list(map(len, by_class)))
    axes.hlines(
        [np.median(by_class[place]) for place in filled], filled - 0.35, filled + 0.35, "0.15"
    )


def _share_bars(axes: "Axes", by_class: list[list[str]]) -> None:
    levels, bottom = sorted({v for values in by_class for v in values}), np.zeros(len(by_class))
    bars = []
    for i, level in enumerate(levels):
        share = [values.count(level) / max(len(values), 1) for values in by_class]
        bars.append(axes.bar(range(len(by_class)), share, bottom=bottom, color=colour(i)))
        bottom = bottom + share
    names = [short(level, 8) for level in levels[:_MOST_LEVELS_IN_LEGEND]]
    axes.legend(
        bars[: len(names)],
        names,
        fontsize=7,
        loc="upper left",
        bbox_to_anchor=(0.97, 1),
        handlelength=0.8,
    )


def correlation_figure(table: Columns) -> "Figure":
    """Lines part the blocks."""
    blocks = dict(zip(table["marker"], table["block"]))
    names, places = [short(name) for name in blocks], np.arange(len(blocks))
    side = min(3 + 0.18 * len(names), PAGE_WIDTH - 1)
    figure = new_figure(side + 1, side)
    axes = figure.subplots()
    correlations = np.array(table["correlation"], float).reshape(len(names), -1)
    cells = axes.pcolormesh(places, places, correlations, cmap="RdBu_r", vmin=-1, vmax=1)
    for place, (before, after) in enumerate(pairwise(blocks.values())):
        if before != after:
            axes.axhline(place + 0.5, color="black", linewidth=1)
            axes.axvline(place + 0.5, color="black", linewidth=1)
    axes.set_xticks(places, names, rotation=90, fontsize=7)
    axes.set_yticks(places, names, fontsize=7)
    axes.set(ylim=(len(names) - 0.5, -0.5), aspect="equal")
    figure.colorbar(cells, label="Correlation of normal scores", shrink=0.7)
    return figure
