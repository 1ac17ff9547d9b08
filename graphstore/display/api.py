"""The methods of `Store` that hand its graph to other tools and to people. Each imports what it needs as it runs."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphstore.analytics.fetching import Fetcher
from graphstore.backends import InMemory, OnDisk
from graphstore.display.reading import FOR_DRAWING, FOR_REPORT
from graphstore.errors import Error
from graphstore.files import write_chunks
from graphstore.formats import MOST_NODES

if TYPE_CHECKING:
    import polars as pl

    from graphstore.display.drawing import Drawing
    from graphstore.engine.views import Views


class Presenting(ABC):
    _backend: InMemory | OnDisk

    @property
    @abstractmethod
    def programs(self) -> list[str]: ...

    @abstractmethod
    def query(self, query: str | os.PathLike[str], parameters: Mapping[str, Any] | None = None) -> "pl.DataFrame": ...

    def _repr_html_(self) -> str:
        from graphstore.display.notebook import store_html

        return store_html(self.query, str(self._backend.path or "in memory"))

    def tables(self) -> "dict[str, pl.DataFrame]":
        """Every node and edge table of the graph, by label, with nulls for what is unknown."""
        return self._views().everything()

    def _views(self) -> "Views":
        from graphstore.engine.stored_views import StoredViews

        return StoredViews(self._backend.tables()).within(self._backend.extents())

    def lazy_tables(self) -> "dict[str, pl.LazyFrame]":
        """The same as they are now, each built only when a plan that reads it is collected."""
        from graphstore.export import lazy_tables

        return lazy_tables(self._views())

    def export(
        self, folder: str | os.PathLike[str], format: str = "parquet", *, tables: Iterable[str] | None = None
    ) -> list[Path]:
        """Writes each table, or those named, as a `parquet`, `arrow` or `csv` file, and returns their paths."""
        from graphstore.export import LABELS, export_tables

        return export_tables(self._views, LABELS if tables is None else tables, Path(folder), format)

    def draw(
        self,
        ops: "str | os.PathLike[str] | pl.DataFrame | None" = None,
        parameters: Mapping[str, Any] | None = None,
        *,
        program: str | None = None,
        around: int = 0,
        cluster: str | None = None,
        most: int = MOST_NODES,
        depth: int | None = None,
        across: bool = False,
    ) -> "Drawing":
        """The ops that a query returns, or that a frame such as a slice lists, or all; and those `around` them.

        They are in boxes by `scope` or `region`. More than `most` are folded by scope, as all are given a `depth`.
        """
        chosen = seeds = None
        if isinstance(ops, str | os.PathLike):
            from graphstore.selection import selected_ops

            chosen = selected_ops(self.query, ops, parameters)
        elif parameters:
            raise Error("parameters need a query")
        elif ops is not None:
            from graphstore.selection import ops_in

            chosen = ops_in(ops, None, self.query)
            seeds = ops_in(ops.filter("seed"), None, self.query) if "seed" in ops else None
        fetcher = Fetcher(self._backend).start(*FOR_DRAWING)
        from graphstore.display.draw import draw
        from graphstore.display.scene import scene_of

        scene = scene_of(fetcher, chosen, seeds, program=program, around=around)
        return draw(self.query, scene, cluster=cluster, most=most, depth=depth, across=across)

    def report(self, path: str | os.PathLike[str], *, program: str | None = None) -> None:
        """Writes one HTML page that works offline: ops, FLOPs and bytes, memory, and the critical path."""
        backend = self._backend
        if program is not None and [program] != self.programs:
            if program not in self.programs:
                raise Error(f"there is no program '{program}'")
            backend = InMemory(backend.tables([program]))
        fetcher = Fetcher(backend).start(*FOR_REPORT)
        from graphstore.display.report import report_page

        write_chunks(Path(path), [report_page(fetcher).encode()])
