import itertools

import pytest

from bayestwostep.reports.network_picture import dot_text

MARKS = {
    "Dashed": "style=dashed",
    "Red": "#c0392b",
    "Blue": "#0072b2",
    "Grey": "#a0a0a0",
    "Number": 'label=" 0.80"',
    "Orange": "#ffe2b0",
    "White": "#ffffff",
}


@pytest.mark.parametrize("strength", [{}, {"strength": [0.8]}, {"strength": [None]}])
def test_the_legend_explains_the_marks_that_are_drawn_and_no_others(strength):
    for sign, compelled, names, highlighted in itertools.product(
        ["+", "-", None], [True, False], ["ab", "abc"], [[None], ["a"], ["c"]]
    ):
        arcs = {"from": ["a"], "to": ["b"], "compelled": [compelled], "mdl_gain": [3]}
        text = dot_text(list(names), arcs | {"sign": [sign]} | strength, highlighted)
        arc = next(line for line in text.splitlines() if "n0 -> n1" in line)
        drawn = {word: mark in text for word, mark in MARKS.items()} | {
            "Bar": compelled and "tee" in arc,
            "Arrow": compelled and "tee" not in arc,
            "Black": "color" not in arc,
            "Width": "penwidth" in arc and not strength,
        }
        assert {word: word in text for word in drawn} == drawn
