"""The ops and values that a rule's patterns can bind. Kùzu is given no others, and finds the same matches.

A node starts as all that its name, attributes or index allow, and keeps only what has its pattern's edges.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from graphstore.cypher import patterns
from graphstore.cypher.clauses import Clause, clauses, items, outermost
from graphstore.cypher.patterns import Element
from graphstore.cypher.reach import conditions
from graphstore.cypher.tokens import Cypher, Kind
from graphstore.engine.schema import EDGES
from graphstore.engine.views import Part, Views
from graphstore.ir.arrays import Ints, Mask, ints, mask_of
from graphstore.ir.tables import Tables

_KNOWN_EDGES = ("USES", "DEFINES", "FEEDS", "CONTROLS", "DEPENDS_ON", "REFERS_TO", "HAS_ATTR")
_SWEEPS = 2


class _Hop(NamedTuple):
    label: str
    source: Element
    target: Element


class _Bound(NamedTuple):
    """What a node can be."""

    label: str
    ids: Mask


def candidates(tables: Tables, query: Cypher, parameters: Mapping[str, Any], through_islands: bool) -> Part | None:
    """None if the query has a pattern that this can't follow, such as one of varying length."""
    nodes = [node for node in patterns.nodes(query) if node.labels or patterns.is_connected(query, node)]
    hops = [hop for edge in patterns.relationships(query) if (hop := _hop(query, edge))]
    if len(hops) < len([*patterns.relationships(query)]) or not _all_labelled(query, nodes, hops):
        return None
    search = _Search(tables, query, parameters, hops, through_islands)
    found = {"Op": np.zeros(len(tables.ops), dtype=bool), "Value": np.zeros(len(tables.values), dtype=bool)}
    scope: dict[str, _Bound] = {}
    for clause in clauses(query):
        for group, binds in _groups(query, clause, nodes, hops):
            bound = search.narrowed(group, scope)
            for label, ids in bound.values():
                found[label] |= ids
            if binds:
                scope = scope | bound if clause.keyword == "MATCH" else bound | scope
        if clause.keyword in ("WITH", "UNION"):
            passed = {query.span(item.expression[0], item.last).lower() for item in items(query, clause)}
            scope = {name: bound for name, bound in scope.items() if passed & {name, "*"}}
    return Part(found["Op"], alone=True, values=found["Value"])


def _hop(query: Cypher, edge: Element) -> _Hop | None:
    backward, forward = query[edge.first - 2].key == "<", query[edge.last + 2].key == ">"
    label, ends = "|".join(edge.labels).upper(), patterns.ends(query, edge)
    if label not in _KNOWN_EDGES or query[edge.rest].key == "*" or backward == forward or not ends:
        return None
    return _Hop(label, *ends) if forward else _Hop(label, ends[1], ends[0])


def _labels(node: Element, hops: list[_Hop]) -> set[str]:
    """Those that the node is given, and that its edges need."""
    labels = {label.capitalize() for label in node.labels}
    labels |= {EDGES[hop.label].source for hop in hops if hop.source == node}
    return labels | {EDGES[hop.label].target for hop in hops if hop.target == node}


def _all_labelled(query: Cypher, nodes: list[Element], hops: list[_Hop]) -> bool:
    """Whether each node is an op, a value, or an attribute of an op."""
    bare = (node for node in patterns.nodes(query) if node not in nodes)
    return not any(query[node.first - 1].key in ("MATCH", ",", "=") for node in bare) and all(
        _labels(node, hops) in ({"Op"}, {"Value"})
        or (_labels(node, hops) == {"Attr"} and patterns.is_connected(query, node))
        for node in nodes
    )


def _groups(query: Cypher, clause: Clause, nodes: list[Element], hops: list[_Hop]) -> list[tuple[list[Element], bool]]:
    """The clause's nodes in groups that must match together, each with whether later clauses see its variables."""
    nodes = [node for node in nodes if node.first in clause.places]
    matched = set(outermost(query, clause.places)) if clause.keyword in ("MATCH", "OPTIONAL") else set()
    paths: list[list[Element]] = []
    for node in (node for node in nodes if node.first not in matched):
        if paths and any({hop.source, hop.target} == {paths[-1][-1], node} for hop in hops):
            paths[-1].append(node)
        else:
            paths.append([node])
    return [*((path, False) for path in paths), ([node for node in nodes if node.first in matched], True)]


class _Search:
    def __init__(
        self, tables: Tables, query: Cypher, parameters: Mapping[str, Any], hops: list[_Hop], through_islands: bool
    ) -> None:
        self._tables, self._query, self._parameters, self._hops = tables, query, parameters, hops
        self._edges = cache(Views(tables, frozenset(), through_islands=through_islands).edges)

    def narrowed(self, group: list[Element], scope: Mapping[str, _Bound]) -> dict[str, _Bound]:
        """What each op and value of the group can be, by its variable."""
        bound: dict[str, _Bound] = {}
        for node in group:
            [label], name = _labels(node, self._hops), node.key
            if label != "Attr":
                ids, known = self._allowed(node, label), bound.get(name) or scope.get(name)
                bound[name] = _Bound(label, ids & known.ids if known and known.label == label else ids)
        hops = [hop for hop in self._hops if hop.source in group and hop.label != "HAS_ATTR"]
        for hop in (hops + hops[::-1]) * _SWEEPS:
            (_, sources), (_, targets) = bound[hop.source.key], bound[hop.target.key]
            starts, ends = self._ends(hop.label)
            kept = sources[starts] & targets[ends]
            sources &= mask_of(starts[kept], len(sources))
            targets &= mask_of(ends[kept], len(targets))
        return bound

    def _ends(self, label: str) -> tuple[Ints, Ints]:
        return ints(self._edges(label), "from"), ints(self._edges(label), "to")

    def _allowed(self, node: Element, label: str) -> Mask:
        tables, query = self._tables, self._query
        if label == "Value":
            index = [query[places.start] for places in _given(query, node, "INDEX") if len(places) == 1]
            is_number = index and index[0].text.isdecimal()
            return (
                ints(tables.values, "index") == int(index[0].text) if is_number else np.ones(len(tables.values), bool)
            )
        allowed = tables.layout.live.copy()
        for places in _given(query, node, "NAME"):
            if (names := self._texts(places)) is not None:
                allowed &= tables.named(*names)
        for hop in (hop for hop in self._hops if hop.source == node and hop.label == "HAS_ATTR"):
            if name := patterns.literal_name(query, hop.target):
                allowed &= mask_of(ints(tables.attribute(name), "op"), len(allowed))
        return allowed

    def _texts(self, places: range) -> list[str] | None:
        """What a string, a parameter, or a list of those says."""
        texts: list[Any] = []
        for token in (self._query[place] for place in places if self._query[place].key not in ("[", ",", "]")):
            given = self._parameters.get(token.text[1:]) if token.kind is Kind.PARAMETER else token.plain_text
            texts += given if isinstance(given, list | tuple) else [given]
        return texts if all(isinstance(text, str) for text in texts) else None


def _given(query: Cypher, node: Element, property: str) -> Iterator[range]:
    """The places of what the node's property must be equal to, or among."""
    for place in outermost(query, range(node.rest + 1, node.last)):
        if query.keys(place, 2) == (property, ":") and query[place + 3].key in (",", "}"):
            yield range(place + 2, place + 3)
    for test in conditions(query, node) if node.variable else []:
        is_about_it = query[test.start].identifier == node.variable and query.keys(test.start + 1, 2) == (".", property)
        if is_about_it and query[test.start + 3].key in ("=", "IN"):
            yield test[4:]
