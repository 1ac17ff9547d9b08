"""Frames, which go where a query's result would."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from graphstore.cli.output import write_result

if TYPE_CHECKING:
    import polars as pl


class _AsResult:
    def __init__(self, frame: "pl.DataFrame") -> None:
        self.columns, self.rows, self.frame = frame.columns, frame.iter_rows, lambda: frame


def write_frame(frame: "pl.DataFrame", format: str | None, output: Path | None) -> None:
    if output is None and (format == "csv" or (format is None and not sys.stdout.isatty())):
        from graphstore.export import as_cells

        # A slice may have millions of rows, which Polars writes many times as fast as Python does.
        sys.stdout.buffer.writelines(
            as_cells(part).write_csv(include_header=not place).encode()
            for place, part in enumerate(frame.iter_slices(100_000) if len(frame) else [frame])
        )
        sys.stdout.flush()
    else:
        write_result(_AsResult(frame), format, output)  # type: ignore[arg-type]
