"""Loads the IR's tables into Kùzu, as far as queries need them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from graphstore.cypher.tokens import Cypher
from graphstore.engine.database import Database, Result
from graphstore.engine.extents import Extent
from graphstore.engine.needs import Needs, needs_of
from graphstore.engine.querying import run_query
from graphstore.engine.schema import EDGES, NODES
from graphstore.engine.stored_views import StoredViews
from graphstore.engine.views import Part, Views, for_kuzu
from graphstore.ir.tables import Tables
from graphstore.progress import stage
from graphstore.threads import mapped_ahead


def linear_memory(tables: Tables) -> int:
    """Bytes that are ample to load the tables, and to run any query whose cost is linear in them."""
    return (4 << 30) + 1024 * sum(len(table) for table in (tables.ops, tables.uses, tables.attributes))


def load(
    database: Database, views: Views, needs: Needs, present: Iterable[str] = (), *, appending: bool = False
) -> None:
    """Adds the tables that are needed and not yet present or, if `appending`, adds to them."""

    def rows(label: str) -> pl.DataFrame:
        return for_kuzu(label, views.nodes(label, needs.columns(label))) if label in NODES else views.edges(label)

    labels = [label for label in (*NODES, *EDGES) if label in needs.tables - set(present)]
    for label, frame in zip(labels, mapped_ahead(rows, labels), strict=True):
        with stage(f"loading {label}"):
            if not appending:
                database.create_table(label, frame.columns)
            database.append(label, frame)


class Graph:
    """Some tables' graph, in memory; or a `part` of it, for directed patterns.

    What is loaded is never edited: to hold more columns, it starts anew.
    """

    def __init__(
        self, tables: Tables, part: Part | None = None, *, extents: Sequence[Extent] = (), through_islands: bool = False
    ) -> None:
        self._extents = extents
        self._through_islands = through_islands
        self.tables = tables
        self._part = part
        self._database: Database | None = None
        self._loaded = Needs()
        self._only_vetted = True

    def follow(self, tables: Tables) -> None:
        """Makes this the graph of other tables."""
        if tables is not self.tables:
            self.close()
            self.tables = tables

    def query(
        self, query: Cypher, parameters: Mapping[str, Any], also: Needs | None = None, timeout: float | None = None
    ) -> Result:
        """The result is valid until the next query. What is loaded for it meets the needs in `also` too."""
        if self._only_vetted and not query.vetted:
            self.close()
            self._only_vetted = False
        return run_query(lambda: self.database(needs_of(query) | (also or Needs())), query, parameters, timeout)

    def has(self, needs: Needs) -> bool:
        return self._loaded | needs == self._loaded

    def database(self, needs: Needs) -> Database:
        loaded, wanted = self._loaded, self._loaded | needs
        narrower = any(loaded.columns(label) != wanted.columns(label) for label in loaded.tables & NODES.keys())
        if narrower or ("Attr" in loaded.tables and loaded.attribute_names != wanted.attribute_names):
            self.close()
            wanted = Needs(needs.tables, wanted.properties, wanted.attribute_names)
        database, present = self._database or self._new_database(), self._loaded.tables
        # Until the load is through, the database is in no state to be used again.
        self._database, self._loaded = None, Needs()
        views = StoredViews(self.tables, wanted.attribute_names, self._part, through_islands=self._through_islands)
        load(database, views.within(self._extents), wanted, present)
        self._database, self._loaded = database, wanted
        return database

    def _new_database(self) -> Database:
        most_memory = linear_memory(self.tables) if self._only_vetted else None
        return Database(forward_only=self._part is not None, most_memory=most_memory)

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database, self._loaded = None, Needs()
