"""What all the figures share: colours, the page's width, short names and legends."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from bayestwostep.data.columns import Columns

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.figure import Figure

COLOURS = (  # from palettes that colour-blind readers can tell apart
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
GUIDE: dict[str, Any] = {"color": "0.7", "linewidth": 0.8, "linestyle": ":"}
PAGE_WIDTH = 8.6  # inches
_MOST_LEGEND_ROWS = 20


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def short(name: str, most: int = 22) -> str:
    """It loses its middle, as long names often differ only at their end."""
    name = "".join(letter if letter.isprintable() else "?" for letter in name)
    start = (most - 1) // 3
    return name if len(name) <= most else f"{name[:start]}…{name[start + 1 - most :]}"


def series(table: Columns, key: str) -> Iterator[tuple[str, str, Columns]]:
    """For each value of a column: the value, its colour, and its rows."""
    places: dict[str, list[int]] = {}
    for place, name in enumerate(table[key]):
        places.setdefault(name, []).append(place)
    for number, (name, own) in enumerate(places.items()):
        yield (
            name,
            colour(number),
            {column: [cells[i] for i in own] for column, cells in table.items()},
        )


def legend(figure: "Figure", handles: Mapping[str, "Artist"]) -> None:
    if 0 < len(handles) <= _MOST_LEGEND_ROWS:
        figure.legend(list(handles.values()), list(map(short, handles)), loc="outside right upper")
