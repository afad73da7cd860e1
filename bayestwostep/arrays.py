"""Names for array types, by what they hold, and the numpy setting that kernels run under."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating]
Ints: TypeAlias = NDArray[np.signedinteger]
Bools: TypeAlias = NDArray[np.bool_]
Codes: TypeAlias = NDArray[np.uint8]  # one byte per cell: a bin, a state, or MISSING
Bitsets: TypeAlias = NDArray[np.uint64]  # 64 samples to a word
Numbers: TypeAlias = NDArray[np.integer | np.floating]
Index: TypeAlias = slice | Ints | Bools

MISSING = 255
EVERY = slice(None)


@contextmanager
def small_buffers() -> Iterator[None]:
    """By default numpy copies a broadcast column into a buffer, which slows comparisons by half."""
    with np.errstate():
        np.setbufsize(1024)
        yield
