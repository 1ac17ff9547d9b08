"""Whether a rule does the same to a program whichever others are beside it, so that programs can come in any groups.

Programs share no nodes, so a connected pattern lies in one. Where this can't tell, it says no.
"""

from graphstore.cypher import patterns
from graphstore.cypher.clauses import Clause, clauses, items, merges_rows, subqueries
from graphstore.cypher.tokens import Cypher
from graphstore.engine.needs import needs_of
from graphstore.engine.schema import NODES
from graphstore.rules.rule import Rule

_IDS = {"id"} | {name for node in NODES.values() for name, property in node.properties.items() if property.refers}
_COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")
_BEFORE_OPERAND = ("WHERE", "AND", "OR", "XOR", "NOT", "WHEN", "(")
_AFTER_OPERAND = ("AND", "OR", "XOR", "THEN", "WITH", "MATCH", "OPTIONAL", "RETURN", ")", "}")
_BEFORE_CELL = ("RETURN", "DISTINCT", "THEN", "ELSE", ",", "[")
_AFTER_CELL = ("AS", "WHEN", "ELSE", "END", ",", "]")


def is_confined(rule: Rule) -> bool:
    needs = needs_of(rule.query)
    names_programs = "Program" in needs.tables or "program" in needs.properties
    return not names_programs and _is_connected(rule.query) and _ignores_numbering(rule)


def _is_connected(query: Cypher) -> bool:
    """Whether every node hangs on the first, and rows are never taken together unless they share a node."""
    parts, first = clauses(query), next(patterns.nodes(query), None)
    if not first or parts[0].keyword != "MATCH" or any(c.keyword in ("UNION", "SKIP", "LIMIT") for c in parts):
        return False
    bound = {first.key}
    for clause in parts:
        if (reached := _reached(query, clause.places, bound)) is None:
            return False
        if clause.keyword in ("MATCH", "OPTIONAL"):
            bound = reached
        elif clause.keyword in ("WITH", "RETURN"):
            listed = _listed(query, clause)
            passed = bound if "*" in listed else bound & listed
            if merges_rows(query, clause) and not passed and listed.isdisjoint(f"{name}.id" for name in bound):
                return False
            bound = passed
    return True


def _listed(query: Cypher, clause: Clause) -> set[str]:
    """A WITH's items with any new names, and a RETURN's without."""
    ends = ((i.expression[0], i.last if clause.keyword == "WITH" else i.expression[-1]) for i in items(query, clause))
    return {query.span(first, last).lower() for first, last in ends}


def _reached(query: Cypher, places: range, bound: set[str]) -> set[str] | None:
    """The nodes that are bound after the patterns there, or None if one of those or of their subqueries' is loose."""
    inner = [braces for braces in subqueries(query) if braces.start in places]
    own = set(places).difference(*inner)
    nodes = [node for node in patterns.nodes(query) if node.first in own]
    hops = [patterns.ends(query, edge) for edge in patterns.relationships(query) if edge.first in own]
    pairs = [{node.key for node in hop} for hop in hops if hop]
    reached = set(bound)
    for pair in pairs * len(pairs):
        reached |= pair if pair & reached else set()
    outermost = [braces for braces in inner if not any(braces.start in other[1:] for other in inner)]
    is_loose = len(pairs) < len(hops) or any(node.key not in reached for node in nodes)
    return None if is_loose or any(_reached(query, braces[1:], reached) is None for braces in outermost) else reached


def _ignores_numbering(rule: Rule) -> bool:
    """Whether ids are only compared with each other, or returned for the steps."""
    query = rule.query
    words = (place for place in range(len(query)) if query[place].identifier in _IDS)
    ids = {place for place in words if query[place - 1].key == "." or query[place + 1].key in (":", "(")}
    compared = (
        (place, place + 4)
        for place in ids
        if query[place + 1].key in _COMPARISONS
        and place + 4 in ids
        and query[place - 3].key in _BEFORE_OPERAND
        and query[place + 5].key in _AFTER_OPERAND
    )
    returned = (
        place
        for column in rule.id_columns
        for place in rule.returned[column].expression
        if query[place - 3].key in _BEFORE_CELL and query[place + 1].key in _AFTER_CELL
    )
    return not ids.difference(returned, *compared)
