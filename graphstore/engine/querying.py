"""Runs a query that may have come from anyone."""

from collections.abc import Callable, Mapping
from typing import Any

from graphstore.engine.database import Database, KuzuError, Result
from graphstore.engine.guard import check_reads_only
from graphstore.engine.tokens import Cypher, Kind
from graphstore.errors import Error
from graphstore.progress import stage


def run_query(database: Callable[[], Database], query: Cypher, parameters: Mapping[str, Any]) -> Result:
    """`database` is called only once the query has passed its checks."""
    check_reads_only(query)
    _check_parameters(query, parameters)
    opened = database()
    try:
        with stage("querying"):
            return opened.execute(query.text, parameters)
    except KuzuError as error:
        raise Error(str(error)) from None


def _check_parameters(query: Cypher, parameters: Mapping[str, Any]) -> None:
    # Kùzu drops a condition whose parameter has no value.
    for token in query.tokens:
        if token.kind is Kind.PARAMETER and token.text[1:].strip("`") not in parameters:
            raise query.error(f"the parameter {token.text} has no value", token.start)
    if unused := sorted(parameters.keys() - query.parameters):
        raise Error(f"the query has no parameter ${unused[0]}")
