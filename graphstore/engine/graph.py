"""Loads the IR's tables into Kùzu, as far as queries need them."""

from collections.abc import Iterable, Mapping
from typing import Any

from graphstore.engine.database import Database, Result
from graphstore.engine.needs import Needs, needs_of
from graphstore.engine.querying import run_query
from graphstore.engine.schema import EDGES, NODES
from graphstore.engine.tokens import Cypher
from graphstore.engine.views import Views, for_kuzu
from graphstore.ir.tables import Tables
from graphstore.progress import stage


def load(database: Database, tables: Tables, needs: Needs, present: Iterable[str] = ()) -> None:
    """Adds the tables that are needed and not yet present."""
    views, wanted = Views(tables, needs.attribute_names), needs.tables - set(present)
    for label in (label for label in (*NODES, *EDGES) if label in wanted):
        with stage(f"loading {label}"):
            if label in NODES:
                database.add_nodes(label, for_kuzu(label, views.nodes(label, needs.columns(label))))
            else:
                database.add_edges(label, views.edges(label))


class Graph:
    """Some tables' graph, in memory. What is loaded is never edited: to hold more columns, it starts anew."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self._database: Database | None = None
        self._loaded = Needs()

    def follow(self, tables: Tables) -> None:
        """Makes this the graph of other tables."""
        if tables is not self.tables:
            self.close()
            self.tables = tables

    def query(self, query: Cypher, parameters: Mapping[str, Any], also: Needs | None = None) -> Result:
        """The result is valid until the next query. What is loaded for it meets the needs in `also` too."""
        return run_query(lambda: self.database(needs_of(query) | (also or Needs())), query, parameters)

    def database(self, needs: Needs) -> Database:
        loaded, wanted = self._loaded, self._loaded | needs
        narrower = any(loaded.columns(label) != wanted.columns(label) for label in loaded.tables & NODES.keys())
        if narrower or ("Attr" in loaded.tables and loaded.attribute_names != wanted.attribute_names):
            self.close()
            wanted = Needs(needs.tables, wanted.properties, wanted.attribute_names)
        database, present = self._database or Database(), self._loaded.tables
        # Until the load is through, the database is in no state to be used again.
        self._database, self._loaded = None, Needs()
        load(database, self.tables, wanted, present)
        self._database, self._loaded = database, wanted
        return database

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database, self._loaded = None, Needs()
