"""Progress and messages, which go to stderr, and only when a person is there to see them."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from graphstore.errors import printable
from graphstore.progress import watched

if TYPE_CHECKING:
    from rich.status import Status

_QUIET_SECONDS = 0.5


class _Spinner:
    """Appears once a stage has taken a while, and goes when no stage is under way, so that output is clean."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._doing = ""
        self._status: Status | None = None
        self._timer = threading.Timer(_QUIET_SECONDS, lambda: self.show(None))
        self._timer.daemon = True
        self._timer.start()
        self._due = False

    def show(self, doing: str | None) -> None:
        with self._lock:
            self._due |= doing is None
            self._doing = self._doing if doing is None else doing
            if self._due and self._doing:
                from rich.console import Console
                from rich.status import Status
                from rich.text import Text

                self._status = self._status or Status("", console=Console(stderr=True))
                self._status.update(Text(printable(self._doing)))
                self._status.start()
            elif self._status:
                self._status.stop()


@contextmanager
def showing_progress() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    spinner = _Spinner()
    try:
        with watched(spinner.show):
            yield
    finally:
        spinner.show("")


def tell(message: object, *, always: bool = False) -> None:
    if always or sys.stderr.isatty():
        click.echo(printable(str(message)), err=True)
