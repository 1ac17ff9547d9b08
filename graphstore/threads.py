"""Array work releases the interpreter's lock, so independent parts of it can share the cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import TypeVar

S = TypeVar("S")
T = TypeVar("T")


def in_background(work: Callable[[], T]) -> Future[T]:
    executor = ThreadPoolExecutor(1)
    try:
        return executor.submit(work)
    finally:
        executor.shutdown(wait=False)


def mapped_ahead(work: Callable[[S], T], items: Iterable[S], ahead: int = 2) -> Iterator[T]:
    """Like `map`, with the next few results worked out while one is being used."""
    pending: deque[Future[T]] = deque()
    for item in items:
        pending.append(in_background(partial(work, item)))
        if len(pending) >= ahead:
            yield pending.popleft().result()
    yield from (future.result() for future in pending)
