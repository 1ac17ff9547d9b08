"""MLIR programs as a graph in an embedded Kùzu database: query with Cypher, transform, analyse in Polars."""

from pathlib import Path

# Python started in a clone finds the package there, where `queries` and `transforms` lie beside it, not in it.
if not Path(__path__[0], "queries").is_dir():
    __path__.append(str(Path(__path__[0]).parent))

from graphstore.errors import Error
from graphstore.reports import PassReport
from graphstore.store import Store, open, parse, read

__all__ = ["Error", "PassReport", "Store", "open", "parse", "read"]
