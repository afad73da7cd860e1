"""The `classifier` of a saved panel."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from bayestwostep.arrays import Floats
from bayestwostep.io.stored.documents import checked_array, expect
from bayestwostep.panels.binning.bins import Bins
from bayestwostep.panels.classifiers.hnb import Counts
from bayestwostep.panels.classifiers.interface import Classifier
from bayestwostep.panels.classifiers.published import PublishedBayes
from bayestwostep.panels.classifiers.scorecard import HiddenParents, Scorecard
from bayestwostep.panels.classifiers.version1 import WeightedBayes


def classifier_to_json(classifier: Classifier, bins: Bins) -> dict[str, Any]:
    if isinstance(classifier, PublishedBayes):
        return {"kind": "published", **_counts_to_json(classifier.counts)}
    assert isinstance(classifier, Scorecard)
    bin_counts = list(enumerate(bins.counts.tolist()))
    saved = {
        "kind": "scorecard",
        "class_counts": classifier.class_sizes.tolist(),
        "intercepts": classifier.intercepts.tolist(),
        "points": [classifier.bin_points[:, i, :count].tolist() for i, count in bin_counts],
    }
    if parents := classifier.parents:
        saved["parents"] = {
            "share": parents.share,
            "levels": [parents.levels[i, :count].tolist() for i, count in bin_counts],
            **_counts_to_json(parents.bayes.counts),
        }
    return saved


def _counts_to_json(counts: Counts) -> dict[str, Any]:
    saved = {
        "class_counts": counts.classes.astype(int).tolist(),
        "counts": counts.single.swapaxes(0, 1).astype(int).tolist(),
    }
    if counts.pairs is not None:
        with_earlier = (counts.pairs[:, i, :, :i] for i in range(counts.pairs.shape[1]))
        saved["pair_counts"] = [table.ravel().astype(int).tolist() for table in with_earlier]
    return saved


def classifier_from_json(saved: Mapping[str, Any], bins: Bins, classes: int) -> Classifier:
    markers = len(bins.known)
    match saved["kind"]:
        case "scorecard":
            return _scorecard(saved, bins, classes)
        case "published":
            counts = _counts(saved, markers, classes)
            expect(bins.counts.max() <= counts.single.shape[2], "counts")
            return PublishedBayes(counts, bins.counts)
        case "weighted":
            counts = _counts(saved, markers, classes)
            return WeightedBayes(
                _by_bin(saved["memberships"], bins, counts.single.shape[2], "memberships"),
                counts,
                checked_array(saved["weights"], (markers, classes), "weights").T,
                checked_array(saved["offsets"], (markers, classes), "offsets").T,
            )
    raise ValueError("kind")


def _scorecard(saved: Mapping[str, Any], bins: Bins, classes: int) -> Scorecard:
    by_bin_then_class = [np.transpose(of_marker) for of_marker in saved["points"]]
    return Scorecard(
        _by_bin(by_bin_then_class, bins, classes, "points").transpose(2, 0, 1),
        checked_array(saved["intercepts"], (classes,), "intercepts"),
        checked_array(saved["class_counts"], (classes,), "class_counts", least=1).astype(int),
        _parents(saved["parents"], bins, classes) if "parents" in saved else None,
    )


def _parents(saved: Mapping[str, Any], bins: Bins, classes: int) -> HiddenParents:
    counts = _counts(saved, len(bins.known), classes)
    listed = [np.reshape(of_marker, (-1, 1)) for of_marker in saved["levels"]]
    levels = _by_bin(listed, bins, 1, "levels")[:, :, 0].astype(int)
    expect(levels.min() >= 0 and levels.max() < counts.single.shape[2], "levels")
    share = float(checked_array(saved["share"], (), "share", least=0))
    return HiddenParents(share, levels, PublishedBayes(counts, levels.max(axis=1) + 1))


def _by_bin(listed: list[Any], bins: Bins, depth: int, part: str) -> Floats:
    """(markers, bins, depth), from a table for each marker that has just its own bins."""
    expect(len(listed) == len(bins.known), part)
    values = np.zeros((*bins.known.shape, depth))
    for of_marker, table, count in zip(values, listed, bins.counts.tolist()):
        of_marker[:count] = checked_array(table, (count, depth), part)
    return values


def _counts(saved: Mapping[str, Any], markers: int, classes: int) -> Counts:
    levels = len(saved["counts"][0][0])
    class_counts = checked_array(saved["class_counts"], (classes,), "class_counts", least=1)
    single = checked_array(saved["counts"], (markers, classes, levels), "counts", least=0)
    if "pair_counts" not in saved:
        return Counts(class_counts, single.swapaxes(0, 1), None)
    with_earlier = np.zeros((classes, markers, levels, markers, levels))
    for i in range(markers):
        shape = classes, levels, i, levels
        flat = checked_array(saved["pair_counts"][i], (math.prod(shape),), "pair_counts", least=0)
        with_earlier[:, i, :, :i] = flat.reshape(shape)
    pairs = with_earlier + with_earlier.transpose(0, 3, 4, 1, 2)
    return Counts(class_counts, single.swapaxes(0, 1), pairs)
