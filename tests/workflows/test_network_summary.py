"""The summary of learn-structure gives a number, or the reason why there is none."""

import numpy as np
from network_cases import write_columns


def test_a_node_that_the_held_out_rows_never_show(sh):
    a, b = np.random.default_rng(0).normal(size=(2, 60))
    write_columns(sh.folder / "x.tsv", {"a": a, "b": a + b})
    write_columns(sh.folder / "t.tsv", {"a": b, "b": ["NA"] * 60})
    said = sh("b2s learn-structure x.tsv --test t.tsv").err
    assert "never observed with all its parents" in said and "nan" not in said


def test_no_arcs_to_compare(sh):
    write_columns(sh.folder / "y.tsv", {"a": [279.28, 19.4, 10.57], "b": [108.36, 407.04, 0.5]})
    write_columns(sh.folder / "arcs.tsv", {"from": ["a"], "to": ["b"]})
    write_columns(sh.folder / "none.tsv", {"from": [], "to": []})
    said = sh("b2s learn-structure y.tsv --search mi-mdl --reference arcs.tsv").err
    assert "no precision, as no arc was found, recall 0.000" in said
    said = sh("b2s learn-structure y.tsv --structure arcs.tsv --reference none.tsv").err
    assert "precision 0.000, no recall, as the reference has no arc" in said
