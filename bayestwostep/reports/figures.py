"""Each figure is drawn from the tidy table that is saved beside it."""

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from bayestwostep.data.columns import Columns
from bayestwostep.reports.canvas import new_figure

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_COLOURS = (  # from palettes that colour-blind readers can tell apart
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#000000",
    "#7F7F7F",
    "#882255",
    "#999933",
    "#332288",
    "#44AA99",
)
_GUIDE: dict[str, Any] = {"color": "0.7", "linewidth": 0.8, "linestyle": ":"}
_PAGE_WIDTH = 8.6  # inches
_MOST_LEGEND_ROWS, _MOST_LEVELS_IN_LEGEND = 20, 8
_MOST_POINTS_PER_CLASS = 200
_MOST_CLASSES_WITH_NUMBERS = 20  # in the confusion matrix
_UPRIGHT_CLASSES, _UPRIGHT_LETTERS = 3, 8  # more labels, or longer ones, are turned


def _short(name: str, most: int = 22) -> str:
    name = "".join(letter if letter.isprintable() else "?" for letter in name)
    return name if len(name) <= most else name[: most - 1] + "…"


def _series(table: Columns, key: str) -> Iterator[tuple[str, str, Columns]]:
    """For each value of a column: the value, its colour, and its rows."""
    keys, arrays = np.array(table[key], object), {n: np.array(c, object) for n, c in table.items()}
    for i, name in enumerate(dict.fromkeys(table[key])):
        rows = {column: cells[keys == name].tolist() for column, cells in arrays.items()}
        yield name, _COLOURS[i % len(_COLOURS)], rows


def _legend(figure: "Figure", handles: Mapping[str, "Artist"]) -> None:
    if 0 < len(handles) <= _MOST_LEGEND_ROWS:
        figure.legend(list(handles.values()), list(map(_short, handles)), loc="outside right upper")


def marker_figure(table: Columns) -> "Figure":
    """Each marker's values by class; for categories, their shares."""
    markers = list(_series(table, "feature"))
    classes = sorted(set(table["class"]))
    across = min(len(markers), 4 if len(classes) <= 4 else 3)
    down = math.ceil(len(markers) / across)
    turned = len(classes) > _UPRIGHT_CLASSES or max(map(len, classes)) > _UPRIGHT_LETTERS
    width = _PAGE_WIDTH if across > 2 else _PAGE_WIDTH * across / 4
    figure = new_figure(width, (2.0 if turned else 1.6) * down)
    for number, (name, _, rows) in enumerate(markers, 1):
        axes = figure.add_subplot(down, across, number)
        by_class = [[v for v, c in zip(rows["value"], rows["class"]) if c == k] for k in classes]
        if isinstance(rows["value"][0], str):
            _share_bars(axes, by_class)
        else:
            _strips(axes, by_class)
        axes.set_title(_short(name, 26), fontsize=9)
        labels = [_short(name, 12) for name in classes]
        axes.set_xticks(range(len(classes)), labels, rotation=90 if turned else 0)
        axes.tick_params(labelsize=7)
    return figure


def _strips(axes: "Axes", by_class: list[list[float]]) -> None:
    rng = np.random.default_rng(0)
    for place, values in enumerate(by_class):
        shown = rng.permutation(values)[:_MOST_POINTS_PER_CLASS]
        jitter = place + rng.uniform(-0.25, 0.25, len(shown))
        axes.plot(
            jitter, shown, ".", color=_COLOURS[place % len(_COLOURS)], markersize=4, alpha=0.6
        )
        if values:
            axes.plot([place - 0.35, place + 0.35], [np.median(values)] * 2, color="0.15")


def _share_bars(axes: "Axes", by_class: list[list[str]]) -> None:
    levels, bottom = sorted({v for values in by_class for v in values}), np.zeros(len(by_class))
    bars = []
    for i, level in enumerate(levels):
        share = [values.count(level) / max(len(values), 1) for values in by_class]
        bars.append(
            axes.bar(range(len(by_class)), share, bottom=bottom, color=_COLOURS[i % len(_COLOURS)])
        )
        bottom = bottom + share
    names = [_short(level, 8) for level in levels[:_MOST_LEVELS_IN_LEGEND]]
    axes.legend(
        bars[: len(names)],
        names,
        fontsize=7,
        loc="upper left",
        bbox_to_anchor=(0.97, 1),
        handlelength=0.8,
    )


