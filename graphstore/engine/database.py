"""Every call to Kùzu."""

import importlib.util  # noqa: F401 - without it, Kùzu can fail to copy from Arrow
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import kuzu

from graphstore.engine.schema import EDGES, NODES

if TYPE_CHECKING:
    import polars as pl


# Kùzu maps this much for each database. Its default of 8 TB allows a process only a few of them.
_ADDRESS_SPACE = 1 << 37


class KuzuError(Exception):
    pass


class Result:
    def __init__(self, result: kuzu.QueryResult) -> None:
        self._result = result
        self.columns = result.get_column_names()

    def __len__(self) -> int:
        return self._result.get_num_tuples()

    def rows(self) -> Iterator[list[Any]]:
        return iter(self._result)  # type: ignore[arg-type]

    def frame(self) -> "pl.DataFrame":
        import polars as pl

        frame = pl.DataFrame(self._result.get_as_arrow(-1))
        # Kùzu sums integers in 128 bits, which Arrow can carry only as decimals.
        sums = (
            column for column, type in zip(frame, self._result.get_column_data_types(), strict=True) if type == "INT128"
        )
        narrowed = ((column, column.cast(pl.Int64, strict=False)) for column in sums)
        return frame.with_columns(new for old, new in narrowed if new.null_count() == old.null_count())


class Database:
    """In memory, unless a path is given."""

    def __init__(self, path: Path | None = None, *, read_only: bool = False) -> None:
        try:
            self._database = kuzu.Database(path, read_only=read_only, max_db_size=_ADDRESS_SPACE)
        except RuntimeError as error:
            raise KuzuError(str(error)) from None
        self._connection = kuzu.Connection(self._database, num_threads=_cores())

    def close(self) -> None:
        self._connection.close()
        self._database.close()

    def execute(self, statement: str, parameters: Mapping[str, Any] | None = None) -> Result:
        try:
            result = self._connection.execute(statement, dict(parameters or {}))
        except RuntimeError as error:
            raise KuzuError(str(error)) from None
        assert isinstance(result, kuzu.QueryResult)
        return Result(result)

    def add_nodes(self, label: str, nodes: "pl.DataFrame") -> None:
        types = {name: NODES[label].properties[name].type for name in nodes.columns}
        self._create(f"NODE TABLE `{label}`", [*_declarations(types), "PRIMARY KEY (id)"], label, nodes)

    def add_edges(self, label: str, edges: "pl.DataFrame") -> None:
        edge = EDGES[label]
        types = {name: property.type for name, property in edge.properties.items()}
        ends = f"FROM `{edge.source}` TO `{edge.target}`"
        self._create(f"REL TABLE `{label}`", [ends, *_declarations(types)], label, edges)

    def _create(self, table: str, parts: Iterable[str], label: str, rows: "pl.DataFrame") -> None:
        self.execute(f"CREATE {table} ({', '.join(parts)})")
        if len(rows):
            self.execute(f"COPY `{label}` FROM $rows", {"rows": rows.rechunk().to_arrow()})


def _declarations(types: Mapping[str, str]) -> list[str]:
    return [f"`{name}` {type}" for name, type in types.items()]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0
