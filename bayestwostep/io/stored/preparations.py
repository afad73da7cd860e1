"""The fitted preparation of a saved model."""

from collections.abc import Mapping
from typing import Any

from bayestwostep.io.stored.documents import checked_array, expect
from bayestwostep.options.steps import SelectOptions
from bayestwostep.preparation.housekeeping import Housekeeping
from bayestwostep.preparation.normalisation import CountsPerMillion, SampleRanks
from bayestwostep.preparation.preparation import FittedPreparation, Transform


def preparation_to_json(preparation: FittedPreparation) -> dict[str, Any]:
    """Levels of depth serve only in fitting, and are not saved."""
    saved: dict[str, Any] = {
        "normalised_over": sorted(preparation.needed),
        "depth_cap": None,
        "housekeeping": None,
    }
    if scaling := preparation.transform(CountsPerMillion):
        saved["depth_cap"] = scaling.cap
    if housekeeping := preparation.transform(Housekeeping):
        levels = {"usual": housekeeping.usual.tolist(), "are_logs": housekeeping.are_logs}
        saved |= {"normalised_over": list(housekeeping.over), "housekeeping": levels}
    return saved


def preparation_from_json(document: Mapping[str, Any], options: SelectOptions) -> FittedPreparation:
    transform = _normalisation(document, options)
    return FittedPreparation((transform,) if transform else (), options.rescale)


def _normalisation(document: Mapping[str, Any], options: SelectOptions) -> Transform | None:
    method, cap = options.per_sample or "none", document["depth_cap"]
    over = list(map(str, document["normalised_over"]))
    if levels := document["housekeeping"]:
        expect(over, "normalised_over")
        usual = checked_array(levels["usual"], (len(over),), "housekeeping")
        return Housekeeping(over, usual, bool(levels["are_logs"]))
    expect((method != "none") == bool(over), "normalised_over")
    expect(cap is None or (method == "auto" and isinstance(cap, int) and cap > 0), "depth_cap")
    if method == "none":
        return None
    return SampleRanks(over) if method == "rank" else CountsPerMillion(over, cap, method)
