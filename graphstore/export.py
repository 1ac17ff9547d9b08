"""The graph's tables as frames and as files."""

import difflib
import re
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

import polars as pl

from graphstore.engine.schema import EDGES, NODES
from graphstore.engine.views import Views
from graphstore.errors import Error
from graphstore.files import replacing
from graphstore.formats import FORMULA_STARTS, TABLE_FORMATS
from graphstore.ir.tables import Tables
from graphstore.progress import stage
from graphstore.threads import mapped_ahead

LABELS = (*NODES, *EDGES)

_FORMULA = f"^([{re.escape(''.join(FORMULA_STARTS))}])"


def lazy_tables(views: Views) -> dict[str, pl.LazyFrame]:
    return {label: pl.defer(partial(_table, views, label), schema=_schemas()[label]) for label in LABELS}


@cache
def _schemas() -> dict[str, pl.Schema]:
    return {label: table.schema for label, table in Views(Tables.empty()).everything().items()}


def _table(views: Views, label: str) -> pl.DataFrame:
    return views.nodes(label) if label in NODES else views.edges(label)


def export_tables(views: Callable[[], Views], labels: Iterable[str], folder: Path, format: str) -> list[Path]:
    """No file takes its place until all are written."""
    if format not in TABLE_FORMATS:
        raise Error(f"there is no format '{format}'; choose one of {', '.join(TABLE_FORMATS)}")
    paths = {_checked(label): folder / f"{label}.{format}" for label in labels}
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Error(f"can't make the folder {folder}: {error.strerror}") from None
    with ExitStack() as drafts:
        for path, table in zip(paths.values(), mapped_ahead(partial(_table, views()), paths), strict=True):
            with stage(f"writing {path.name}"):
                write_table(table, drafts.enter_context(replacing(path)), format)
    return list(paths.values())


def _checked(label: str) -> str:
    if label not in LABELS:
        close = difflib.get_close_matches(label, LABELS, 1)
        hint = f"did you mean {close[0]}?" if close else f"choose among {', '.join(LABELS)}"
        raise Error(f"there is no table '{label}'; {hint}")
    return label


def write_table(table: pl.DataFrame, path: Path, format: str) -> None:
    try:
        with path.open("wb") as file:
            if format == "parquet":
                table.write_parquet(file)
            elif format == "arrow":
                # Not every reader of Arrow knows string views.
                table.write_ipc(file, compat_level=pl.CompatLevel.oldest())
            else:
                as_cells(table).write_csv(file)
    except pl.exceptions.PolarsError as error:
        raise OSError(str(error)) from None


def as_cells(table: pl.DataFrame) -> pl.DataFrame:
    lists = pl.col(pl.List(pl.Int64)).cast(pl.List(pl.String)).list.join(", ")
    # Looking is many times faster than replacing, and there is mostly nothing to replace.
    risky = (text for text in table.select(pl.col(pl.String)) if text.str.head(1).unique().is_in(FORMULA_STARTS).any())
    return table.with_columns(*(text.str.replace(_FORMULA, "'$1") for text in risky), ("[" + lists + "]").name.keep())
