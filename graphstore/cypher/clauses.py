"""A query's clauses, and the items that a WITH or RETURN lists."""

from collections.abc import Iterator
from typing import NamedTuple

from graphstore.cypher.tokens import Cypher

AGGREGATES = ("COUNT", "SUM", "AVG", "MIN", "MAX", "COLLECT")
_KEYWORDS = ("MATCH", "OPTIONAL", "WHERE", "WITH", "RETURN", "UNWIND", "ORDER", "SKIP", "LIMIT", "HINT", "UNION")


class Clause(NamedTuple):
    keyword: str
    """OPTIONAL for an OPTIONAL MATCH, and ORDER for ORDER BY."""
    places: range
    """Of its tokens, from the keyword."""


class Item(NamedTuple):
    expression: range
    alias: int | None
    """The place of the name after AS."""

    @property
    def last(self) -> int:
        return self.alias or self.expression[-1]


def outermost(query: Cypher, places: range) -> Iterator[int]:
    """The places that are in no brackets. An opening bracket is among them, and its partner isn't."""
    place = places.start
    while place < places.stop:
        yield place
        place = max(place, query.partners.get(place, place)) + 1


def clauses(query: Cypher) -> list[Clause]:
    """Those outside subqueries."""
    end = len(query) - (query[len(query) - 1].key == ";")
    starts = [
        place
        for place in outermost(query, range(end))
        if query.is_keyword(place, *_KEYWORDS) and query[place - 1].key != "OPTIONAL"
    ]
    return [
        Clause(query[start].key, range(start, stop)) for start, stop in zip(starts, [*starts[1:], end], strict=False)
    ]


def items(query: Cypher, clause: Clause) -> list[Item]:
    first = clause.places.start + 1 + (query[clause.places.start + 1].key == "DISTINCT")
    commas = [place for place in outermost(query, range(first, clause.places.stop)) if query[place].key == ","]
    bounds = zip([first, *(comma + 1 for comma in commas)], [*commas, clause.places.stop], strict=True)
    return [
        Item(range(start, stop - 2), stop - 1)
        if stop - start > 2 and query[stop - 2].key == "AS"
        else Item(range(start, stop), None)
        for start, stop in bounds
        if stop > start
    ]


def calls(query: Cypher, places: range, *functions: str) -> list[int]:
    """The places of the functions' names, where they are called."""
    return [place for place in places if query.is_keyword(place, *functions) and query[place + 1].key == "("]


def merges_rows(query: Cypher, clause: Clause) -> bool:
    is_distinct = clause.keyword == "WITH" and query[clause.places.start + 1].key == "DISTINCT"
    return is_distinct or bool(calls(query, clause.places, *AGGREGATES))


def subqueries(query: Cypher) -> list[range]:
    """The places in the braces of each EXISTS or COUNT."""
    braces = (place for place in range(len(query)) if query.keys(place, 2) == ("{", "MATCH"))
    return [range(place, query.partners[place]) for place in braces]


def is_variable(query: Cypher, place: int) -> bool:
    """Whether the token is a name that is no property, label, key or function."""
    if not query[place].identifier or query[place + 1].key == "(" or query[place - 1].key in (".", "|"):
        return False
    if query[place - 1].key == ":":
        return query[place - 3].key in ("{", ",")
    return not (query[place + 1].key == ":" and query[place - 1].key in ("{", ","))
