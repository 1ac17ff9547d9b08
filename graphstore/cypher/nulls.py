"""Refuses joins on what may be NULL, in which Kùzu loses rows. The graph holds none, but a query can make them."""

from graphstore.cypher import patterns
from graphstore.cypher.clauses import Clause, calls, clauses, is_variable, items, subqueries
from graphstore.cypher.tokens import Cypher

_NEVER_NULL = ("COALESCE", "IFNULL", "COUNT", "COLLECT")
_ENDS_CONDITION = ("AND", "OR", "XOR", "WHERE", "NOT", ",", "{", "}")


def check_null_joins(query: Cypher) -> None:
    elements = [*patterns.nodes(query), *patterns.relationships(query)]
    in_subquery = {place for places in subqueries(query) for place in places}
    bound: set[str] = set()
    nullable: set[str] = set()
    pending: set[str] = set()
    for clause in clauses(query):
        # An OPTIONAL MATCH's variables can be NULL only after its own WHERE.
        if clause.keyword not in ("WHERE", "HINT"):
            nullable |= pending
            pending = set()
        declared = {e.variable for e in elements if e.first in clause.places and e.first not in in_subquery} - {""}
        for place in _unguarded(query, clause.places, nullable):
            in_pattern = any(e.first + 1 == place and patterns.is_connected(query, e) for e in elements)
            if place in in_subquery or (clause.keyword == "WHERE" and in_pattern) or _is_joined(query, clause, place):
                name = query[place].text
                raise query.error(
                    f"{name} may be NULL here, and Kùzu loses rows when it joins on NULL; put "
                    f"`WITH * WHERE {name} IS NOT NULL` first, or give a default with coalesce() in an earlier WITH",
                    query[place].start,
                )
        if clause.keyword == "OPTIONAL":
            pending = declared - bound
        elif clause.keyword == "MATCH":
            nullable -= declared
        elif clause.keyword == "WHERE" and not pending:
            nullable -= _known_present(query, clause)
        elif clause.keyword == "WITH":
            bound, nullable = _projected(query, clause, bound, nullable)
        elif clause.keyword == "UNION":
            bound, nullable = set(), set()
        if clause.keyword in ("MATCH", "OPTIONAL"):
            bound |= declared


def _unguarded(query: Cypher, places: range, nullable: set[str]) -> list[int]:
    """Where one of the variables is used, other than in a function that gives no NULL."""
    guarded = {p for call in calls(query, places, *_NEVER_NULL) for p in range(call, query.partners[call + 1])}
    guarded -= {place for inside in subqueries(query) for place in inside}
    return [p for p in places if query[p].identifier in nullable and is_variable(query, p) and p not in guarded]


def _is_joined(query: Cypher, clause: Clause, place: int) -> bool:
    """Whether the variable is in a pattern's properties, or is compared with something that isn't constant."""
    if clause.keyword in ("MATCH", "OPTIONAL"):
        return query[place - 1].key not in ("(", "[")
    if clause.keyword != "WHERE":
        return False
    first = last = place
    while first - 1 in clause.places and query[first - 1].key not in _ENDS_CONDITION:
        first -= 1
    while last + 1 in clause.places and query[last + 1].key not in _ENDS_CONDITION:
        last += 1
    condition = range(first, last + 1)
    variables = {query[p].identifier for p in condition if is_variable(query, p)} - {"true", "false", "null"}
    return len(variables) > 1 and any(query[p].key in ("=", "<>") for p in condition)


def _known_present(query: Cypher, where: Clause) -> set[str]:
    if any(query[place].key in ("OR", "XOR") for place in where.places):
        return set()
    starts = (place + 1 for place in where.places if query[place].key in ("WHERE", "AND"))
    tests = ((start, start + (3 if query[start + 1].key == "." else 1)) for start in starts)
    return {query[start].identifier for start, test in tests if query.keys(test, 3) == ("IS", "NOT", "NULL")}


def _projected(query: Cypher, clause: Clause, bound: set[str], nullable: set[str]) -> tuple[set[str], set[str]]:
    """The variables after a WITH, and those of them that may be NULL."""
    names: set[str] = set()
    maybe_null: set[str] = set()
    for item in items(query, clause):
        expression, name = item.expression, query[item.last].identifier
        keys = [query[place].key for place in expression]
        if keys == ["*"]:
            names, maybe_null = names | bound, maybe_null | nullable
            continue
        names.add(name)
        makes_null = (
            keys.count("CASE") > keys.count("ELSE") or "NULLIF" in keys or ("NULL" in keys and "IS" not in keys)
        )
        makes_null |= any(query[place].key == "[" and query[place - 2].key == "." for place in expression)
        tests_null = keys[-1] == "NULL" and "IS" in keys
        if keys[0] not in _NEVER_NULL and not tests_null and (makes_null or _unguarded(query, expression, nullable)):
            maybe_null.add(name)
    return names, maybe_null
