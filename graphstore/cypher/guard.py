"""Lets through only queries that read the graph."""

from graphstore.cypher.tokens import Cypher, Kind

_READING_STARTS = ("MATCH", "OPTIONAL", "UNWIND", "WITH", "RETURN")
_WRITING_CLAUSES = ("CREATE", "MERGE", "SET", "DELETE", "DETACH", "REMOVE")
_OTHER_STATEMENTS = (
    *_WRITING_CLAUSES,
    *("ALTER", "ATTACH", "BEGIN", "CALL", "CHECKPOINT", "COPY", "DROP", "EXPORT", "IMPORT", "INSTALL", "LOAD", "USE"),
)
# None of these can follow a clause's keyword, so a word ahead of one is only a name.
_AFTER_A_NAME = (".", ":", ",", ")", "]", "}", "=", "<>", ";")
_MOST_NESTING = 40
_MOST_TOKENS = 20_000


def check_reads_only(query: Cypher) -> None:
    if not len(query):
        raise query.error("the query is empty", 0)
    if len(query) > _MOST_TOKENS:
        raise query.error(f"a query can have at most {_MOST_TOKENS:,} tokens; pass long lists as parameters", 0)
    depth = 0
    for place, token in enumerate(query.tokens):
        if token.key == ";" and place < len(query) - 1:
            raise query.error("only one statement can be run at a time", query[place + 1].start)
        if token.kind is Kind.SIGN and not token.text.isascii():
            raise query.error(f"{token.text!r} is not Cypher; use plain quotes, dashes and arrows", token.start)
        if _starts_other_clause(query, place):
            if token.key not in _OTHER_STATEMENTS:
                raise query.error("expected MATCH, a named query or a .cypher file", token.start)
            raise query.error(f"a query can only read the graph, so it can't use {token.text}", token.start)
        depth += (token.key in ("(", "[", "{")) - (token.key in (")", "]", "}"))
        if depth > _MOST_NESTING:
            raise query.error(f"brackets can nest at most {_MOST_NESTING} deep", token.start)


def _starts_other_clause(query: Cypher, place: int) -> bool:
    key, following = query[place].key, query[place + 1]
    if place == 0:
        return key not in _READING_STARTS
    if query[place - 1].key == "." or following.kind is Kind.END:
        return False
    if key == "CALL":
        return bool(following.identifier) and query[place + 2].key == "("
    if key == "LOAD":
        return following.key in ("FROM", "WITH")
    return key in _WRITING_CLAUSES and following.key not in _AFTER_A_NAME
