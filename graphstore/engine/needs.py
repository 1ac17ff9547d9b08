"""How little of the graph a query can run on and still give the same answer."""

from dataclasses import dataclass

from graphstore.cypher import patterns
from graphstore.cypher.tokens import Cypher, Kind
from graphstore.engine.schema import EDGES, NODES

_ALL_PROPERTIES = frozenset(name for node in NODES.values() for name in node.properties)
_CLAUSES = ("MATCH", "WHERE", "WITH", "RETURN", "UNWIND", "ORDER", "HINT")
# These take a node without looking at its properties.
_IDENTITY_FUNCTIONS = ("COUNT", "ID", "LABEL", "LENGTH")


@dataclass(frozen=True)
class Needs:
    tables: frozenset[str] = frozenset()
    properties: frozenset[str] = frozenset({"id"})
    attribute_names: frozenset[str] | None = frozenset()
    """The only `Attr` nodes that can match, or None for all."""

    def __or__(self, other: "Needs") -> "Needs":
        names = None
        if self.attribute_names is not None and other.attribute_names is not None:
            names = self.attribute_names | other.attribute_names
        return Needs(self.tables | other.tables, self.properties | other.properties, names)

    def columns(self, label: str) -> list[str]:
        return [name for name in NODES[label].properties if name in self.properties]


EVERYTHING = Needs(frozenset({*NODES, *EDGES}), _ALL_PROPERTIES, None)


def needs_of(query: Cypher) -> Needs:
    nodes, relationships = list(patterns.nodes(query)), list(patterns.relationships(query))
    if any(query.is_keyword(place, "CALL") for place in range(len(query))):
        return EVERYTHING
    labels = {label for element in nodes + relationships for label in element.labels}
    tables = {table for table in EVERYTHING.tables if table.lower() in labels}
    # A path of no edges ends where it starts, so a relationship's labels don't limit its ends.
    any_recursive = any(query[relationship.rest].key == "*" for relationship in relationships)
    labelled = {node.variable for node in nodes if node.labels}
    if any(
        not node.labels
        and not (patterns.is_connected(query, node) and not any_recursive)
        and not _surely_bound(query, node, labelled)
        for node in nodes
    ):
        tables |= NODES.keys()
    if not all(relationship.labels for relationship in relationships):
        tables = set(EVERYTHING.tables)
    tables |= {end for table in tables & EDGES.keys() for end in (EDGES[table].source, EDGES[table].target)}

    words = {query[p].identifier for p in range(len(query)) if query[p - 1].key == "." or query[p + 1].key == ":"}
    properties = _ALL_PROPERTIES if _takes_whole_nodes(query, nodes, relationships) else words & _ALL_PROPERTIES
    names = _attribute_names(query, nodes, relationships, tables) if "Attr" in tables else frozenset()
    return Needs(frozenset(tables), frozenset(properties) | {"id"}, names)


def _surely_bound(query: Cypher, node: patterns.Element, labelled: set[str]) -> bool:
    """Whether the node's variable has a label elsewhere, and nothing could have ended that one's scope."""
    scoped = any(
        query.is_keyword(place, "WITH", "UNION") or query.keys(place, 2) == ("{", "MATCH")
        for place in range(len(query))
    )
    return bool(node.variable) and node.variable in labelled and not scoped


def _takes_whole_nodes(query: Cypher, nodes: list[patterns.Element], relationships: list[patterns.Element]) -> bool:
    recursive = [element for element in relationships if query[element.rest].key == "*"]
    variables = {element.variable for element in nodes + recursive}
    # In `p = (a)-[]->(b)`, the path holds its nodes.
    variables |= {query[node.first - 2].identifier for node in nodes if query[node.first - 1].key == "="}
    variables.discard("")
    declarations = {node.first + 1 for node in nodes if node.labels or patterns.is_connected(query, node)}
    declarations |= {element.first + 1 for element in relationships}
    clause, depth = "", 0
    for place, token in enumerate(query.tokens):
        before, after = query[place - 1].key, query[place + 1].key
        depth += (token.key in ("(", "[", "{")) - (token.key in (")", "]", "}"))
        if depth == 0 and query.is_keyword(place, *_CLAUSES):
            clause = token.key
        if token.key == "*" and (before == "." or (clause == "RETURN" and before in ("RETURN", "DISTINCT", ","))):
            return True
        if (
            clause == "HINT"
            or token.identifier not in variables
            or place in declarations
            or before in (".", "AS")
            or after in (".", ":")
        ):
            continue
        compared = {"=", "<>"} & {before, after}
        passed_on = clause == "WITH" and depth == 0 and before in ("WITH", "DISTINCT", ",") and after != "AS"
        opener = place - 2 if before == "DISTINCT" else place - 1
        identified = after == ")" and query[opener].key == "(" and query[opener - 1].key in _IDENTITY_FUNCTIONS
        if not (compared or passed_on or identified):
            return True
    return False


def _attribute_names(
    query: Cypher, nodes: list[patterns.Element], relationships: list[patterns.Element], tables: set[str]
) -> frozenset[str] | None:
    """The names asked for, if the query reaches `Attr` only as `-[:HAS_ATTR]->(:Attr {name: 'literal'`."""
    if tables >= NODES.keys():
        return None
    names: dict[int, str] = {}
    for node in (node for node in nodes if "attr" in node.labels):
        literal = query[node.rest + 3]
        named = query.keys(node.rest, 3) == ("{", "NAME", ":") and query[node.rest + 4].key in (",", "}")
        if not named or literal.kind is not Kind.STRING or "\\" in literal.text:
            return None
        names[node.first] = literal.text[1:-1]
    for edge in (edge for edge in relationships if "has_attr" in edge.labels):
        if edge.rest != edge.last or query.keys(edge.last + 1, 2) != ("-", ">") or edge.last + 3 not in names:
            return None
    return frozenset(names.values())
