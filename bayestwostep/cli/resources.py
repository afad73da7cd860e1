"""Settings of the whole process, which only the command line may change."""

import gc
import os
import sys
from contextlib import suppress

_ONE_THREAD = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "ARROW_IO_THREADS",
)
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # from glibc's malloc.h
_ROOM_FOR_A_LIBRARY = 128 << 20  # SciPy's OpenBLAS takes about 60 MB, and Arrow more


def prepare_process() -> None:
    """Call before numpy loads. --threads runs whole tasks side by side, never library pools."""
    os.environ.update(dict.fromkeys(_ONE_THREAD, "1"))
    # Arrow's own allocators start a thread and reserve a gigabyte of address space.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    os.environ.setdefault("JE_ARROW_MALLOC_CONF", "background_thread:false")
    sys.meta_path.insert(0, _OpenBlasGuard())
    gc.set_threshold(200_000)  # a wide table makes millions of objects, and hardly any cycle
    with suppress(AttributeError):  # only glibc has mallopt
        import ctypes

        # Keep freed blocks: mapping each temporary array afresh costs more than filling it.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, 32 << 20)
        mallopt(_TRIM_THRESHOLD, 64 << 20)
        mallopt(_ARENA_MAX, 1)


def is_short_of_memory() -> bool:
    """Whether the limits leave too little room to load a large library. No page is touched."""
    try:
        bytes(_ROOM_FOR_A_LIBRARY)
    except MemoryError:
        return True
    return False


class _OpenBlasGuard:
    """SciPy's OpenBLAS asks for a buffer as it loads, and if refused asks for ever, deaf to Ctrl-C.

    This is an import hook because scikit-learn and AnnData load it too.
    """

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name in ("scipy.linalg", "scipy.special") and is_short_of_memory():
            raise MemoryError
