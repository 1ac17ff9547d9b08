"""Sets the command's process up for speed and low memory, and says so if memory runs out all the same."""

import ctypes
import gc
import mmap
import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from graphstore import machine
from graphstore.errors import Error

# Each heap keeps its own peak, but threads that share one wait for each other.
_HEAPS = max(machine.cores() // 2, 1)
# The libraries read these when they are imported.
_ENVIRONMENT = {
    # With huge pages, Polars' allocator takes far fewer page faults.
    "POLARS_THP": "1",
    # NumPy, Polars and Arrow take turns at large arrays, so what one has freed should soon serve the others.
    "_RJEM_MALLOC_CONF": f"narenas:{_HEAPS},dirty_decay_ms:100,muzzy_decay_ms:0",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    # Nothing here multiplies matrices, and idle threads would spin while the rest is imported.
    "OPENBLAS_NUM_THREADS": "1",
}
_M_ARENA_MAX, _PR_SET_PDEATHSIG = -8, 1
_SHORTAGE = re.compile(r"start new thread|spawn|Resource temporarily unavailable|map segment|alloc|[Mm]map")


def tune() -> None:
    # The big objects are arrays, which reference counts free. Looking for cycles among the rest only costs time.
    gc.set_threshold(1_000_000)
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    if "CS_GNU_LIBC_VERSION" in getattr(os, "confstr_names", ()):
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, _HEAPS)


@contextmanager
def reporting_shortage() -> Iterator[None]:
    """Under a limit on memory, the work is done in a child: libraries abort or exit, and a container kills."""
    limit = min(filter(None, (machine.address_space(), machine.container_memory())), default=None)
    shortage = Error(f"out of memory at the limit of {limit >> 20:,} MB" if limit else "out of memory")
    # Shared with the child, which sets it on every way out that Python takes.
    unwound = mmap.mmap(-1, 1)
    if limit and sys.platform == "linux" and (status := _outcome_of_child()) is not None:
        if not unwound[0] and (status > 0 or -status in (signal.SIGABRT, signal.SIGKILL, signal.SIGSEGV)):
            click.echo(Error(f"stopped short, most likely {shortage.message}"), err=True)
            sys.exit(1)
        sys.exit(status if status >= 0 else 128 - status)
    try:
        yield
    except SystemExit:
        raise
    except BaseException as error:
        if not isinstance(error, MemoryError) and not (limit and _SHORTAGE.search(str(error))):
            raise
        click.echo(shortage, err=True)
        unwound[0] = 1
        # Threads that failed to start would be waited for, and those that did may complain.
        os._exit(1)
    finally:
        unwound[0] = 1


def _outcome_of_child() -> int | None:
    """Its exit status, or minus the signal that ended it. None in the child, which dies with its parent."""
    if not (child := os.fork()):
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        return None
    # A terminal interrupts both processes itself.
    from_terminal = any(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))
    signal.signal(signal.SIGINT, signal.SIG_IGN if from_terminal else lambda number, _: os.kill(child, number))
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
