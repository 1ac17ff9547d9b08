"""Where a store keeps its programs: in memory, or in a file.

A query on a file needs neither the tables nor Polars, so those are imported only by what uses them.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphstore.cypher.tokens import Cypher
from graphstore.engine.database import Database, Result
from graphstore.engine.extents import Extent
from graphstore.engine.needs import Needs
from graphstore.engine.querying import run_query
from graphstore.engine.storefile import StoreFile, writer_lock

if TYPE_CHECKING:
    from graphstore.engine.draft import Draft
    from graphstore.ir.tables import Tables


class InMemory:
    path = None

    def __init__(self, tables: "Tables", extents: Sequence[Extent] = (), *, through_islands: bool = False) -> None:
        """With `extents`, its graph has the ids of the store file that they are from."""
        from graphstore.engine.graph import Graph

        self._graph = Graph(tables, extents=extents, through_islands=through_islands)

    def query(self, query: Cypher, parameters: Mapping[str, Any], timeout: float | None) -> Result:
        return self._graph.query(query, parameters, timeout=timeout)

    def snapshot(self) -> Callable[[Needs], Database]:
        return self._graph.database

    def programs(self) -> list[str]:
        return self._graph.tables.programs["name"].to_list()

    def extents(self) -> Sequence[Extent]:
        return ()

    def batches(self, names: Sequence[str] | None = None) -> Iterable["Tables"]:
        return [self.tables(names)]

    def tables(self, names: Sequence[str] | None = None) -> "Tables":
        from graphstore.ir.combine import select_named

        return self._graph.tables if names is None else select_named(self._graph.tables, names)

    @contextmanager
    def editing(self) -> Iterator["_Edits"]:
        yield (edits := _Edits(self._graph.tables))
        self._graph.follow(edits.result())

    def close(self) -> None:
        self._graph.close()


class _Edits:
    """What a `Draft` is to a file."""

    def __init__(self, tables: "Tables") -> None:
        self._kept = tables
        self._new: list[Tables] = []

    def put(self, tables: "Tables") -> None:
        self._new.append(tables)

    def remove(self, names: Iterable[str]) -> None:
        from graphstore.ir.combine import select_named

        removed = set(names)
        self._kept = select_named(self._kept, [name for name in self._kept.programs["name"] if name not in removed])

    def result(self) -> "Tables":
        from graphstore.ir.combine import concatenate, replace_programs

        return replace_programs(self._kept, concatenate(self._new)) if self._new else self._kept


class OnDisk:
    """Each call sees the file as it then is, whoever wrote it last."""

    def __init__(self, path: Path, *, create: bool) -> None:
        self.path = path
        self._may_be_absent = create
        self._version: tuple[int, ...] | None = None
        self._file: StoreFile | None = None
        self._current()

    def _file_version(self) -> tuple[int, ...] | None:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    def _current(self) -> StoreFile | None:
        """None if it is yet to be made."""
        version = self._file_version()
        if self._file is None or version != self._version:
            self.close()
            if version or not self._may_be_absent:
                self._file, self._version = StoreFile(self.path), version
        return self._file

    def query(self, query: Cypher, parameters: Mapping[str, Any], timeout: float | None) -> Result:
        if file := self._current():
            return run_query(lambda: file.database, query, parameters, timeout)
        return _nothing().query(query, parameters, timeout)

    def snapshot(self) -> Callable[[Needs], Database]:
        """Gives the same version of the file, until the store is next used."""
        file = self._current()
        return (lambda _: file.database) if file else _nothing().snapshot()

    def programs(self) -> list[str]:
        return list(file.programs) if (file := self._current()) else []

    def extents(self) -> Sequence[Extent]:
        """Those of the programs that `tables` last gave, if the graph's ids aren't their row numbers."""
        return list(self._file.catalogue.extents.values()) if self._file and self._file.catalogue else ()

    def batches(self, names: Sequence[str] | None = None) -> Iterable["Tables"]:
        """The programs in order, a few at a time."""
        file = self._current()
        return file.batches(file.programs if names is None else names) if file else _nothing().batches()

    def tables(self, names: Sequence[str] | None = None) -> "Tables":
        file = self._current()
        return file.tables(file.programs if names is None else names) if file else _nothing().tables()

    @contextmanager
    def editing(self) -> Iterator["Draft"]:
        from graphstore.engine.draft import drafting

        try:
            with writer_lock(self.path), drafting(self.path, self._current()) as draft:
                yield draft
        finally:
            self.close()

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file = None


def _nothing() -> InMemory:
    from graphstore.ir.tables import Tables

    return InMemory(Tables.empty())
