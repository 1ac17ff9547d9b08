"""Turns clusters and launches into calls of functions."""

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import ints
from graphstore.passes import Context


def outline_holders(ir: Context, holder: str) -> None:
    """Makes each op of this name a `NAME_func`. The functions go to the module's end, those of inner ops first."""
    found = ir.find("clusters/outlined-names", holder=holder)
    tables, layout, ops = ir.tables, ir.tables.layout, ints(found, "op")
    returned = ir.operands(ir.terminators(ops))
    returned = returned.select("index", "type", op=layout.parent[ints(returned, "op")])
    unequal = pl.concat([returned, ir.results(ops).select(returned.columns)]).filter(pl.struct(pl.all()).is_unique())
    ir.tables.refuse(unequal, "must have the very types that its region returns, to become a call")
    modules = ir.anchor_of(ops)
    found = found.with_columns(block=tables.entry_block(modules))[np.argsort(layout.post[ops], kind="stable")]

    steps.erase_values(ir, tables.block_arguments.of(tables.entry_block(ops)))
    for holders in ir.innermost_first(found):
        steps.append_operands(ir, steps.isolate(ir, holders["op"]))
    functions = steps.outline(ir, found.select("op", "block", name=pl.col("asked").fill_null("_func")))
    steps.rename(ir, found.select("op", name=pl.lit(f"{holder}_func")))
    calls = found.select("op", name=pl.lit("func"), value=functions["symbol"])
    private = functions.select("op", name=pl.lit("sym_visibility"), value=pl.lit('"private"'))
    steps.set_attributes(ir, pl.concat([calls, private], how="vertical_relaxed"))
    steps.drop_attributes(ir, found.drop_nulls()["op"], "_cluster_outlined_function_name")
