"""Symbols, and the references to them in attributes."""

import re

import polars as pl

from graphstore.facts import Trait, ops_with
from graphstore.ir.arrays import NONE, Ints, distinct, ints, lookup
from graphstore.ir.tables import Tables
from graphstore.syntax import canonical
from graphstore.syntax.holes import BARE_ID, STRING

_NAME = rf"@(?:{BARE_ID}|{STRING})"
_STRING_OR_PATH = re.compile(rf"{STRING}|({_NAME}(?:::{_NAME})*)")


def symbols(tables: Tables) -> pl.DataFrame:
    """The `op`, the quoted `name` and the `table` of each op that has a symbol name and a parent."""
    named = tables.attribute("sym_name").filter(pl.col("value").cat.starts_with('"'))
    table = tables.layout.parent[ints(named, "op")]
    return named.select("op", name=pl.col("value").cast(pl.String), table=table).filter(pl.col("table") != NONE)


def references(tables: Tables, attributes: pl.DataFrame | None = None) -> pl.DataFrame:
    """The `op`, `attribute`, `path` and `target` of each symbol reference. NONE is a target not found."""
    if attributes is None:
        if references not in tables.memos:
            tables.memos[references] = references(tables, tables.attributes)
        known: pl.DataFrame = tables.memos[references]
        return known
    ids, values = distinct(attributes["value"])
    paths = [
        (index, path, [canonical.symbol_name(name) for name in re.findall(_NAME, path)])
        for index, value in values.to_frame("value").with_row_index().filter(pl.col("value").str.contains("@")).rows()
        for path in dict.fromkeys(_STRING_OR_PATH.findall(value))
        if path
    ]
    schema = {"id": pl.Int32(), "path": pl.String(), "names": pl.List(pl.String)}
    found = attributes.select("op", attribute="name", id=ids).join(
        pl.DataFrame(paths, schema, orient="row"), on="id", maintain_order="left"
    )
    found = found.with_columns(target=_nearest_table(tables, ints(found, "op")))
    defined = symbols(tables).unique(["table", "name"], keep="first").rename({"op": "next", "table": "target"})
    for step in range(max((len(names) for _, _, names in paths), default=0)):
        found = (
            found.with_columns(name=pl.col("names").list.get(step, null_on_oob=True))
            .join(defined, on=["target", "name"], how="left", maintain_order="left")
            .with_columns(target=pl.when(pl.col("name").is_null()).then("target").otherwise("next").fill_null(NONE))
            .drop("next")
        )
    return found.select("op", "attribute", "path", "target")


def _nearest_table(tables: Tables, ops: Ints) -> Ints:
    if not len(ops):
        return ops
    return lookup(tables.layout.nearest(tables.named(*ops_with(Trait.SYMBOL_TABLE))), ops)
