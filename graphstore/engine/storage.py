"""The IR's tables into a store file, and back out of one."""

import os
from pathlib import Path

import polars as pl

from graphstore.engine.database import Database, KuzuError
from graphstore.engine.graph import load
from graphstore.engine.needs import EVERYTHING
from graphstore.engine.schema import FORMAT, FORMAT_TABLE
from graphstore.engine.views import Views
from graphstore.errors import Error
from graphstore.files import replacing
from graphstore.ir.tables import SCHEMAS, TEXT, Tables
from graphstore.progress import stage

# What Kùzu keeps beside a database while it writes.
_SIDE_FILES = (".wal", ".shadow", ".tmp", ".lock")

_QUERIES = {
    "programs": "MATCH (n:Program)-[:HAS_ROOT]->(o:Op) RETURN n.id, n.name, n.source, n.checksum, o.id",
    "ops": "MATCH (n:Op) RETURN n.id, n.name, n.block, n.position, n.location, n.line, n.col",
    "regions": "MATCH (n:Region) RETURN n.id, n.op, n.index",
    "blocks": "MATCH (n:Block) RETURN n.id, n.region, n.index, n.name",
    "values": "MATCH (n:Value) RETURN n.id, n.op, n.block, n.index, n.type, n.name, 0, n.location",
    "uses": "MATCH (o:Op)-[e:USES]->(v:Value) RETURN o.id AS id, o.id, e.index, v.id",
    "successors": "MATCH (o:Op)-[e:BRANCHES_TO]->(b:Block) RETURN o.id AS id, o.id, e.index, b.id",
    "definitions": """MATCH (n:Definition), (p:Program) WHERE n.program = p.name
        RETURN n.id, p.id, n.kind, n.name, n.text""",
}
_BLANK_IS_NULL = {"ops": ["location"], "blocks": ["label"], "values": ["name", "location"]}


def write_store(path: Path, tables: Tables) -> None:
    """Replaces the file, or leaves it as it was. The caller holds the writer's lock."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.writing")
    _remove(draft, "", *_SIDE_FILES)
    try:
        with replacing(path, draft), stage(f"writing {path.name}"):
            database = Database(draft)
            try:
                database.execute(f"CREATE NODE TABLE {FORMAT_TABLE} (format INT64 PRIMARY KEY)")
                database.execute(f"CREATE (:{FORMAT_TABLE} {{format: $format}})", {"format": FORMAT})
                load(database, Views(tables), EVERYTHING)
                database.execute("CHECKPOINT")
            finally:
                database.close()
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            # Another client's log would be replayed onto the new file.
            _remove(target, ".wal", ".shadow")
    except KuzuError as error:
        raise Error(f"can't write {path}: {error.message}") from None
    finally:
        _remove(draft, *_SIDE_FILES)


def _remove(path: Path, *suffixes: str) -> None:
    for suffix in suffixes:
        path.with_name(path.name + suffix).unlink(missing_ok=True)


def read_tables(database: Database) -> Tables:
    frames = {}
    for table, query in _QUERIES.items():
        with stage(f"reading {table}"):
            frame = _rows(database, query, *SCHEMAS[table]).drop("id")
        frame = frame.with_columns(pl.col(_BLANK_IS_NULL.get(table, [])).replace("", None))
        if table == "values":
            parts = pl.col("name").str.split_exact("#", 1).struct
            frame = frame.with_columns(name=parts[0], member=parts[1].fill_null("0"))
        frames[table] = frame.cast(dict(SCHEMAS[table])).rechunk()  # type: ignore[arg-type]
    with stage("reading attributes"):
        return Tables.of(frames | {"attributes": _attributes(database)})


def _attributes(database: Database) -> pl.DataFrame:
    nodes = _rows(database, "MATCH (a:Attr) RETURN a.id, a.name, a.value, a.property", "name", "value", "property")
    constants = _rows(database, "MATCH (c:Constant) RETURN c.id, c.value", "value")
    nodes = nodes.update(constants, on="id").cast({"name": TEXT, "value": TEXT})
    edges = _rows(database, "MATCH (o:Op)-[:HAS_ATTR]->(a:Attr) RETURN o.id, a.id", "attr")
    found = edges.join(nodes, left_on="attr", right_on="id", maintain_order="left")
    return found.select(pl.col("id").cast(pl.Int32).alias("op"), "name", "value", "property").rechunk()


def _rows(database: Database, query: str, *columns: str) -> pl.DataFrame:
    """In the order of the first column, which is named `id`. Kùzu's own order is not that of loading."""
    frame = database.execute(query).frame()
    frame.columns = ["id", *columns]
    return frame.sort("id", maintain_order=True)
