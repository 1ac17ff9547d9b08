"""Where groups of files are run: in processes of this machine, or on a Dask cluster."""

import multiprocessing
import signal
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ProcessPoolExecutor
from importlib import import_module

from graphstore.batch.job import Job
from graphstore.errors import Error
from graphstore.sources import Source

Outcomes = Sequence[bytes | Error]


class Processes:
    """A process that dies, say for lack of memory, costs only the file that killed it."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._executor = _pool(count)

    def submit(self, job: Job, sources: list[Source]) -> Future[Outcomes]:
        try:
            return self._executor.submit(job.run, sources)
        except BrokenExecutor:
            self._executor = _pool(self.count)
            return self._executor.submit(job.run, sources)

    def outcomes(self, future: Future[Outcomes], job: Job, sources: list[Source]) -> Outcomes:
        try:
            return future.result()
        except (BrokenExecutor, MemoryError):
            return _isolated(job, sources)

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)


def _pool(count: int) -> Executor:
    # On Ctrl-C a worker is to end without a word.
    quiet = (signal.SIGINT, signal.SIG_DFL)
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), signal.signal, quiet)


def _isolated(job: Job, sources: list[Source]) -> Outcomes:
    try:
        with _pool(1) as executor:
            return executor.submit(job.run, sources).result()
    except (BrokenExecutor, MemoryError):
        if len(sources) <= 1:
            return [Error(f"the process for {source.file} died; it may have run out of memory") for source in sources]
    half = len(sources) // 2
    return [*_isolated(job, sources[:half]), *_isolated(job, sources[half:])]


class Cluster:
    """Dask itself runs a group again when its worker dies."""

    def __init__(self, address: str) -> None:
        try:
            self._dask = import_module("distributed")
        except ImportError:
            raise Error("--scheduler needs Dask; run `pip install distributed`") from None
        try:
            self._client = self._dask.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise Error(f"can't reach a Dask scheduler at {address}: {error}") from None
        self._executor: Executor = self._client.get_executor(pure=False)
        self.count = max(sum(self._client.nthreads().values()), 1)

    def submit(self, job: Job, sources: list[Source]) -> Future[Outcomes]:
        return self._executor.submit(job.run, sources)

    def outcomes(self, future: Future[Outcomes], job: Job, sources: list[Source]) -> Outcomes:
        try:
            return future.result()
        except (self._dask.KilledWorker, CancelledError, MemoryError, OSError) as error:
            return [Error(f"the cluster failed to run {source.file}: {error!r}") for source in sources]

    def close(self) -> None:
        self._client.close()
