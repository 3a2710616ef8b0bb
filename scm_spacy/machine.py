"""What this process may use of the machine."""

import os


def cores() -> int:
    """The number of cores that it may run on, which a job scheduler can set below the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
