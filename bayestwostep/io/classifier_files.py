"""The `classifier` of a saved panel."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayestwostep.arrays import Floats
from bayestwostep.io.documents import checked_array
from bayestwostep.options.steps import SelectOptions
from bayestwostep.panels.binning import Bins
from bayestwostep.panels.hnb import Counts
from bayestwostep.panels.panel import Classifier
from bayestwostep.panels.published import PublishedBayes
from bayestwostep.panels.weighted import WeightedBayes
from bayestwostep.panels.weights import Weights


def classifier_to_json(classifier: Classifier, bins: Bins) -> dict[str, Any]:
    assert isinstance(classifier, PublishedBayes | WeightedBayes)
    counts, markers = classifier.counts, range(len(bins.known))
    if isinstance(classifier, WeightedBayes):
        memberships = [classifier.memberships[i, bins.known[i]] for i in markers]
    else:
        memberships = [np.eye(bins.counts[i], counts.single.shape[2]) for i in markers]
    saved = {
        "class_counts": _listed(counts.classes),
        "memberships": list(map(_listed, memberships)),
        "counts": [_listed(counts.single[:, i]) for i in markers],
    }
    if counts.pairs is not None:
        saved["pair_counts"] = [_listed(counts.pairs[:, i, :, :i].ravel()) for i in markers]
    if isinstance(classifier, WeightedBayes):
        saved["weights"] = classifier.weights.weights[0].T.tolist()
        saved["offsets"] = classifier.weights.offsets[0].T.tolist()
    return saved


def _listed(values: Floats) -> Any:
    # Memberships have four decimals, so their products have eight.
    return (values.astype(int) if (values % 1 == 0).all() else values.round(8)).tolist()


def classifier_from_json(
    saved: Mapping[str, Any], options: SelectOptions, bins: Bins, classes: int
) -> Classifier:
    markers = len(bins.known)
    counts = _counts(saved, markers, classes, hidden=options.classifier == "hnb")
    levels = counts.single.shape[2]
    memberships = np.zeros((*bins.known.shape, levels))
    for i, count in enumerate(bins.counts.tolist()):
        listed = saved["memberships"][i]
        memberships[i, :count] = checked_array(listed, (count, levels), "memberships", least=0)
    if "weights" not in saved and options.preset == "paper":
        return PublishedBayes(counts, bins.counts)
    weights = checked_array(saved["weights"], (markers, classes), "weights")
    offsets = checked_array(saved["offsets"], (markers, classes), "offsets")
    return WeightedBayes(memberships, counts, Weights(weights.T[None], offsets.T[None]))


def _counts(saved: Mapping[str, Any], markers: int, classes: int, hidden: bool) -> Counts:
    levels = len(saved["counts"][0][0])
    class_counts = checked_array(saved["class_counts"], (classes,), "class_counts", least=1)
    single = checked_array(saved["counts"], (markers, classes, levels), "counts", least=0)
    if not hidden:
        return Counts(class_counts, single.swapaxes(0, 1), None)
    with_earlier = np.zeros((classes, markers, levels, markers, levels))
    for i in range(markers):
        shape = classes, levels, i, levels
        flat = checked_array(
            saved["pair_counts"][i], (int(np.prod(shape)),), "pair_counts", least=0
        )
        with_earlier[:, i, :, :i] = flat.reshape(shape)
    pairs = with_earlier + with_earlier.transpose(0, 3, 4, 1, 2)
    return Counts(class_counts, single.swapaxes(0, 1), pairs)
