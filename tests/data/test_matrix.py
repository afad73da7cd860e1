"""The matrix, in memory and spilled."""

import numpy as np

from bayestwostep.data import matrix, storage


def test_a_spilled_matrix_reads_like_an_array(rng, monkeypatch):
    monkeypatch.setattr(storage, "SPILL_BYTES", 300)
    monkeypatch.setattr(matrix, "_RELEASE_BYTES", 500)
    values = rng.integers(9, size=(30, 20)).astype(float)
    values[3, 3], values[12, 0], values[25, 1] = np.nan, 0.5, 0.1  # bytes, floats, then doubles
    store = storage.RowStore(20)
    for start in range(0, 30, 5):
        store.append(values[start : start + 5])
    stored = matrix.Matrix.of(store.finish())
    for view, array in ((stored, values), (stored.transposed(), values.T)):
        for rows in (slice(2, 9), rng.permutation(20)[:7]):
            for columns in (slice(1, 15), rng.permutation(20), np.array([7, 2])):
                np.testing.assert_array_equal(
                    view.subset(rows, columns).take(), array[rows][:, columns]
                )