def threshold_figure(table: Columns) -> "Figure":
    figure, handles = new_figure(_PAGE_WIDTH, 3.5), {}
    roc, recall = figure.subplots(1, 2)
    for name, colour, rows in _series(table, "class" if len(set(table["class"])) > 1 else "method"):
        (handles[name],) = roc.plot(rows["false_positive_rate"], rows["sensitivity"], color=colour)
        recall.plot(rows["sensitivity"], rows["precision"], color=colour, drawstyle="steps-pre")
    roc.plot([0, 1], [0, 1], **_GUIDE)
    roc.set(title="ROC", xlabel="1 - specificity", ylabel="Sensitivity")
    recall.set(title="Precision and recall", xlabel="Recall", ylabel="Precision", ylim=(0, 1.03))
    _legend(figure, handles)
    return figure


def size_figure(table: Columns) -> "Figure":
    figure, handles = new_figure(_PAGE_WIDTH, 2.9), {}
    titles = {"accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy", "auc": "AUC"}
    for axes, (metric, title) in zip(figure.subplots(1, 3, sharey=True), titles.items()):
        for name, colour, rows in _series(table, "method"):
            (handles[name],) = axes.plot(rows["size"], rows[metric], ".-", color=colour)
        axes.set(title=title, xlabel="Markers")
    _legend(figure, handles)
    return figure


def confusion_figure(table: Columns) -> "Figure":
    classes = [_short(name, 14) for name in dict.fromkeys(table["class"])]
    count = len(classes)
    counts = np.reshape(table["samples"], (count, count))
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1e-9)
    side = min(2.6 + 0.3 * count, _PAGE_WIDTH)
    figure = new_figure(side + 0.3, side)
    axes = figure.subplots()
    axes.pcolormesh(np.arange(count), np.arange(count), shares, cmap="Blues", vmin=0, vmax=1)
    numbered = np.ndenumerate(counts) if count <= _MOST_CLASSES_WITH_NUMBERS else ()
    for (row, column), value in numbered:
        ink = "white" if shares[row, column] > 0.6 else "black"
        text = f"{round(value, 1):g}" if value else ""
        axes.text(column, row, text, ha="center", va="center", color=ink, fontsize=8)
    axes.set_xticks(range(count), classes, rotation=90 if count > _UPRIGHT_CLASSES else 0)
    axes.set_yticks(range(count), classes)
    axes.set(xlabel="Called", ylabel="True class", ylim=(count - 0.5, -0.5))
    return figure


def calibration_figure(table: Columns) -> "Figure":
    figure = new_figure(3.5, 3.2)
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], **_GUIDE)
    areas = 15 + 150 * np.array(table["predictions"]) / max(table["predictions"])
    axes.plot(table["predicted"], table["observed"], color=_COLOURS[0])
    axes.scatter(table["predicted"], table["observed"], areas, color=_COLOURS[0])
    axes.set(xlabel="Predicted probability", ylabel="Observed frequency")
    return figure


def permutation_figure(table: Columns) -> "Figure":
    figure = new_figure(5.5, 2.6)
    axes = figure.subplots()
    observed, *null = table["balanced_accuracy"]
    heights, edges = np.histogram([value for value in null if not math.isnan(value)], 50, (0, 1))
    bars = axes.stairs(heights, edges, fill=True, color="0.65")
    line = axes.axvline(observed, color=_COLOURS[1])
    axes.set(xlabel="Balanced accuracy", ylabel="Permutations")
    _legend(figure, {"Shuffled labels": bars, "Real labels": line})
    return figure


def random_panel_figure(table: Columns) -> "Figure":
    figure, handles = new_figure(7, 3.2), {}
    axes = figure.subplots()
    width = np.diff(np.unique(table["apparent_accuracy"])).min(initial=0.02)
    for name, colour, rows in _series(table, "pool"):
        shares = np.array(rows["count"]) / sum(rows["count"])
        bars = axes.bar(rows["apparent_accuracy"], shares, width, color=colour, alpha=0.7)
        handles["Top features" if name == "top" else "Other features"] = bars[0]
    axes.set(xlabel="Apparent accuracy (10-fold HNB)", ylabel="Share of draws")
    axes.set_title("The top pool was picked with all the labels, so it is optimistic", fontsize=9)
    _legend(figure, handles)
    return figure
