"""Values in the narrowest type that loses nothing, in memory or in a mapped temporary file."""

import mmap
import tempfile
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from bayestwostep.arrays import MISSING, Floats, Numbers, as_floats
from bayestwostep.data.matrix import Matrix
from bayestwostep.errors import DataError

SPILL_BYTES = 800 << 20  # with its working copies, what a login node's usual 2 GB allows
MOST_CELLS = 20_000_000_000  # 20,000 samples of a million features
_SHORTEST_WRITE, _LONGEST_WRITE = 64 << 10, 256 << 10


def narrowed(values: Numbers, at_least: DTypeLike = np.uint8) -> Numbers:
    """The values in the narrowest of uint8, float32 and float64 that loses nothing."""
    if at_least == np.uint8 and values.dtype == np.uint8:
        return values
    floats = as_floats(values)
    if at_least == np.float64 or floats.dtype == at_least:
        return floats.astype(at_least, copy=False)
    missing = np.isnan(floats)
    with np.errstate(invalid="ignore", over="ignore"):
        if at_least == np.uint8:
            small = floats.astype(np.uint8)
            fits = (small == floats) & (small != MISSING)
            if (fits | missing).all():
                small[missing] = MISSING
                return small
        single: Floats = floats.astype(np.float32)
    return single if ((single == floats) | missing).all() else floats


class RowStore:
    """Collects rows in the narrowest type: in memory, and past SPILL_BYTES in a temporary file."""

    def __init__(self, width: int, expected_rows: int = 0) -> None:
        self.width, self.expected_rows = width, expected_rows
        self._start(np.uint8)

    def _start(self, dtype: DTypeLike) -> None:
        self.rows = 0
        self._dtype = dtype
        self._growing = bytearray()
        self._allotted: Numbers | None = None
        self._file: IO[bytes] | None = None

    def append(self, rows: Numbers) -> None:
        cells = max(self.rows + len(rows), self.expected_rows) * self.width
        if cells > MOST_CELLS:
            raise DataError(f"the table has more than {MOST_CELLS:,} cells, which is the limit.")
        rows = np.ascontiguousarray(narrowed(rows, self._dtype))
        if rows.dtype != self._dtype:
            self._widen(rows.dtype)
        if self._file is None and cells * rows.itemsize > SPILL_BYTES:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            self._spill(self._file, memoryview(self._growing))
            self._growing = bytearray()
        if self._file is not None:
            self._spill(self._file, rows.data)
        elif self.expected_rows:  # numpy asks for huge pages, which fill several times faster
            if self._allotted is None:
                self._allotted = np.empty((self.expected_rows, self.width), self._dtype)
            self._allotted[self.rows : self.rows + len(rows)] = rows
        else:
            self._growing += rows.data
        self.rows += len(rows)

    def _spill(self, file: IO[bytes], values: memoryview) -> None:
        """Linux maps all of a write when one value is read, so a write is a small part of a row."""
        raw = np.frombuffer(values, np.uint8)
        length = min(max(self.width, _SHORTEST_WRITE), _LONGEST_WRITE)
        power_of_two = 1 << (length.bit_length() - 1)
        for start in range(0, len(raw), power_of_two):
            file.write(raw[start : start + power_of_two].data)

    def _widen(self, dtype: DTypeLike) -> None:
        earlier = Matrix.of(self.finish())
        self._start(dtype)
        for _, block in earlier.blocks():
            self.append(block)

    def finish(self) -> Numbers:
        """The rows, (rows, width)."""
        if self._allotted is not None:
            return self._allotted[: self.rows]
        buffer: bytearray | mmap.mmap = self._growing
        if self._file is not None:
            with self._file as file:
                file.flush()
                if self.rows:
                    buffer = mmap.mmap(file.fileno(), 0)
        return np.ndarray((self.rows, self.width), self._dtype, buffer)
