"""Refuses what relies on an order that Kùzu doesn't keep."""

from graphstore.cypher.clauses import calls, clauses
from graphstore.cypher.tokens import Cypher


def check_order(query: Cypher) -> None:
    is_sorted = False
    for clause in clauses(query):
        internal = calls(query, clause.places, "OFFSET", *(["ID"] if clause.keyword == "ORDER" else []))
        if internal:
            raise query.error(
                "Kùzu's own ids are in no fixed order; use n.id to tell nodes apart, and o.pre for the text's order",
                query[internal[0]].start,
            )
        if is_sorted and (collects := calls(query, clause.places, "COLLECT")):
            raise query.error(
                "collect() doesn't keep the order of an earlier ORDER BY; sort the list, as in "
                "list_sort(collect(o.pre)), or return the rows with ORDER BY and gather them afterwards",
                query[collects[0]].start,
            )
        is_sorted = clause.keyword == "ORDER" or (is_sorted and clause.keyword != "UNION")
        is_sorted &= not _only_sorted_lists(query, clause.places.stop)


def _only_sorted_lists(query: Cypher, start: int) -> bool:
    """Whether each collect() from here on is sorted at once, which makes the order of its rows moot."""
    collects = calls(query, range(start, len(query)), "COLLECT")
    return all(query[place - 2].key in ("LIST_SORT", "LIST_REVERSE_SORT", "SIZE") for place in collects)
