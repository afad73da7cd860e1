"""Columns of results are spelt as their cells would be, one at a time."""

import math

import numpy as np
import pytest

from bayestwostep.io import results

CELLS = {
    1 / 3: "0.333333333333",
    math.nan: "",
    -math.inf: "-inf",
    2e-30: "2e-30",
    7.0: "7",
    "banana": "banana",
    'a\t"b"': '"a\t""b"""',
    "100%": "100%",
    None: "",
    True: "true",
    12: "12",
}


@pytest.mark.parametrize(("name", "separator"), [("t.tsv", "\t"), ("t.csv", ",")])
def test_a_cell_is_spelt_alike_among_its_own_kind_and_others(
    rng, tmp_path, monkeypatch, name, separator
):
    monkeypatch.setattr(results, "_ROWS_AT_ONCE", 7)
    kinds = {"floats": float, "texts": str, "mixed": object}
    columns = {}
    for heading, kind in kinds.items():
        own = np.array([cell for cell in CELLS if isinstance(cell, kind)], object)
        columns[heading] = rng.choice(own, 30).tolist()
    results.write_results(columns, str(tmp_path / name))
    rows = [list(kinds), *([CELLS[cell] for cell in row] for row in zip(*columns.values()))]
    assert (tmp_path / name).read_text() == "".join(separator.join(row) + "\n" for row in rows)
