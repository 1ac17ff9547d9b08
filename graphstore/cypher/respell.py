"""Rewrites what Kùzu gets wrong into a spelling that means the same and that it gets right."""

from collections.abc import Iterator
from typing import NamedTuple

from graphstore.cypher.clauses import AGGREGATES, Clause, calls, clauses, items
from graphstore.cypher.tokens import Cypher, Kind

_LIST_PROPERTIES = ("shape", "ints")


class Respelled(NamedTuple):
    text: str
    columns: list[int] | None
    """If the items of RETURN were reordered: where each of the query's own columns now is."""


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def edited(query: Cypher, edits: list[Edit]) -> Cypher:
    parts, position = [], 0
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        parts += [query.text[position : edit.start], edit.text]
        position = edit.end
    return Cypher("".join(parts) + query.text[position:], query.file)


def respelled(query: Cypher) -> Respelled:
    reordered, columns = _distinct_aggregates_last(query)
    edits = [*_empty_collections(reordered), *_list_elements(reordered, query)]
    return Respelled(edited(reordered, [*edits, *_aliases(reordered, edits)]).without_comments, columns)


def _empty_collections(query: Cypher) -> Iterator[Edit]:
    """Kùzu collects nothing into NULL."""
    for call in calls(query, range(len(query)), "COLLECT"):
        end = query[query.partners[call + 1]].end
        yield Edit(query[call].start, query[call].start, "coalesce(")
        yield Edit(end, end, ", [])")


def _list_elements(query: Cypher, original: Cypher) -> Iterator[Edit]:
    """An index past a list's end throws, even where a condition rules that out. A slice doesn't."""
    for place in range(len(query)):
        if (
            query[place].key != "["
            or query[place - 1].identifier not in _LIST_PROPERTIES
            or query[place - 2].key != "."
        ):
            continue
        digits = place + 1 + (query[place + 1].key == "-")
        if query[digits].kind is not Kind.NUMBER or query[digits + 1].key != "]" or not query[place - 3].identifier:
            continue
        index, listed = query.span(place + 1, digits), query.span(place - 3, place - 1)
        if not query[digits].text.strip("0"):
            message = f"lists count from 1, so the first element is {listed}[1]"
            raise original.error(message, original.text.find(query.span(place - 3, digits + 1)))
        yield Edit(query[place - 3].start, query[digits + 1].end, f"list_concat({listed}[{index}:{index}], [NULL])[1]")


def _aliases(query: Cypher, edits: list[Edit]) -> Iterator[Edit]:
    """Names each changed column as it was written."""
    for clause in (clause for clause in clauses(query) if clause.keyword == "RETURN"):
        for item in items(query, clause):
            start, end = query[item.expression[0]].start, query[item.last].end
            if item.alias is None and any(start <= edit.start <= end for edit in edits):
                yield Edit(end, end, f" AS `{query.text[start:end].replace('`', '')}`")


def _distinct_aggregates_last(query: Cypher) -> tuple[Cypher, list[int] | None]:
    """In a group, Kùzu leaves out every plain aggregate that follows one with DISTINCT."""
    edits, columns = [], None
    parts = clauses(query)
    for clause in (clause for clause in parts if clause.keyword in ("WITH", "RETURN")):
        listed = items(query, clause)
        kinds = [_aggregates(query, item.expression) for item in listed]
        if _is_safe(kinds) or all(kinds):
            continue
        order = sorted(
            range(len(listed)), key=lambda place: (any(kinds[place]), all(kinds[place]) and any(kinds[place]))
        )
        positional = any(part.keyword == "UNION" for part in parts) or query[listed[0].expression[0]].key == "*"
        if not _is_safe([kinds[place] for place in order]) or (clause.keyword == "RETURN" and positional):
            raise _misordered(query, clause)
        text = ", ".join(query.span(listed[place].expression[0], listed[place].last) for place in order)
        edits.append(Edit(query[listed[0].expression[0]].start, query[listed[-1].last].end, text))
        if clause.keyword == "RETURN":
            columns = [order.index(place) for place in range(len(order))]
    return edited(query, edits), columns


def _aggregates(query: Cypher, expression: range) -> list[bool]:
    """For each aggregate in the expression, whether it has DISTINCT."""
    return [query[call + 2].key == "DISTINCT" for call in calls(query, expression, *AGGREGATES)]


def _is_safe(kinds: list[list[bool]]) -> bool:
    flat = [distinct for item in kinds for distinct in item]
    return flat == sorted(flat)


def _misordered(query: Cypher, clause: Clause) -> Exception:
    first = next(call for call in calls(query, clause.places, *AGGREGATES) if query[call + 2].key == "DISTINCT")
    return query.error(
        "Kùzu miscounts an aggregate that follows one with DISTINCT; put those with DISTINCT last, "
        "as in count(*) AS uses, count(DISTINCT o.name) AS names",
        query[first].start,
    )
