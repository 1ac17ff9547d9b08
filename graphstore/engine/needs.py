"""How little of the graph a query can run on and still give the same answer."""

from dataclasses import dataclass

from graphstore.cypher import patterns
from graphstore.cypher.clauses import clauses, subqueries
from graphstore.cypher.tokens import Cypher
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
    labels = {label for element in nodes + relationships for label in element.labels}
    tables = {table for table in EVERYTHING.tables if table.lower() in labels}
    if _may_match_any_node(query, nodes, relationships):
        tables |= NODES.keys()
    if not all(relationship.labels for relationship in relationships):
        tables = set(EVERYTHING.tables)
    tables |= {end for table in tables & EDGES.keys() for end in (EDGES[table].source, EDGES[table].target)}

    words = {query[p].identifier for p in range(len(query)) if query[p - 1].key == "." or query[p + 1].key == ":"}
    properties = _ALL_PROPERTIES if _takes_whole_nodes(query, nodes, relationships) else words & _ALL_PROPERTIES
    names = _attribute_names(query, nodes, relationships, tables) if tables & {"Attr", "Constant"} else frozenset()
    return Needs(frozenset(tables), frozenset(properties) | {"id"}, names)


def _may_match_any_node(query: Cypher, nodes: list[patterns.Element], relationships: list[patterns.Element]) -> bool:
    # A variable keeps the label that it has elsewhere, unless something could have ended that one's scope.
    has_scopes = subqueries(query) or any(clause.keyword in ("WITH", "UNION") for clause in clauses(query))
    labelled = set() if has_scopes else {node.variable for node in nodes if node.labels and node.variable}
    # A path of no edges ends where it starts, so then a relationship's labels don't limit its ends.
    ends_are_limited = not any(query[relationship.rest].key == "*" for relationship in relationships)
    free = (node for node in nodes if not node.labels and node.variable not in labelled)
    return any(not (ends_are_limited and patterns.is_connected(query, node)) for node in free)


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
    if "Constant" in tables:
        return None
    names: dict[int, str] = {}
    for node in (node for node in nodes if "attr" in node.labels):
        if (name := patterns.literal_name(query, node)) is None:
            return None
        names[node.first] = name
    for edge in (edge for edge in relationships if "has_attr" in edge.labels):
        if edge.rest != edge.last or query.keys(edge.last + 1, 2) != ("-", ">") or edge.last + 3 not in names:
            return None
    return frozenset(names.values())
