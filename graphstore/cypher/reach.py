"""Which ops the patterns of a query can match at all, as far as its text says outright.

It trusts that a variable keeps its meaning to the end of the query, or of its part of a UNION, as in our own.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from graphstore.cypher import patterns
from graphstore.cypher.clauses import clauses, outermost, subqueries
from graphstore.cypher.patterns import Element
from graphstore.cypher.tokens import Cypher, Kind

_BESIDE_OPS = {"value": ("uses", "defines"), "attr": ("has_attr",)}


@dataclass
class Reach:
    """Each op that the query matches is one of these."""

    names: set[str] = field(default_factory=set)
    prefixes: set[str] = field(default_factory=set)
    """Of names."""
    attributes: set[str] = field(default_factory=set)
    """Ops that have an attribute of one of these names."""
    references: bool = False
    """Ops at either end of a REFERS_TO edge."""
    only_their_parts: bool = True
    """Whether each value and attribute that it matches is an operand, result or attribute of such an op."""


def reach_of(query: Cypher, parameters: Mapping[str, Any]) -> Reach | None:
    """None if it may match any op."""
    reach, nodes = Reach(), list(patterns.nodes(query))
    edges = list(patterns.relationships(query))
    if any(query[edge.rest].key == "*" or not edge.labels for edge in edges):
        return None
    for node in nodes:
        neighbours = list(_neighbours(query, node, nodes, edges))
        if not node.labels and not any(n.variable == node.variable != "" and n.labels for n in nodes):
            return None
        if "op" in node.labels and not _limit(reach, query, node, neighbours, parameters):
            return None
        for label in _BESIDE_OPS.keys() & node.labels:
            reach.only_their_parts &= any(edge in _BESIDE_OPS[label] for edge, _ in neighbours)
    return reach


def _neighbours(
    query: Cypher, node: Element, nodes: list[Element], edges: list[Element]
) -> Iterator[tuple[str, Element]]:
    """The label of each edge that is written next to the node, and the node at its other end."""
    for edge in (edge for edge in edges if len(edge.labels) == 1):
        left = edge.first - 2 - (query[edge.first - 2].key == "<")
        right = edge.last + 2 + (query[edge.last + 2].key == ">")
        for other in nodes:
            if (left, right) in ((node.last, other.first), (other.last, node.first)):
                yield edge.labels[0], other


def _limit(
    reach: Reach, query: Cypher, node: Element, neighbours: list[tuple[str, Element]], parameters: Mapping[str, Any]
) -> bool:
    """Adds the ops that the node can be, if the query limits them."""
    if name := patterns.literal_name(query, node):
        reach.names.add(name)
        return True
    for condition in conditions(query, node):
        if query[condition.start].identifier == node.variable and query.keys(condition.start + 1, 2) == (".", "NAME"):
            sign, operand = (
                query[condition.start + 3].key,
                condition[5 if "WITH" in query.keys(condition.start + 4, 1) else 4 :],
            )
            if sign in ("=", "IN", "STARTS") and (texts := _texts(query, operand, parameters)) is not None:
                (reach.prefixes if sign == "STARTS" else reach.names).update(texts)
                return True
    for edge, other in neighbours:
        if edge == "has_attr" and (name := patterns.literal_name(query, other)):
            reach.attributes.add(name)
            return True
    refers = any(edge == "refers_to" for edge, _ in neighbours)
    reach.references |= refers
    return refers


def conditions(query: Cypher, node: Element) -> list[range]:
    """Those that the WHERE of the node's own MATCH joins with AND."""
    listed = clauses(query)
    own = next(place for place, clause in enumerate(listed) if node.first in clause.places)
    if any(node.first in subquery for subquery in subqueries(query)) or listed[own].keyword not in (
        "MATCH",
        "OPTIONAL",
    ):
        return []
    keyword, places = listed[own + 1]
    joints = [place for place in outermost(query, places) if query.is_keyword(place, "AND", "OR", "XOR", "CASE")]
    if keyword != "WHERE" or any(query[place].key != "AND" for place in joints):
        return []
    return [range(start + 1, stop) for start, stop in zip([places.start, *joints], [*joints, places.stop], strict=True)]


def _texts(query: Cypher, places: range, parameters: Mapping[str, Any]) -> list[str] | None:
    """What a string, a list of them or a parameter says; or a variable, after `UNWIND CAST($list AS ...) AS it`."""
    tokens = [query[place] for place in places if query[place].key not in ("[", ",", "]")]
    if len(tokens) == 1 and tokens[0].identifier and query.keys(0, 3) == ("UNWIND", "CAST", "("):
        tokens = [query[3]] if query[query.partners[2] + 2].identifier == tokens[0].identifier else tokens
    if len(tokens) == 1 and tokens[0].kind is Kind.PARAMETER:
        given = parameters[tokens[0].text[1:]]
        return [given] if isinstance(given, str) else list(given)
    texts = [token.plain_text for token in tokens if token.plain_text is not None]
    return texts if len(texts) == len(tokens) else None
