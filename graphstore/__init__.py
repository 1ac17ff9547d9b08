"""MLIR programs as a graph in an embedded Kùzu database: query with Cypher, transform, analyse in Polars."""

from graphstore.errors import Error
from graphstore.reports import PassReport
from graphstore.store import Store, open, parse, read

__all__ = ["Error", "PassReport", "Store", "open", "parse", "read"]
