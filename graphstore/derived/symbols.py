"""Symbols, and the references to them in attributes."""

import polars as pl

from graphstore.facts import Trait, ops_with
from graphstore.ir.arrays import NONE, Ints, arange, distinct, ints, lookup
from graphstore.ir.tables import Tables
from graphstore.syntax.holes import BARE_ID, STRING

_NAME = rf"@(?:{BARE_ID}|{STRING})"
_STRING_OR_PATH = rf"{STRING}|{_NAME}(?:::{_NAME})*"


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
    paths = _paths(values)
    found = attributes.select("op", attribute="name", id=ids).join(paths, on="id", maintain_order="left_right")
    found = found.with_columns(target=_nearest_table(tables, ints(found, "op")))
    defined = symbols(tables).unique(["table", "name"], keep="first").rename({"op": "next", "table": "target"})
    for step in range(paths["names"].list.len().to_numpy().max(initial=0)):
        found = (
            found.with_columns(name=pl.col("names").list.get(step, null_on_oob=True))
            .join(defined, on=["target", "name"], how="left", maintain_order="left")
            .with_columns(target=pl.when(pl.col("name").is_null()).then("target").otherwise("next").fill_null(NONE))
            .drop("next")
        )
    return found.select("op", "attribute", "path", "target")


def _paths(values: pl.Series) -> pl.DataFrame:
    """Each `path` in the value with an `id`, and the quoted `names` that it is made of."""
    texts = pl.DataFrame({"id": arange(len(values)), "path": values}).filter(values.str.contains("@", literal=True))
    path, name = pl.col("path"), pl.element().str.slice(1)
    paths = texts.with_columns(path.str.extract_all(_STRING_OR_PATH)).explode("path", empty_as_null=False)
    quoted = pl.when(name.str.starts_with('"')).then(name).otherwise('"' + name + '"')
    paths = paths.filter(path.str.starts_with("@")).unique(maintain_order=True)
    return paths.with_columns(names=path.str.extract_all(_NAME).list.eval(quoted))


def _nearest_table(tables: Tables, ops: Ints) -> Ints:
    if not len(ops):
        return ops
    return lookup(tables.layout.nearest(tables.named(*ops_with(Trait.SYMBOL_TABLE))), ops)
