"""Makes a rule's query also return what each match rests on, so that matches can be kept from spoiling each other.

An op's key is twice its id, and a value's is one more than twice its id.
"""

import re
from typing import NamedTuple

from graphstore.cypher import patterns
from graphstore.cypher.clauses import Clause, clauses, items, merges_rows, subqueries
from graphstore.cypher.respell import Edit, edited
from graphstore.cypher.tokens import Cypher

# How far each edge leads, where a step from an op to its user or producer is 1.
_LENGTHS = {"uses": 0.5, "defines": 0.5, "feeds": 1.0, "controls": 1.0, "depends_on": 1.0, "has_attr": 0.0}
_FAR = 2.0
_NAMED_OP = re.compile(r"\{\s*name\s*:\s*'([\w.]+)'\s*[,}]")


class Footprint(NamedTuple):
    query: Cypher
    seen: list[str]
    """The columns with the keys of the matched nodes."""
    watched: list[str]
    """Those of them whose neighbours matter too, because the query asks what is or isn't next to them."""
    is_local: bool
    """False if a match may rest on nodes that are neither of those."""
    op_names: tuple[str, ...] = ()
    """Every match has an op of each of these names."""


def footprint_of(rule: Cypher) -> Footprint:
    query = _with_all_nodes_named(rule)
    parts, labels = clauses(query), patterns.node_labels(query)
    hidden = _hidden_patterns(query, parts)
    nodes = [node for node in patterns.nodes(query) if not any(node.first in places for places in hidden)]
    edits: list[Edit] = []
    variables: list[str] = []
    columns: dict[str, str] = {}
    lost: list[str] = []
    if any(clause.keyword == "UNION" for clause in parts):
        return Footprint(rule, [], [], False)
    for clause in parts:
        if clause.keyword == "MATCH":
            variables += [node.variable for node in nodes if node.first in clause.places and node.variable]
        elif clause.keyword in ("WITH", "RETURN"):
            listed = [query.span(item.expression[0], item.last).lower() for item in items(query, clause)]
            passed = [name for name in dict.fromkeys(variables) if name in listed or "*" in listed]
            staying = passed if clause.keyword == "WITH" else []
            leaving = [name for name in dict.fromkeys(variables) if name not in staying]
            added = [] if "*" in listed else [f"`{column}`" for column in columns]
            if merges_rows(query, clause):
                lost += [*leaving, *columns.values()]
                columns = {}
            else:
                new = {f"seen {len(columns) + len(lost) + place}": name for place, name in enumerate(leaving)}
                added += [f"{_key(name, labels.get(name))} AS `{column}`" for column, name in new.items()]
                columns |= new
                end = query[clause.places[-1]].end
                edits.append(Edit(end, end, "".join(f", {item}" for item in added)))
            variables = staying

    asked = {query[place].identifier for places in hidden for place in places}
    watched = [column for column, name in columns.items() if lost or name in asked]
    merged = [clause.places for clause in parts if clause.keyword == "MATCH" and lost]
    is_local = all(_is_near(query, places, set(columns.values())) for places in hidden + merged)
    matched = [node for node in nodes if any(c.keyword == "MATCH" and node.first in c.places for c in parts)]
    names = () if lost else tuple(filter(None, (_op_name(query, node) for node in matched)))
    return Footprint(edited(query, edits), list(columns), watched, is_local, names)


def _op_name(query: Cypher, node: patterns.Element) -> str:
    """The name in a pattern such as `(o:Op {name: 'tf.Relu'})`, or "" for any other."""
    found = _NAMED_OP.match(query.text, query[node.rest].start)
    return found[1] if found and [label.lower() for label in node.labels] == ["op"] else ""


def _with_all_nodes_named(query: Cypher) -> Cypher:
    matches = [clause.places for clause in clauses(query) if clause.keyword == "MATCH"]
    nameless = [n for n in patterns.nodes(query) if not n.variable and any(n.first in places for places in matches)]
    return edited(query, [Edit(query[n.first].end, query[n.first].end, f"_node{n.first}") for n in nameless])


def _hidden_patterns(query: Cypher, parts: list[Clause]) -> list[range]:
    """Where the query looks at nodes that may not be there: subqueries, optional matches, patterns as conditions."""
    inner = subqueries(query)
    loose = [edge.first for edge in patterns.relationships(query) if not any(edge.first in places for places in inner)]
    outer = [c.places for c in parts if c.keyword != "MATCH" and any(place in c.places for place in loose)]
    return inner + outer


def _key(variable: str, label: str | None) -> str:
    name = f"`{variable}`"
    keys = {"Op": f"{name}.id * 2", "Value": f"{name}.id * 2 + 1"}
    if label:
        return keys.get(label, "-1")
    return f"CASE label({name}) WHEN 'Op' THEN {keys['Op']} WHEN 'Value' THEN {keys['Value']} ELSE -1 END"


def _is_near(query: Cypher, places: range, known: set[str]) -> bool:
    """Whether the patterns there reach no further than the neighbours of matched nodes."""
    nodes = [node for node in patterns.nodes(query) if node.first in places]
    distance = {node.key: 0.0 if node.variable in known else _FAR for node in nodes}
    ends = {place: node.key for node in nodes for place in (node.first, node.last)}
    edges = [
        (
            ends[max(place for place in ends if place < edge.first)],
            ends[min(place for place in ends if place > edge.last)],
            _length(query, edge),
        )
        for edge in patterns.relationships(query)
        if edge.first in places
    ]
    for first, second, length in edges * len(edges):
        distance[first] = min(distance[first], distance[second] + length)
        distance[second] = min(distance[second], distance[first] + length)
    return all(steps <= 1 for steps in distance.values())


def _length(query: Cypher, edge: patterns.Element) -> float:
    if query[edge.rest].key == "*":
        return _FAR
    return max((_LENGTHS.get(name, _FAR) for name in edge.labels), default=_FAR)
