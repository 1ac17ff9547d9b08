"""Programs out of a store file, as the IR's tables."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from graphstore.engine.database import Database
from graphstore.engine.extents import Extent
from graphstore.ir.arrays import NONE, Ints, ints, inverse, lookup
from graphstore.ir.combine import grouped, select_named
from graphstore.ir.tables import SCHEMAS, TEXT, Tables, references
from graphstore.progress import stage
from graphstore.threads import mapped_ahead

# For each table: the label of `n`, a pattern around it, and the columns.
_SOURCES = {
    "programs": ("Op", "(p:Program)-[:HAS_ROOT]->(n)", "p.name, p.source, p.checksum, n.id AS root"),
    "ops": ("Op", "(n)", "n.name, n.block, n.position, n.location, n.line, n.col"),
    "regions": ("Region", "(n)", "n.op, n.index"),
    "blocks": ("Block", "(n)", "n.region, n.index, n.name"),
    "values": ("Value", "(n)", "n.op, n.block, n.index, n.type, n.name, 0, n.location"),
    "uses": ("Op", "(n)-[e:USES]->(v:Value)", "n.id AS op, e.index, v.id"),
    "successors": ("Op", "(n)-[e:BRANCHES_TO]->(b:Block)", "n.id AS op, e.index, b.id"),
    "definitions": ("Definition", "(n)", "n.program, n.kind, n.name, n.text"),
}
_BLANK_IS_NULL = {"ops": ["location"], "blocks": ["label"], "values": ["name", "location"]}


def read_tables(database: Database, extent: Extent, names: Sequence[str]) -> Tables:
    """These programs, in this order. The extent holds them, and no part of a program without the rest."""

    def read(table: str) -> pl.DataFrame:
        if table == "attributes":
            return _attributes(database, extent)
        frame = _rows(database, extent, *_SOURCES[table], *SCHEMAS[table])
        frame = frame.with_columns(pl.col(_BLANK_IS_NULL.get(table, [])).replace("", None))
        if table == "values":
            parts = pl.col("name").str.split_exact("#", 1).struct
            frame = frame.with_columns(name=parts[0], member=parts[1].fill_null("0"))
        return frame.cast({name: type for name, type in SCHEMAS[table].items() if name != "program"})

    with stage("reading the store"):
        frames = dict(zip(SCHEMAS, mapped_ahead(read, SCHEMAS), strict=True))
    stored = frames["programs"]["name"].to_list()
    program_rows = pl.col("program").replace_strict(stored, range(len(stored)), return_dtype=pl.Int32)
    tables = {}
    for table, frame in frames.items():
        numbered = (
            program_rows if column == "program" else pl.Series(column, _row_numbers(frames[target], frame[column]))
            for column, target in references(table).items()
        )
        tables[table] = frame.with_columns(numbered).drop("id").cast(dict(SCHEMAS[table])).rechunk()  # type: ignore[arg-type]
    return Tables.of(tables) if stored == list(names) else grouped(select_named(Tables.of(tables), names))


def _row_numbers(nodes: pl.DataFrame, ids: pl.Series) -> Ints:
    """There are gaps among the nodes' ids where programs were deleted."""
    known = ints(nodes, "id")
    first, end = (known[0], known[-1] + 1) if len(known) else (0, 0)
    shifted: Ints = np.maximum(ids.to_numpy() - first, NONE)
    return shifted if end - first == len(known) else lookup(inverse(known - first, end - first), shifted)


def _attributes(database: Database, extent: Extent) -> pl.DataFrame:
    nodes = _rows(database, extent, "Attr", "(n)", "n.name, n.value, n.property", "name", "value", "property")
    constants = _rows(database, {"Constant": extent["Attr"]}, "Constant", "(n)", "n.value", "value")
    nodes = nodes.update(constants, on="id").cast({"name": TEXT, "value": TEXT})
    edges = _rows(database, extent, "Op", "(n)-[:HAS_ATTR]->(a:Attr)", "a.id", "attr")
    found = edges.join(nodes, left_on="attr", right_on="id", maintain_order="left")
    return found.select("id", pl.col("id").alias("op"), "name", "value", "property")


def _rows(database: Database, extent: Extent, label: str, pattern: str, returned: str, *columns: str) -> pl.DataFrame:
    """In the order of `n`'s `id`, which is the first column. Kùzu's own order is not that of loading."""
    (first, end), labelled = extent[label], pattern.replace("(n)", f"(n:{label})")
    query = f"MATCH {labelled} WHERE n.id >= {first:d} AND n.id < {end:d} RETURN n.id, {returned}"
    frame = database.execute(query).frame()
    frame.columns = ["id", *columns]
    return frame.with_columns(pl.col("id").cast(pl.Int32)).sort("id", maintain_order=True)
