"""How much of the machine this process may use."""

import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_NO_LIMIT = 1 << 60


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def address_space() -> int | None:
    """In bytes, if `ulimit -v` limits it."""
    if sys.platform == "win32":
        return None
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return None if limit == resource.RLIM_INFINITY else limit


@cache
def container_memory() -> int | None:
    """In bytes, if a container limits it."""
    for path in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):
            if (limit := int(Path(path).read_text())) < _NO_LIMIT:
                return limit
    return None


def memory() -> int | None:
    """In bytes, where the system says."""
    if sys.platform == "win32":
        return None
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min(installed, container_memory() or installed)
