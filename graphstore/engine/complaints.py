"""Kùzu's error messages, as errors that show the place in the query and the nearest valid names."""

import difflib
import re
from collections.abc import Iterable

from graphstore.cypher import patterns
from graphstore.cypher.tokens import Cypher, Kind, Token
from graphstore.engine.database import OUT_OF_MEMORY
from graphstore.engine.schema import EDGES, NODES, Edge, Node
from graphstore.errors import Error

_KEYWORDS = ("MATCH", "OPTIONAL", "WHERE", "WITH", "RETURN", "UNWIND", "ORDER", "LIMIT", "SKIP", "DISTINCT", "UNION")
_RESERVED = {
    "END",
    "ORDER",
    "IN",
    "GROUP",
    "TABLE",
    "COLUMN",
    "DEFAULT",
    "ON",
    "WITH",
    "ALL",
    "ANY",
    "DESC",
    "ASC",
    "CASE",
    "WHEN",
}
_TABLES: dict[str, Node | Edge] = {**NODES, **EDGES}


def explained(query: Cypher, complaint: str) -> Error:
    if found := re.search(r"\(line: (\d+), offset: (\d+)\)", complaint):
        lines = query.text.split("\n")[: int(found[1]) - 1]
        return _syntax_error(query, sum(len(line) + 1 for line in lines) + int(found[2]))
    if found := re.search(r"Cannot find property (.*) for (.*)\.", complaint):
        return _unknown_property(query, found[1], found[2])
    if found := re.search(r"Table (.*) does not exist", complaint):
        return _at(query, found[1], f"the graph has no label {found[1]}; {_nearest(found[1], _TABLES)}")
    if found := re.search(r"Variable (.*) is not in scope", complaint):
        return _at(query, found[1], f"{found[1]} is not defined here; a WITH passes on only what it lists")
    if found := re.search(r"function (.*) does not exist", complaint):
        return _at(query, found[1], f"Kùzu has no function {found[1].lower()}")
    if "list_extract(" in complaint:
        return Error("an index is past the end of its list; filter on size(list) in an earlier WITH")
    if complaint == OUT_OF_MEMORY:
        return Error("the query ran out of memory")
    return Error(f"{query.file}: {re.sub(r'^[A-Za-z]+ exception: ', '', complaint)}")


def _syntax_error(query: Cypher, offset: int) -> Error:
    token = next((token for token in query.tokens if token.end > offset), None)
    if token is None:
        return query.error("the query ends too early; it needs a complete RETURN", query[len(query) - 1].end)
    message = f"{token.text[:40]} is not valid Cypher here"
    if token.key in _RESERVED:
        message += f"; as a name, write it `{token.text}`"
    elif token.kind is Kind.WORD and token.key not in _KEYWORDS:
        message += "".join(f"; did you mean {word}?" for word in difflib.get_close_matches(token.key, _KEYWORDS, 1))
    return query.error(message, token.start)


def _unknown_property(query: Cypher, name: str, variable: str) -> Error:
    elements = [*patterns.nodes(query), *patterns.relationships(query)]
    labels = {label for element in elements if element.variable == variable.lower() for label in element.labels}
    tables = [table for table in _TABLES if table.lower() in labels]
    known = dict.fromkeys(known for table in tables or NODES for known in _TABLES[table].properties)
    owner = " or ".join(tables) or variable or "this node"
    after_variable = (
        token
        for place, token in enumerate(query.tokens)
        if token.identifier == name.lower() and query[place - 2].identifier == variable.lower()
    )
    return _at(query, name, f"{owner} has no property {name}; {_nearest(name, known)}", next(after_variable, None))


def _nearest(name: str, known: Iterable[str]) -> str:
    by_lower = {option.lower(): option for option in known}
    if close := difflib.get_close_matches(name.lower(), by_lower, 3):
        return f"did you mean {' or '.join(by_lower[option] for option in close)}?"
    return f"there are {', '.join(by_lower.values()) or 'none'}"


def _at(query: Cypher, name: str, message: str, token: Token | None = None) -> Error:
    token = token or next((token for token in query.tokens if token.identifier == name.lower()), None)
    return query.error(message, token.start) if token else Error(message)
