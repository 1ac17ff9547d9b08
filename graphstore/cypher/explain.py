"""A query cut off after each of its parts, to find the part at which the rows run out."""

from collections.abc import Iterator
from typing import NamedTuple

from graphstore.cypher import patterns
from graphstore.cypher.clauses import Clause, clauses, outermost
from graphstore.cypher.tokens import Cypher


class Prefix(NamedTuple):
    line: int
    part: str
    counting: Cypher
    """Counts the rows that there are after the part."""


def prefixes(query: Cypher) -> Iterator[Prefix]:
    """The parts are each hop of a pattern, each condition between ANDs, and each other clause."""
    start = 0
    for clause in clauses(query):
        if clause.keyword == "UNION":
            start = clause.places.stop
        if clause.keyword not in ("MATCH", "OPTIONAL", "WHERE", "WITH", "UNWIND"):
            continue
        first = clause.places.start
        for last in _ends(query, clause):
            counting = Cypher(f"{query.span(start, last)}\nRETURN count(*)", query.file)
            part = " ".join(query.span(first, last).split())
            yield Prefix(query.text.count("\n", 0, query[first].start) + 1, part, counting)
            first = last + 1 + (query[last + 1].key == ",")


def _ends(query: Cypher, clause: Clause) -> list[int]:
    if clause.keyword == "MATCH":
        return [node.last for node in patterns.nodes(query) if node.first in outermost(query, clause.places)]
    top = [(place, query[place].key) for place in outermost(query, clause.places)]
    if clause.keyword != "WHERE" or any(key in ("OR", "XOR", "CASE") for _, key in top):
        return [clause.places[-1]]
    return [*(place - 1 for place, key in top if key == "AND"), clause.places[-1]]
