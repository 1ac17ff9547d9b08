"""Op statistics."""

from graphstore.errors import Error

# What ops can be counted by, and the property of `Op` that holds it.
GROUPINGS = {
    "name": "name",
    "op": "name",
    "dialect": "dialect",
    "program": "program",
    "func": "func",
    "function": "func",
    "device": "device",
    "scope": "scope",
}


def stats_query(by: str) -> str:
    if by not in GROUPINGS:
        raise Error(f"can't count ops by '{by}'; choose from {', '.join(GROUPINGS)}")
    return f"""
        MATCH (o:Op)
        WITH o.{GROUPINGS[by]} AS key, count(*) AS count
        RETURN CASE WHEN key <> '' THEN key END AS name, count
        ORDER BY count DESC, name
    """
