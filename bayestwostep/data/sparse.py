"""Matrices that keep only the cells that are not zero, so that work can follow those."""

from collections.abc import Callable
from dataclasses import field
from typing import Any, TypeVar

import numpy as np

from bayestwostep.arrays import EVERY, Floats, Index, Ints, Numbers, as_slice, spans_of
from bayestwostep.data.matrix import Matrix
from bayestwostep.records import mutable_record, record

RUN_CELLS = 1 << 16  # stored cells, whose copies in double precision stay in the processor's cache
_FAR_FEWER = 1 / 8  # of the cells that the other layout would read
_SCANS_PER_TURN = 8  # the other layout costs about so many scans of the cells to make
_REMEMBERED = 5  # results of `of_every_sample`, each of which may be as large as the matrix

Facts = TypeVar("Facts")


@record
class SparseMatrix(Matrix):
    """In single precision. A missing value is a stored NaN, and zeros may be stored too."""

    stored: Any

    @staticmethod
    def of_any(values: Any) -> Matrix:
        """From any of SciPy's kinds. An array stays dense."""
        if isinstance(values, np.ndarray):
            return Matrix.of(values)
        stored = values if values.format == "csr" else values.tocsc()
        return _Compressed.holding(stored.astype(np.float32, copy=False))

    def compressed(self) -> Any:
        """SciPy's compressed rows, (features, samples), with each row's cells in any order.

        They may be `stored`: do not change them.
        """
        raise NotImplementedError

    def of_every_sample(self, find: "Callable[[SparseMatrix], Facts]") -> tuple[Facts, Ints]:
        """What `find` makes of these features, and where these samples are among its own.

        It may be given further samples, so that all the folds can share its result. It must
        therefore take each sample alone.
        """
        return find(self), np.arange(len(self.columns))

    def transposed(self) -> Matrix:
        return SparseMatrix.of_any(self.compressed().T)

    def compacted(self) -> Matrix:
        return self


@mutable_record
class _Shared:
    """What all the subsets of one matrix have worked out."""

    turned: "_Compressed | None" = None  # the same values, compressed along the other axis
    scans: float = 0  # of all the cells, that `turned` would have spared
    facts: dict[object, Any] = field(default_factory=dict)  # the last that were used come last


@record
class _Compressed(SparseMatrix):
    """`stored` is compressed by feature or by sample. The other layout is made once it pays."""

    shared: _Shared

    @staticmethod
    def holding(stored: Any, turned: "_Compressed | None" = None) -> "_Compressed":
        rows, columns = map(np.arange, stored.shape)
        return _Compressed(stored, rows, columns, _Shared(turned))

    def _cut(self, rows: Ints, columns: Ints) -> Any:
        """These cells of `stored`, in its layout."""
        if self.stored.format == "csr":
            return _chosen(self.stored, rows, columns)
        return _chosen(self.stored.T, columns, rows).T

    def _cut_from_turned(self, rows: Ints, columns: Ints) -> Any:
        if (turned := self.shared.turned) is None:
            other = self.stored.tocsc() if self.stored.format == "csr" else self.stored.tocsr()
            turned = self.shared.turned = _Compressed.holding(other)
        return turned._cut(turned.rows[rows], turned.columns[columns])

    def compressed(self) -> Any:
        cut = self._cut if self.stored.format == "csr" else self._cut_from_turned
        return cut(self.rows, self.columns)

    def take_stored(self, features: Index = EVERY) -> Numbers:
        rows, columns, shared = self.rows[features], self.columns, self.shared
        shares = np.array([len(rows), len(columns)]) / np.maximum(self.stored.shape, 1)
        scanned, wanted = shares if self.stored.format == "csr" else shares[::-1]
        if wanted < _FAR_FEWER * scanned:
            shared.scans += scanned
            if shared.turned is not None or shared.scans > _SCANS_PER_TURN:
                return np.asarray(self._cut_from_turned(rows, columns).toarray())
        if self.stored.format == "csr" and wanted > 1 / 2:  # picking dense columns is then quicker
            dense: Floats = self._cut(rows, np.arange(self.stored.shape[1])).toarray()
            return dense if _is_every(columns, dense.shape[1]) else dense.take(columns, axis=1)
        return np.asarray(self._cut(rows, columns).toarray())

    def of_every_sample(self, find: Callable[[SparseMatrix], Facts]) -> tuple[Facts, Ints]:
        facts, key = self.shared.facts, (find, self.rows.tobytes())
        if (found := facts.pop(key, None)) is None:
            every = np.arange(self.stored.shape[1])
            found = find(_Compressed(self.stored, self.rows, every, self.shared))
        facts[key] = found
        for oldest in list(facts)[:-_REMEMBERED]:
            del facts[oldest]
        return found, self.columns

    def transposed(self) -> Matrix:
        return _Compressed.holding(self.stored.T).subset(self.columns, self.rows)

    def compacted(self) -> Matrix:
        """By feature, with the cells in the samples' order, so that the file's changes no sum."""
        by_sample = self._cut(self.rows, self.columns).tocsc()
        by_feature = by_sample.tocsr()
        by_feature.sum_duplicates()
        turned = self if self.stored.format == "csc" else _Compressed.holding(by_sample)
        return _Compressed.holding(by_feature, turned)


