"""Results, which go to stdout or to a file."""

import csv
import io
import itertools
import json
import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, TextIO

from graphstore.engine.database import Result
from graphstore.errors import printable
from graphstore.files import replacing, write_chunks
from graphstore.formats import FORMULA_STARTS
from graphstore.progress import stage

_TABLE_ROWS = 1000
_CELL_WIDTH = 200

Rows = Iterable[Sequence[Any]]


def write_text(chunks: Iterator[bytes | memoryview], output: Path | None) -> None:
    if output:
        with stage(f"writing {output.name}"):
            write_chunks(output, chunks)
    else:
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.flush()


def write_result(result: Result, format: str | None, output: Path | None = None) -> None:
    if output is None:
        write_rows(result.columns, result.rows(), format)
    elif format is None and output.suffix in (".parquet", ".arrow"):
        from graphstore.export import write_table

        with replacing(output) as draft:
            write_table(result.frame(), draft, output.suffix[1:])
    else:
        with replacing(output) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            _WRITERS[format or ("json" if output.suffix == ".json" else "csv")](result.columns, result.rows(), file)


def write_rows(columns: Sequence[str], rows: Rows, format: str | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")
    _WRITERS[format or ("table" if sys.stdout.isatty() else "csv")](columns, rows, sys.stdout)
    sys.stdout.flush()


def _plain(cell: Any) -> Any:
    """The cell in JSON's own types."""
    if isinstance(cell, Decimal):
        return int(cell) if cell == int(cell) else float(cell)
    if isinstance(cell, list):
        return [_plain(item) for item in cell]
    if isinstance(cell, dict):
        return {str(key): _plain(value) for key, value in cell.items()}
    if isinstance(cell, float) and not math.isfinite(cell):
        return str(cell)
    return cell if isinstance(cell, str | int | float | None) else str(cell)


def _text(cell: Any) -> str:
    cell = _plain(cell)
    return "" if cell is None else cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)


def _write_csv(columns: Sequence[str], rows: Rows, file: TextIO) -> None:
    def guarded(cell: Any) -> Any:
        if isinstance(cell, str):
            return "'" + cell if cell.startswith(FORMULA_STARTS) else cell
        return cell if type(cell) is int else _text(cell)

    csv.writer(file, lineterminator="\n").writerows(map(guarded, row) for row in itertools.chain([columns], rows))


def _write_json(columns: Sequence[str], rows: Rows, file: TextIO) -> None:
    file.write("[")
    for place, row in enumerate(rows):
        record = json.dumps(dict(zip(columns, map(_plain, row), strict=True)), ensure_ascii=False)
        file.write(f"{',' if place else ''}\n  {record}")
    file.write("\n]\n")


def _write_table(columns: Sequence[str], rows: Rows, file: TextIO) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = iter(rows)
    shown = list(itertools.islice(rows, _TABLE_ROWS if file.isatty() else None))
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, column in enumerate(columns):
        numeric = any(isinstance(row[place], int | float | Decimal) for row in shown[:_TABLE_ROWS])
        table.add_column(Text(printable(column)), justify="right" if numeric else "left", overflow="fold")
    for row in shown:
        cells = (printable(_text(cell)) for cell in row)
        table.add_row(
            *(Text(cell[:_CELL_WIDTH] + "..." if len(cell) > _CELL_WIDTH and file.isatty() else cell) for cell in cells)
        )
    console = Console(file=file, width=None if file.isatty() else sys.maxsize)
    with console.capture() as captured:
        console.print(table)
    file.writelines(line.rstrip() + "\n" for line in captured.get().splitlines())
    if next(rows, None) is not None:
        console.print(
            f"These are the first {_TABLE_ROWS:,} rows; --format csv gives them all.",
            style="dim",
            highlight=False,
        )


_WRITERS = {"table": _write_table, "csv": _write_csv, "json": _write_json}
