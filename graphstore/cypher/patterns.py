"""The node and relationship patterns among a query's tokens."""

from collections.abc import Iterator
from dataclasses import dataclass

from graphstore.cypher.tokens import Cypher


@dataclass(frozen=True)
class Element:
    """What is in a node's parentheses or a relationship's square brackets."""

    first: int
    last: int
    """The places of the two brackets. For `--`, those of the two dashes."""
    variable: str
    labels: tuple[str, ...]
    rest: int
    """The place of the first token after the labels."""

    @property
    def key(self) -> str:
        """Its variable or, if it has none, a name that no other element has."""
        return self.variable or f"({self.first})"


def relationships(query: Cypher) -> Iterator[Element]:
    for place in range(len(query)):
        before = query[place - 2].key if query[place - 1].key == "<" else query[place - 1].key
        if query[place].key != "-" or before != ")":
            continue
        if query[place + 1].key == "[" and query[query.partners[place + 1] + 1].key == "-":
            yield _element(query, place + 1)
        elif query[place + 1].key == "-" and query[place + 2].key in ("(", ">"):
            yield Element(place, place + 1, "", (), place + 1)


def nodes(query: Cypher) -> Iterator[Element]:
    """Whatever could be a node pattern. That includes `(x)` in an expression, but no function's arguments."""
    for place in range(len(query)):
        is_call = query[place - 1].identifier and query[place - 1].key not in _BEFORE_PATTERN
        if query[place].key == "(" and not is_call:
            node = _element(query, place)
            if query[node.rest].key in (")", "{"):
                yield node


def ends(query: Cypher, edge: Element) -> tuple[Element, Element] | None:
    """The nodes to the left and to the right of a relationship, if both are plain to see."""
    dash = query[edge.first].key == "["
    left = edge.first - 1 - dash - (query[edge.first - 1 - dash].key == "<")
    right = edge.last + 1 + dash + (query[edge.last + 1 + dash].key == ">")
    found = [node for node in nodes(query) if node.last == left or node.first == right]
    return (found[0], found[1]) if len(found) == 2 else None


def is_connected(query: Cypher, node: Element) -> bool:
    before = query.keys(node.first - 2, 2)
    after = query.keys(node.last + 1, 2)
    return before in (("]", "-"), ("-", "-"), ("-", ">")) or after in (("-", "["), ("-", "-"), ("<", "-"))


def literal_name(query: Cypher, node: Element) -> str | None:
    """The text, if the node's properties open with `{name: 'text'`."""
    named = query.keys(node.rest, 3) == ("{", "NAME", ":") and query[node.rest + 4].key in (",", "}")
    return query[node.rest + 3].plain_text if named else None


_BEFORE_PATTERN = {
    "MATCH",
    "WHERE",
    "AND",
    "OR",
    "XOR",
    "NOT",
    "WHEN",
    "THEN",
    "ELSE",
    "RETURN",
    "WITH",
    "DISTINCT",
}


def _element(query: Cypher, first: int) -> Element:
    variable = query[first + 1].identifier
    place, labels = first + 1 + bool(variable), []
    while query[place].key in (":", "|"):
        place += 1
        if query[place].identifier:
            labels.append(query[place].identifier)
            place += 1
    return Element(first, query.partners[first], variable, tuple(labels), place)


def node_labels(query: Cypher) -> dict[str, str]:
    """The label of each variable that is given just one, spelled as in the schema."""
    given = {(node.variable, node.labels) for node in nodes(query) if node.variable and node.labels}
    variables = [variable for variable, _ in given]
    return {name: labels[0].capitalize() for name, labels in given if len(labels) == variables.count(name) == 1}
