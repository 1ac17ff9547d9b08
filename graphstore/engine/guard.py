"""Lets through only queries that read the graph."""

from graphstore.engine.tokens import Cypher

_READING_STARTS = ("MATCH", "OPTIONAL", "UNWIND", "WITH", "RETURN")
_WRITING_CLAUSES = ("CREATE", "MERGE", "SET", "DELETE", "DETACH", "REMOVE")


def check_reads_only(query: Cypher) -> None:
    if not len(query):
        raise query.error("the query is empty", 0)
    for place, token in enumerate(query.tokens):
        if token.key == ";" and place < len(query) - 1:
            raise query.error("only one statement can be run at a time", query[place + 1].start)
        if query.is_keyword(place, "CALL", "LOAD", *_WRITING_CLAUSES) or (
            place == 0 and token.key not in _READING_STARTS
        ):
            raise query.error(f"a query can only read the graph, so it can't have {token.text} here", token.start)
