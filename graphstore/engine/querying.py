"""Runs a query that may have come from anyone."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from graphstore.cypher.guard import check_reads_only
from graphstore.cypher.nulls import check_null_joins
from graphstore.cypher.order import check_order
from graphstore.cypher.paths import check_paths
from graphstore.cypher.respell import Respelled, respelled
from graphstore.cypher.tokens import Cypher, Kind
from graphstore.engine.complaints import explained
from graphstore.engine.database import Database, KuzuError, Result
from graphstore.engine.schema import EDGES
from graphstore.errors import Error
from graphstore.progress import stage


def run_query(
    database: Callable[[], Database], query: Cypher, parameters: Mapping[str, Any], timeout: float | None = None
) -> Result:
    """`database` is called only once the query has passed the checks that don't need it."""
    check_reads_only(query)
    _check_parameters(query, parameters)
    spelling = Respelled(query.without_comments, None)
    if not query.vetted:
        check_null_joins(query)
        check_order(query)
        check_paths(query, partial(_count_edges, database))
        spelling = respelled(query)
    opened = database()
    try:
        with stage("querying"):
            return opened.execute(spelling.text, parameters, timeout).arranged(spelling.columns)
    except TimeoutError:
        raise Error(f"the query was stopped after {timeout:g} seconds") from None
    except KuzuError as error:
        # A place must be one in the query as it was written.
        raise explained(query, opened.syntax_error(query.without_comments) or error.message) from None


def _check_parameters(query: Cypher, parameters: Mapping[str, Any]) -> None:
    # Kùzu drops a condition whose parameter has no value.
    for token in query.tokens:
        if token.kind is Kind.PARAMETER and token.text[1:].strip("`") not in parameters:
            raise query.error(f"the parameter {token.text} has no value", token.start)
    if odd := [name for name, value in parameters.items() if _kind(value) is None]:
        raise Error(f"${odd[0]} must be text, a 64-bit number, a boolean, or a list of one of those")
    if unused := sorted(parameters.keys() - query.parameters):
        raise Error(f"the query has no parameter ${unused[0]}")


def _kind(value: object) -> str | None:
    if isinstance(value, list | tuple):
        kinds = {_kind(item) for item in value}
        return f"list of {kinds}" if len(kinds) <= 1 and None not in kinds else None
    if isinstance(value, bool | str):
        return type(value).__name__
    return "number" if isinstance(value, float) or (isinstance(value, int) and abs(value) < 1 << 63) else None


def _count_edges(database: Callable[[], Database], labels: tuple[str, ...]) -> int:
    tables = [table for table in EDGES if not labels or table.lower() in labels]
    counts = (next(database().execute(f"MATCH ()-[:`{table}`]->() RETURN count(*)").rows()) for table in tables)
    return sum(count for (count,) in counts)
