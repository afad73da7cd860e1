"""Columns that repeat the label."""

import numpy as np
from simulate import (
    metric,
    save,
    study,
)


def test_columns_that_give_the_label_away_are_no_markers(sh):
    frame = study(markers=0).sort_values("class")
    frame["is_case"], frame["diagnosis"] = (frame["class"] == "c1") * 1, "type " + frame["class"]
    frame["record_id"] = np.arange(60) * 7
    save(frame.reset_index(drop=True).rename_axis("").reset_index(), sh.folder / "d.tsv")
    ran = sh("b2s evaluate d.tsv")
    assert metric(ran, "accuracy") < 0.7
    assert all(name in ran.err for name in ("is_case", "diagnosis", "record_id"))
