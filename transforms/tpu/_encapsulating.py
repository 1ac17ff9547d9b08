"""The module that a cluster is compiled from: its function as `main`, and all that this refers to."""

import numpy as np
import polars as pl

from graphstore.derived.symbols import references
from graphstore.ir.arrays import NONE, Ints, ints, lookup
from graphstore.ir.tables import Tables
from graphstore.kernels.last_first import visits_from
from graphstore.transforms.tpu._serialized import serialized_modules

_MAIN = '"main"'


def encapsulated(tables: Tables, entries: Ints) -> list[bytes]:
    """For each of these functions, which differ, the text of its module."""
    modules = tables.layout.parent[entries]
    versions = tables.attribute_of(modules, "tf.versions")
    tables.refuse(
        modules[versions.is_null().to_numpy()], "needs the attribute tf.versions, for its clusters to be compiled"
    )
    uses = _function_uses(tables)
    module, ops = visits_from(len(tables.ops), ints(uses, "function"), ints(uses, "target"), entries)
    functions = pl.DataFrame({"module": module, "op": ops, "entry": entries[module]}).with_columns(
        sym_name=tables.attribute_of(ops, "sym_name"), is_entry=pl.col("op") == pl.col("entry")
    )
    recursive = functions.join(uses, left_on=["op", "entry"], right_on=["function", "target"], how="semi")
    renamed = functions.filter("is_entry", pl.col("sym_name") != _MAIN)["entry"].implode()
    for clash in (recursive, functions.filter(sym_name=_MAIN)):
        tables.refuse(
            clash.filter(pl.col("entry").is_in(renamed))["entry"],
            "is compiled as @main, so it can't refer to itself or to @main",
        )
    return serialized_modules(
        tables,
        functions.select(
            "module",
            "op",
            sym_name=pl.when("is_entry").then(pl.lit(_MAIN)).otherwise("sym_name"),
            sym_visibility=pl.when(~pl.col("is_entry")).then(pl.lit('"private"')),
        ),
        versions.to_frame("tf.versions").with_columns(sym_name=pl.lit('"module_unknown_graph"')),
    )


def _function_uses(tables: Tables) -> pl.DataFrame:
    """Each `function` and each function that it refers to (`target`), in the order in which MLIR lists symbol uses.

    That is a region's own ops, and then the regions in it from last to first.
    """
    layout, is_function = tables.layout, tables.named("func.func")
    uses = references(tables).sort(pl.col("attribute").cast(pl.String), maintain_order=True)
    uses = uses.filter(lookup(is_function, ints(uses, "target"), False)).unique(["op", "target"], maintain_order=True)
    ops = ints(uses, "op")
    region_end = lookup(layout.region_end[ints(tables.blocks, "region")], ints(tables.ops, "block")[ops])
    order = np.lexsort((layout.pre[ops], layout.depth[ops], -region_end))
    uses = uses.with_columns(function=layout.nearest(is_function)[ops])[order].filter(pl.col("function") != NONE)
    return uses.select("function", "target").cast(pl.Int32).unique(keep="last", maintain_order=True)
