"""A matrix that is mostly zeros, of which only a block at a time is ever dense."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayestwostep.arrays import EVERY, Floats, Index, Numbers, as_slice
from bayestwostep.data.matrix import Matrix

_FEW_COLUMNS = 1 / 8  # below this share, picking the columns first copies less


@dataclass(frozen=True, eq=False)
class SparseMatrix(Matrix):
    stored: Any  # SciPy's compressed rows, in single precision

    @staticmethod
    def of_any(values: Any) -> Matrix:
        """From any of SciPy's kinds. An array stays dense."""
        if isinstance(values, np.ndarray):
            return Matrix.of(values)
        stored = values.astype(np.float32, copy=False).tocsr()
        return SparseMatrix(stored, np.arange(stored.shape[0]), np.arange(stored.shape[1]))

    def transposed(self) -> Matrix:
        return SparseMatrix(self.stored.T.tocsr(), self.columns, self.rows)

    def take_stored(self, features: Index = EVERY) -> Numbers:
        rows = self.rows[features]
        if len(self.columns) >= _FEW_COLUMNS * self.stored.shape[1]:
            dense: Floats = self.stored[rows].toarray()
            columns = as_slice(self.columns)
            return dense[:, columns] if isinstance(columns, slice) else dense.take(columns, axis=1)
        if len(rows) > self.stored.shape[0] / 2:
            return np.asarray(self.stored[:, self.columns][rows].toarray())
        return np.asarray(self.stored[rows][:, self.columns].toarray())

    def compacted(self) -> Matrix:
        return self


class SparseStore:
    """Collects dense blocks of rows, as `RowStore` does, and keeps only what is not zero."""

    def __init__(self) -> None:
        self._blocks: list[Any] = []

    def append(self, rows: Numbers) -> None:
        from scipy.sparse import csr_array

        places = np.flatnonzero(rows != 0)  # several times quicker than SciPy's own way
        starts = np.searchsorted(places, np.arange(len(rows) + 1) * rows.shape[1]).astype(np.int32)
        columns = (places % rows.shape[1]).astype(np.int32)
        self._blocks.append(csr_array((rows.ravel()[places], columns, starts), shape=rows.shape))

    def finish(self) -> Any:
        from scipy.sparse import vstack

        blocks, self._blocks = self._blocks, []
        return vstack(blocks, format="csr")


def is_sparse(matrix: Matrix) -> bool:
    return isinstance(matrix, SparseMatrix)
