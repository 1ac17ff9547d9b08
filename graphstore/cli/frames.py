"""Frames, written as a query's result is."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from graphstore.cli.output import write_result
from graphstore.engine.database import Result

if TYPE_CHECKING:
    import polars as pl


class _Framed:
    def __init__(self, frame: "pl.DataFrame") -> None:
        self._frame, self.columns = frame, frame.columns

    def rows(self) -> Iterator[tuple[Any, ...]]:
        return self._frame.iter_rows()

    def frame(self) -> "pl.DataFrame":
        return self._frame


def write_frame(frame: "pl.DataFrame", format: str | None, output: Path | None) -> None:
    write_result(cast(Result, _Framed(frame)), format, output)
