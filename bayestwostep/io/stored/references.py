"""A saved panel's reference features."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayestwostep.arrays import Floats
from bayestwostep.io.stored.documents import checked_array, expect
from bayestwostep.panels.profiles import FEWEST_REFERENCES, Profile, Summary, Usual, summaries_for
from bayestwostep.panels.references import References
from bayestwostep.panels.strands import Frequencies


def references_to_json(references: References) -> dict[str, Any]:
    saved: dict[str, Any] = {
        "profiles": list(map(_profile_to_json, references.profiles)),
        "witnesses": {block: list(names) for block, names in references.witnesses.items()},
    }
    if references.ranges:  # an older model that is saved again
        saved["ranges"] = {name: ends.tolist() for name, ends in references.ranges.items()}
    if references.frequencies:
        saved["frequencies"] = {name: list(own) for name, own in references.frequencies.items()}
    return saved


def references_from_json(saved: Mapping[str, Any], version: int) -> References:
    if version < 3:
        saved = {"profiles": [], "witnesses": {}, "ranges": saved}
    return References(
        list(map(_profile, saved["profiles"])),
        {block: _names(names) for block, names in saved["witnesses"].items()},
        {
            name: checked_array(ends, (2,), "references", has_units=True)
            for name, ends in saved.get("ranges", {}).items()
        },
        {
            name: Frequencies(*checked_array(own, (3,), "frequencies", least=0).tolist())
            for name, own in saved.get("frequencies", {}).items()
        },
    )


def _profile_to_json(profile: Profile) -> dict[str, Any]:
    return {
        "block": profile.block,
        "counts": profile.are_counts,
        "features": list(profile.names),
        "knees": _rounded(profile.knees),
        "centres": _rounded(profile.centres),
        "deviations": _rounded(profile.deviations),
        "usual": {own: [round(part, 6) for part in usual] for own, usual in profile.usual.items()},
    }


def _rounded(values: Floats) -> list[float]:
    """To the digits of single precision, in which the values were read."""
    return [float(f"{value:.7g}") for value in values]


def _profile(saved: Mapping[str, Any]) -> Profile:
    names, are_counts = _names(saved["features"]), bool(saved["counts"])
    expect(len(names) >= FEWEST_REFERENCES, "references")
    shape = (len(names),)
    usual: dict[Summary, Usual] = {
        summary: Usual(*checked_array(saved["usual"][summary], (2,), "usual").tolist())
        for summary in summaries_for(are_counts)
        if summary in saved["usual"]
    }
    return Profile(
        block=str(saved["block"]),
        are_counts=are_counts,
        names=names,
        knees=checked_array(saved["knees"], shape, "knees", least=0, has_units=True),
        centres=checked_array(saved["centres"], shape, "centres", 0 if are_counts else -np.inf),
        deviations=checked_array(saved["deviations"], shape, "deviations", least=0),
        usual=usual,
    )


def _names(saved: Any) -> list[str]:
    expect(isinstance(saved, list) and all(isinstance(name, str) for name in saved), "references")
    return list(saved)
