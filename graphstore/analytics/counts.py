"""Op counts alone, which Kùzu works out without Polars."""

from graphstore.errors import Error

# What ops can be counted by, and the property that holds it.
GROUPINGS = {
    "name": "name",
    "op": "name",
    "dialect": "dialect",
    "program": "program",
    "func": "func",
    "function": "func",
    "dtype": "dtype",
    "device": "device",
    "scope": "scope",
}


def keyed_ops(by: str, depth: int | None) -> str:
    """The clauses that give each op `o` its `key`. An op's dtype is that of its first result."""
    if by not in GROUPINGS:
        raise Error(f"can't count ops by '{by}'; choose from {', '.join(GROUPINGS)}")
    if depth is not None and (by != "scope" or depth < 1):
        raise Error("a depth is for counting by scope, and is at least 1")
    if by == "dtype":
        return """MATCH (o:Op) OPTIONAL MATCH (o)-[:DEFINES]->(v:Value {index: 0})
            WITH o, coalesce(v.dtype, '') AS key"""
    if depth is not None:
        levels = f"list_slice(string_split(o.scope, '/'), 1, {min(depth, 1 << 30):d})"
        return f"MATCH (o:Op) WITH o, list_to_string('/', {levels}) AS key"
    return f"MATCH (o:Op) WITH o, o.{GROUPINGS[by]} AS key"


def counts_query(by: str, depth: int | None = None) -> str:
    return f"""
        {keyed_ops(by, depth)}
        WITH key, count(*) AS count
        RETURN CASE WHEN key <> '' THEN key END AS name, count
        ORDER BY count DESC, name
    """
