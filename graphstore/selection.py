"""The ops that a query's result stands for."""

import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import polars as pl

from graphstore import queries
from graphstore.cypher import patterns
from graphstore.cypher.clauses import clauses, items
from graphstore.cypher.tokens import Cypher
from graphstore.errors import Error

_LINES = "MATCH (o:Op) WHERE o.dialect <> 'builtin' RETURN o.id AS id, o.program AS program, o.line AS line"
_COLLECTS_IDS = {".", "ID", "[", "]", ",", "COLLECT", "DISTINCT", "(", ")"}


def selected_ops(
    ask: Callable[..., pl.DataFrame], query: str | os.PathLike[str], parameters: Mapping[str, Any] | None
) -> pl.Series:
    """Those of a query, which `ask` runs as `Store.query` does."""
    return ops_in(ask(query, parameters), queries.resolved(query), ask)


def ops_in(found: pl.DataFrame, query: Cypher | None, ask: Callable[[str], pl.DataFrame]) -> pl.Series:
    """Sorted: the ids of the ops that it holds as nodes, in paths or by id; failing those, of its lines' ops."""
    of_ops = {name: name in ("id", "op") or (found.width == 1 and "." not in name) for name in found.columns}
    of_ops |= _id_columns(query, found.columns) if query else {}
    columns = [ids for column in found for ids in _ids(column, of_ops[column.name])]
    if not columns and found.schema.get("program") == pl.String and found.schema.get("line") == pl.Int64:
        columns = [ask(_LINES).join(found, on=["program", "line"], how="semi")["id"]]
    if not columns:
        raise Error(
            "the query must return ops or their ids, as `RETURN o` and `RETURN o.id` do, or a program and a line"
        )
    return pl.concat([column.cast(pl.Int64) for column in columns]).drop_nulls().unique().sort()


def _id_columns(query: Cypher, columns: list[str]) -> dict[str, bool]:
    """For each column that returns only the ids of nodes: whether those are ops."""
    labels = patterns.node_labels(query)
    returns = [clause for clause in clauses(query) if clause.keyword == "RETURN"]
    listed = items(query, returns[0]) if returns else []
    of_ops = {}
    for column, item in zip(columns, listed, strict=True) if len(columns) == len(listed) else ():
        nodes = [place for place in item.expression if query.keys(place + 1, 2) == (".", "ID")]
        if nodes and all(place in nodes or query[place].key in _COLLECTS_IDS for place in item.expression):
            of_ops[column] = all(labels.get(query[place].identifier, "Op") == "Op" for place in nodes)
    return of_ops


def _ids(column: pl.Series, holds_ops: bool) -> Iterator[pl.Series]:
    if isinstance(column.dtype, pl.List):
        yield from _ids(column.explode(), holds_ops)
    elif isinstance(column.dtype, pl.Struct):
        fields = column.struct.unnest()
        if "_NODES" in fields:
            yield from _ids(fields["_NODES"], False)
        elif {"_LABEL", "id", "dialect"} <= set(fields.columns):
            yield fields.filter(pl.col("_LABEL") == "Op")["id"]
    elif holds_ops and column.dtype.is_integer():
        yield column
