"""The graph's tables as files."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import polars as pl

from graphstore.errors import Error
from graphstore.files import replacing
from graphstore.progress import stage


def export_tables(tables: Mapping[str, pl.DataFrame], folder: Path) -> list[Path]:
    """No file takes its place until all are written."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Error(f"can't make the folder {folder}: {error.strerror}") from None
    paths = [folder / f"{label}.parquet" for label in tables]
    with ExitStack() as drafts:
        for path, table in zip(paths, tables.values(), strict=True):
            with stage(f"writing {path.name}"):
                write_parquet(table, drafts.enter_context(replacing(path)))
    return paths


def write_parquet(table: pl.DataFrame, path: Path) -> None:
    try:
        with path.open("wb") as file:
            table.write_parquet(file)
    except pl.exceptions.PolarsError as error:
        raise OSError(str(error)) from None
