"""Lets whoever is watching know what a long job is doing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_stages: ContextVar[tuple[str, ...]] = ContextVar("stages", default=())
_watcher: ContextVar[Callable[[str], None] | None] = ContextVar("watcher", default=None)


@contextmanager
def stage(doing: str) -> Iterator[None]:
    token = _stages.set((*_stages.get(), doing))
    try:
        _tell()
        yield
    finally:
        _stages.reset(token)
        _tell()


@contextmanager
def watched(watcher: Callable[[str], None]) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def _tell() -> None:
    if watcher := _watcher.get():
        watcher(": ".join(_stages.get()))
