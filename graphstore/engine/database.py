"""Every call to Kùzu."""

import importlib.util  # noqa: F401 - without it, Kùzu can fail to copy from Arrow
import math
import threading
import time
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import wait
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import kuzu

from graphstore import machine
from graphstore.cypher.paths import MOST_HOPS
from graphstore.engine.schema import EDGES, NODES, Edge
from graphstore.errors import Error
from graphstore.threads import in_background

if TYPE_CHECKING:
    import polars as pl

_POLL_SECONDS = 0.02
_LEAST_MAPPED = 1 << 23
_SHORTAGES = ("Buffer manager", "bad_alloc")
OUT_OF_MEMORY = "Kùzu ran out of memory"


class KuzuError(Error):
    """In Kùzu's own words, unless it ran out of memory."""

    @classmethod
    def of(cls, error: RuntimeError) -> "KuzuError":
        return cls(OUT_OF_MEMORY if any(words in str(error) for words in _SHORTAGES) else str(error))


class Result:
    def __init__(self, result: kuzu.QueryResult, order: list[int] | None = None) -> None:
        self._result = result
        self._order = order
        names = result.get_column_names()
        self.columns = [names[place] for place in order] if order else names

    def arranged(self, order: list[int] | None) -> "Result":
        """With its columns in this order."""
        return Result(self._result, order)

    def rows(self) -> Iterator[list[Any]]:
        rows: Iterator[list[Any]] = self._result  # type: ignore[assignment]
        return ([row[place] for place in self._order] for row in rows) if self._order else rows

    def frame(self) -> "pl.DataFrame":
        import polars as pl

        try:
            frame = pl.DataFrame(self._result.get_as_arrow(-1))
        except (RuntimeError, pl.exceptions.PolarsError) as error:
            raise Error(f"the result has a column that a frame can't hold: {error}") from None
        # Kùzu sums integers in 128 bits, which Arrow can carry only as decimals.
        types = self._result.get_column_data_types()
        sums = (column for column, type in zip(frame, types, strict=True) if type == "INT128")
        narrowed = ((column, column.cast(pl.Int64, strict=False)) for column in sums)
        frame = frame.with_columns(new for old, new in narrowed if new.null_count() == old.null_count())
        return frame[:, self._order] if self._order else frame


class Database:
    """In memory, unless a path is given."""

    def __init__(
        self,
        path: Path | None = None,
        *,
        read_only: bool = False,
        forward_only: bool = False,
        most_memory: int | None = None,
    ) -> None:
        """Edges that are stored `forward_only` load faster, but a query must give each one's direction.

        Opening takes 2 ms for each gigabyte that the database may use, which `most_memory` limits.
        """
        self._edge_options = "WITH (storage_direction = 'fwd')" if forward_only else ""
        try:
            self._database = kuzu.Database(path, read_only=read_only, **_sizes(path, most_memory, grows=not read_only))
        except RuntimeError as error:
            raise KuzuError.of(error) from None
        self._busy = threading.Lock()
        self._connection = kuzu.Connection(self._database, num_threads=machine.cores())
        self._connection.execute(f"CALL var_length_extend_max_depth = {MOST_HOPS}")
        # After a statement has failed, that checkpoint can crash.
        self._connection.execute("CALL force_checkpoint_on_close = false")

    def close(self) -> None:
        with self._stopped():
            self._connection.close()
            self._database.close()

    def execute(
        self, statement: str, parameters: Mapping[str, Any] | None = None, timeout: float | None = None
    ) -> Result:
        """Raises TimeoutError after `timeout` seconds. Kùzu runs on another thread, so that Ctrl-C is seen."""

        def run() -> Result:
            with self._busy:
                result = self._connection.execute(statement, dict(parameters or {}))
                assert isinstance(result, kuzu.QueryResult)
                return Result(result)

        deadline = time.monotonic() + (timeout or math.inf)
        try:
            running = in_background(run)
            # Polars' signal handler makes a single long wait resume after Ctrl-C.
            while not wait([running], timeout=_POLL_SECONDS).done:
                if time.monotonic() > deadline:
                    raise TimeoutError
            return running.result()
        except RuntimeError as error:
            raise KuzuError.of(error) from None
        except BaseException:
            with self._stopped():
                raise

    @contextmanager
    def _stopped(self) -> Iterator[None]:
        """Interrupts any statement that is running. Closing the database under one would hang."""
        while not self._busy.acquire(timeout=_POLL_SECONDS):
            self._connection.interrupt()
        try:
            yield
        finally:
            self._busy.release()

    def syntax_error(self, statement: str) -> str | None:
        prepared = kuzu.PreparedStatement(self._connection, statement)
        complaint = "" if prepared.is_success() else prepared.get_error_message()
        return complaint if complaint.startswith("Parser") else None

    def create_table(self, label: str, columns: Collection[str]) -> None:
        """With those of its properties that are among the columns."""
        table = NODES.get(label) or EDGES[label]
        declared = [f"`{name}` {property.type}" for name, property in table.properties.items() if name in columns]
        if isinstance(table, Edge):
            parts = ", ".join([f"FROM `{table.source}` TO `{table.target}`", *declared])
            self.execute(f"CREATE REL TABLE `{label}` ({parts}) {self._edge_options}")
        else:
            self.execute(f"CREATE NODE TABLE `{label}` ({', '.join(declared)}, PRIMARY KEY (id))")

    def append(self, label: str, rows: "pl.DataFrame") -> None:
        if len(rows):
            self.execute(f"COPY `{label}` FROM $rows", {"rows": rows.rechunk().to_arrow()})

    def create_edges(self, label: str, rows: "pl.DataFrame") -> None:
        """Like `append`, but one by one. Naming the range of each end's ids spares a scan of all nodes."""
        edge, named = EDGES[label], rows.rename({"from": "source", "to": "target"})

        def match(node: str, table: str, column: str) -> str:
            ids = named[column].to_numpy()
            within = f"{node}.id >= {ids.min():d} AND {node}.id <= {ids.max():d}"
            return f"MATCH ({node}:`{table}`) WHERE {node}.id = {column} AND {within}"

        source, target = match("a", edge.source, "source"), match("b", edge.target, "target")
        properties = ", ".join(f"`{name}`: `{name}`" for name in edge.properties)
        making = f"LOAD FROM $rows {source} WITH * {target} CREATE (a)-[:`{label}` {{{properties}}}]->(b)"
        self.execute(making, {"rows": named.rechunk().to_arrow()})


def _sizes(path: Path | None, most_memory: int | None, *, grows: bool) -> dict[str, Any]:
    """Left to itself, Kùzu maps 8 TB for each database, and takes four fifths of the host's memory as its own."""
    space, memory = machine.address_space(), machine.memory()
    pools = [pool for pool in (most_memory, memory and memory * 3 // 4, space and space // 4) if pool]
    mapped = 1 << 37
    if space:
        room = (path.stat().st_size if path and path.exists() else 0) + (space // 8 if grows else _LEAST_MAPPED)
        mapped = 1 << (room - 1).bit_length()
    return {"max_db_size": mapped, "buffer_pool_size": min(pools, default=0)}
