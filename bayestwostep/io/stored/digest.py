"""A digest of a table's content, which is the same in any format or layout."""

import json

import numpy as np
from xxhash import xxh3_128

from bayestwostep.data.dataset import Dataset
from bayestwostep.data.matrix import Matrix
from bayestwostep.tasks.runner import SERIAL, Runner

_SPAN_CELLS = 1 << 23  # part of the table format


def digest_of(table: Dataset, runner: Runner = SERIAL) -> str:
    """Of the names, the labels, and the values in single precision."""
    features, labels = table.features, None if table.label is None else table.labels
    names = [features.names, list(table.samples.ids), labels, list(features.levels.items())]
    if table.event is not None:
        names.append(table.samples.annotations[table.event])
    parts = runner.for_spans(_digest_of_span, table.matrix, table.matrix.spans(_SPAN_CELLS))
    return xxh3_128(json.dumps(names).encode() + b"".join(parts)).hexdigest()


def _digest_of_span(matrix: Matrix, span: slice) -> bytes:
    hashed = xxh3_128()
    for _, block in matrix.subset(span).blocks():
        with np.errstate(over="ignore"):
            single = np.add(block, 0, dtype=np.float32)  # adding turns -0 into 0
        single[np.isnan(single)] = np.nan  # which has many bit patterns
        hashed.update(single.data)
    return hashed.digest()
