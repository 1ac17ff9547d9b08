"""Refuses the patterns of several hops that Kùzu would cut short, miscount or never finish."""

from collections.abc import Callable

from graphstore.cypher.clauses import outermost
from graphstore.cypher.patterns import Element, relationships
from graphstore.cypher.tokens import Cypher, Kind

MOST_HOPS = 65_535
"""Kùzu counts hops in 16 bits."""
_MOST_WALKED = 10
# These form a tree, so there is only one walk between two nodes.
_NESTING = {"has_root", "has_region", "has_block", "contains", "defines", "has_arg"}


def check_paths(query: Cypher, count_edges: Callable[[tuple[str, ...]], int]) -> None:
    """`count_edges` tells how many edges there are with some labels, or with any if given none."""
    for edge in relationships(query):
        if query[edge.rest].key == "*":
            _check(query, edge, count_edges)


def _check(query: Cypher, edge: Element, count_edges: Callable[[tuple[str, ...]], int]) -> None:
    places = list(outermost(query, range(edge.rest + 1, edge.last)))
    keys = [query[place].key for place in places]
    numbers = [place for place in places if query[place].kind is Kind.NUMBER]
    bounded = bool(numbers) and query[numbers[-1] + 1].key != ".."
    bound = float(query[numbers[-1]].text) if bounded else MOST_HOPS
    start, written = query[edge.rest].start, query.span(edge.first, edge.rest)
    if any(float(query[place].text) > MOST_HOPS for place in numbers):
        raise query.error(f"Kùzu miscounts paths of over {MOST_HOPS:,} hops; write at most {MOST_HOPS} here", start)

    if not {"SHORTEST", "WSHORTEST"} & set(keys):
        directed = query[edge.first - 2].key == "<" or query[edge.last + 2].key == ">"
        if bound > _MOST_WALKED and not (directed and edge.labels and _NESTING.issuperset(edge.labels)):
            raise query.error(
                f"without SHORTEST, Kùzu lists every walk, and a dataflow graph has exponentially many; "
                f"write {written} SHORTEST 1..{int(min(bound, 1000))}], or allow at most {_MOST_WALKED} hops",
                start,
            )
        return
    if not bounded and count_edges(edge.labels) > MOST_HOPS:
        raise query.error(
            f"a path in this graph could be longer than the {MOST_HOPS:,} hops at which Kùzu stops; "
            f"say how far to look, as in {written} SHORTEST 1..1000]",
            start,
        )
    for place in places:
        if query[place].key == "(" and query[place + 2].key == "," and query.keys(place + 4, 2) == ("|", "WHERE"):
            _check_filter(query, place, written)


def _check_filter(query: Cypher, opener: int, written: str) -> None:
    node = query[opener + 3].identifier
    for place in range(opener + 6, query.partners[opener]):
        if query[place].key == "|" and query[place + 1].key == "{":
            break
        if query[place].identifier == node and query[place - 1].key != ".":
            raise query.error(
                f"Kùzu ignores a filter on the nodes of a SHORTEST path; it obeys one on a plain path of up to "
                f"{_MOST_WALKED} hops: {written}1..{_MOST_WALKED} {query.span(opener, query.partners[opener])}]",
                query[place].start,
            )
