"""Hands groups of files to processes, a few at a time, and writes what comes back."""

from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from pathlib import Path

from graphstore.batch.job import Job
from graphstore.batch.workers import Cluster, Outcomes, Processes
from graphstore.errors import Error
from graphstore.files import write_chunks
from graphstore.inputs.files import source_of
from graphstore.machine import cores
from graphstore.progress import stage
from graphstore.sources import COMPRESSIONS, Source

_GROUP_FILES = 250
_GROUP_BYTES = 8 << 20
_PACKING_RATIO = 20
_POLL_SECONDS = 0.5


def run_batch(
    job: Job, outputs: Mapping[Path, Path], *, jobs: int | None = None, scheduler: str | None = None
) -> Iterator[Error]:
    """Yields an error for each file that fails, and goes on with the rest."""
    with closing(Cluster(scheduler) if scheduler else Processes(jobs or cores())) as workers:
        groups = deque(_groups(list(outputs), workers.count))
        running: dict[Future[Outcomes], tuple[list[Path], list[Source]]] = {}
        done = 0
        while groups or running:
            while groups and len(running) <= workers.count:
                files, sources, unread = _read(groups.popleft())
                yield from unread
                running[workers.submit(job, sources)] = files, sources
            with stage(f"{done:,} of {len(outputs):,} files"):
                finished, _ = wait(running, _POLL_SECONDS, FIRST_COMPLETED)
            for future in finished:
                files, sources = running.pop(future)
                done += len(files)
                yield from _written(files, workers.outcomes(future, job, sources), outputs)


def _groups(files: list[Path], workers: int) -> Iterator[list[Path]]:
    most = min(_GROUP_FILES, -(-len(files) // workers))
    group: list[Path] = []
    size = 0
    for file in files:
        weight = file.stat().st_size * (_PACKING_RATIO if file.suffix in COMPRESSIONS else 1) if file.is_file() else 0
        if group and (len(group) == most or size + weight > _GROUP_BYTES):
            yield group
            group, size = [], 0
        group.append(file)
        size += weight
    if group:
        yield group


def _read(group: list[Path]) -> tuple[list[Path], list[Source], list[Error]]:
    """The text travels with the task, so workers need not see the files."""
    files, sources, errors = [], [], []
    for file in group:
        try:
            source = source_of(file)
        except Error as error:
            errors.append(error)
        else:
            files.append(file)
            sources.append(Source(source.program, source.file, source.data))
    return files, sources, errors


def _written(files: list[Path], outcomes: Outcomes, outputs: Mapping[Path, Path]) -> Iterator[Error]:
    for file, outcome in zip(files, outcomes, strict=True):
        if isinstance(outcome, Error):
            yield outcome
            continue
        try:
            outputs[file].parent.mkdir(parents=True, exist_ok=True)
            write_chunks(outputs[file], [outcome])
        except OSError as error:
            yield Error(f"can't make the folder {outputs[file].parent}: {error.strerror}")
        except Error as error:
            yield error
