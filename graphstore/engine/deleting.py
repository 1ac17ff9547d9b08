"""Deletes programs from a store's private copy, by a path clear of Kùzu's faults.

There is no transaction, edges go before their nodes, and a checkpoint follows each table. Kùzu keeps edges in groups,
by the offset of either end. If all the parts of a group that changed are left empty, its checkpoint drops the whole
group. So one surviving edge of each group is taken out and put back, and the survivors are counted afterwards.
"""

from collections.abc import Sequence

from graphstore.engine import extents
from graphstore.engine.database import Database, KuzuError
from graphstore.engine.extents import Extent, numbered_as
from graphstore.engine.schema import EDGES, NODES

_GROUP = f"offset(id(n)) / {1 << 17}"


def delete_programs(database: Database, programs: Sequence[Extent]) -> None:
    database.execute("CALL auto_checkpoint = false")
    ranges = {label: extents.runs(programs, numbered_as(label)) for label in NODES}
    ends = {end for edge in EDGES.values() for end in (edge.source, edge.target)}
    groups = {label: _groups(database, label, ranges[label]) for label in ends}
    for label, edge in EDGES.items():
        deleting = f"MATCH (n:`{edge.source}`)-[e:`{label}`]->(:`{edge.target}`) WHERE {{}} DELETE e RETURN count(*)"
        deleted = [next(database.execute(deleting.format(_within(*ids))).rows())[0] for ids in ranges[edge.source]]
        if any(deleted):
            _settle(database, label, groups[edge.source], groups[edge.target])
    for label in NODES:
        for ids in ranges[label]:
            database.execute(f"MATCH (n:`{label}`) WHERE {_within(*ids)} DELETE n")
    database.execute("CHECKPOINT")


def _within(first: int, end: int) -> str:
    return f"n.id >= {first:d} AND n.id < {end:d}"


def _groups(database: Database, label: str, ranges: Sequence[tuple[int, int]]) -> list[str]:
    """For each group that may hold some of these nodes, a condition on its nodes. Only ids narrow a scan."""
    found = database.execute(f"MATCH (n:`{label}`) RETURN {_GROUP}, min(n.id), max(n.id) + 1").rows()
    return [
        f"{_within(low, high)} AND {_GROUP} = {group:d}"
        for group, low, high in found
        if any(first < high and low < end for first, end in ranges)
    ]


def _settle(database: Database, label: str, source_groups: list[str], target_groups: list[str]) -> None:
    """Checkpoints a table of which edges were deleted in these groups."""
    edge = EDGES[label]
    source, target, hint = f"`{edge.source}`", f"`{edge.target}`", "HINT (n JOIN e) JOIN m"
    survivors = [
        *((f"MATCH (n:{source})-[e:`{label}`]->(m:{target}) WHERE {g} {hint}", "n.id, m.id") for g in source_groups),
        *((f"MATCH (m:{source})-[e:`{label}`]->(n:{target}) WHERE {g} {hint}", "m.id, n.id") for g in target_groups),
    ]

    def counts() -> list[list[int]]:
        return [next(database.execute(f"{match} RETURN count(*)").rows()) for match, _ in survivors]

    before = counts()
    pairs = {(a, b) for match, ids in survivors for a, b in database.execute(f"{match} RETURN {ids} LIMIT 1").rows()}
    for ends in pairs:
        _put_back(database, label, *ends)
    database.execute("CHECKPOINT")
    if counts() != before:
        raise KuzuError(f"Kùzu lost {label} edges of other programs in the copy that it was changing")


def _put_back(database: Database, label: str, source_id: int, target_id: int) -> None:
    """Deletes the edges between two nodes, and makes them again."""
    edge = EDGES[label]
    source, target = f"(n:`{edge.source}` {{id: {source_id:d}}})", f"(m:`{edge.target}` {{id: {target_id:d}}})"
    match, columns = f"MATCH {source}-[e:`{label}`]->{target}", [f"e.`{name}`" for name in edge.properties]
    rows = list(database.execute(f"{match} RETURN {', '.join(['n.id', *columns])}").rows())
    database.execute(f"{match} DELETE e")
    properties = ", ".join(f"`{name}`: ${name}" for name in edge.properties)
    for _, *cells in rows:
        making = f"MATCH {source}, {target} CREATE (n)-[:`{label}` {{{properties}}}]->(m)"
        database.execute(making, dict(zip(edge.properties, cells, strict=True)))