def _chosen(compressed_rows: Any, rows: Ints, columns: Ints) -> Any:
    """Nothing is copied for an axis that is wanted whole."""
    height, width = compressed_rows.shape
    if _is_every(columns, width):
        return compressed_rows if _is_every(rows, height) else compressed_rows[rows]
    if 2 * len(rows) > height and len(columns) * height < len(rows) * width:  # the smaller copy
        return _chosen(compressed_rows[:, columns], rows, np.arange(len(columns)))
    return _chosen(compressed_rows, rows, np.arange(width))[:, as_slice(columns)]


def _is_every(chosen: Ints, count: int) -> bool:
    return len(chosen) == count and bool((chosen == np.arange(count)).all())


@record
class ScaledMatrix(SparseMatrix):
    """A sparse matrix x `numerator` / each sample's divisor, worked out only where it is read."""

    whole: SparseMatrix  # which `rows` and `columns` index
    numerator: float
    divisors: Floats  # (samples of the whole,) NaN makes a sample missing throughout

    @staticmethod
    def of_whole(whole: SparseMatrix, numerator: float, divisors: Floats) -> Matrix:
        rows, columns = map(np.arange, whole.shape)
        return ScaledMatrix(whole.stored, rows, columns, whole, numerator, divisors)

    def _scaled(self, values: Floats, divisors: Floats) -> Floats:
        scaled: Floats = np.multiply(values, self.numerator, dtype=float)
        scaled /= divisors
        return scaled

    def take_stored(self, features: Index = EVERY) -> Numbers:
        values = self.whole.subset(self.rows[features], self.columns).take()
        divisors = self.divisors[self.columns]
        for span in spans_of(len(values), RUN_CELLS // max(len(divisors), 1)):
            values[span] = self._scaled(values[span], divisors)
        return values

    def compressed(self) -> Any:
        from scipy.sparse import csr_array

        part, divisors = self.whole.subset(self.rows, self.columns), self.divisors[self.columns]
        assert isinstance(part, SparseMatrix)
        cells = part.compressed()
        values = np.empty_like(cells.data)
        for run in spans_of(len(values), RUN_CELLS):
            values[run] = self._scaled(cells.data[run], divisors.take(cells.indices[run]))
        scaled = csr_array((values, cells.indices, cells.indptr), cells.shape)
        if not np.isnan(divisors).any():
            return scaled
        gaps = csr_array(np.where(np.isnan(divisors), np.nan, 0).astype(np.float32)[None])
        return scaled + gaps[np.zeros(len(self.rows), int)]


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
