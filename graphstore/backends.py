"""Where a store keeps its programs: in memory, or in a file.

A query on a file needs neither the tables nor Polars, so those are imported only by what uses them.
"""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphstore.cypher.tokens import Cypher
from graphstore.engine.database import Database, KuzuError, Result
from graphstore.engine.needs import Needs
from graphstore.engine.querying import run_query
from graphstore.engine.storefile import open_database, writer_lock
from graphstore.errors import Error

if TYPE_CHECKING:
    from graphstore.ir.tables import Tables


class InMemory:
    path = None

    def __init__(self, tables: "Tables", *, through_islands: bool = False) -> None:
        from graphstore.engine.graph import Graph

        self._graph = Graph(tables, through_islands=through_islands)

    def query(self, query: Cypher, parameters: Mapping[str, Any], timeout: float | None) -> Result:
        return self._graph.query(query, parameters, timeout=timeout)

    def snapshot(self) -> Callable[[Needs], Database]:
        return self._graph.database

    def tables(self) -> "Tables":
        return self._graph.tables

    def writing(self) -> AbstractContextManager[None]:
        return nullcontext()

    def replace(self, tables: "Tables") -> None:
        self._graph.follow(tables)

    def close(self) -> None:
        self._graph.close()


class OnDisk:
    """Each call sees the file as it then is, whoever wrote it last."""

    def __init__(self, path: Path, *, create: bool) -> None:
        self.path = path
        self._may_be_absent = create
        self._version: tuple[int, ...] | None = None
        self._database: Database | None = None
        self._tables: Tables | None = None
        if not self._is_yet_to_be_made():
            self._current()

    def _is_yet_to_be_made(self) -> bool:
        return self._may_be_absent and self._file_version() is None

    def _file_version(self) -> tuple[int, ...] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    def _current(self) -> Database:
        version = self._file_version()
        if self._database is None or version != self._version:
            self.close()
            self._database, self._version = open_database(self.path), version
        return self._database

    def query(self, query: Cypher, parameters: Mapping[str, Any], timeout: float | None) -> Result:
        if self._is_yet_to_be_made():
            return InMemory(self.tables()).query(query, parameters, timeout)
        return run_query(self._current, query, parameters, timeout)

    def snapshot(self) -> Callable[[Needs], Database]:
        """For several queries that must all see the same version of the file."""
        if self._is_yet_to_be_made():
            return InMemory(self.tables()).snapshot()
        database = self._current()
        return lambda _: database

    def tables(self) -> "Tables":
        from graphstore.engine.storage import read_tables
        from graphstore.ir.tables import Tables

        if self._is_yet_to_be_made():
            return Tables.empty()
        database = self._current()
        try:
            self._tables = self._tables or read_tables(database)
        except KuzuError as error:
            raise Error(f"the store {self.path} is damaged: {error.message}") from None
        return self._tables

    def writing(self) -> AbstractContextManager[None]:
        return writer_lock(self.path)

    def replace(self, tables: "Tables") -> None:
        from graphstore.engine.storage import write_store

        self.close()
        write_store(self.path, tables)

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = self._tables = None
