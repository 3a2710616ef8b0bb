"""Settings for the whole process, which suit a command but are not a library's to make."""

import ctypes
import gc
import os
import sys

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def tune_process() -> None:
    """Call this before NumPy and Arrow are imported."""
    # A run makes millions of short-lived objects and next to no cycles.
    gc.set_threshold(200_000)
    # Idle BLAS threads spin, and take a core from the workers at start-up.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Each shard frees megabytes that the next one needs. Handing them back to the system and
    # asking for them again costs a tenth of the run.
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "5000")
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 16 << 20)
        mallopt(_M_TRIM_THRESHOLD, 64 << 20)
