"""What a report or a model may hold of the people in a study, since both get shared."""

import math

import numpy as np

from bayestwostep.arrays import Floats, Ints

FEWEST_PEOPLE = 5  # that must have a value, as in the usual rule for small cells of health data
_DIGITS = 2  # of a rounded time


def people_with(codes: Ints, people: Ints, levels: int = 0) -> Ints:
    """How many different people have each code: (levels,). Both are (samples,)."""
    span = int(people.max(initial=0)) + 1
    distinct_pairs = np.unique(codes * span + people)  # of a code and a person, as one number
    return np.bincount(distinct_pairs // span, minlength=levels)


def closing_places(counts: Ints | Floats, least: float) -> list[int]:
    """The last places of runs that each count at least so many. The first run takes what is over.

    A place that counts enough by itself ends a run, unless too few follow it.
    """
    places: list[int] = []
    gathered = least
    for place in np.flatnonzero(counts)[::-1].tolist():
        if counts[place] >= least > gathered and len(places) > 1:
            places.pop()  # so that the short run joins the next
            gathered = least
        if gathered >= least:
            places.append(place)
            gathered = 0
        gathered += counts[place]
    is_short = gathered < least and len(places) > 1
    return (places[:-1] if is_short else places)[::-1]


def round_number_above(value: float, avoided: set[float]) -> float:
    """The next of two significant digits, or a little more if that is to be avoided."""
    step = 10.0 ** (math.floor(math.log10(value or 1)) + 1 - _DIGITS)
    while True:
        value = float(f"{(math.floor(round(value / step, 9)) + 1) * step:.12g}")
        if value not in avoided:
            return value
        step /= 2
