"""Changing what launches and clusters return."""

import polars as pl

from graphstore import steps
from graphstore.ir.arrays import NONE, ints
from graphstore.passes import Context
from graphstore.steps.editor import Ids


def returned(ir: Context, ops: Ids) -> pl.DataFrame:
    """Each `result` of an `op`, with its `index`, the `value` that is returned for it, and if that is made `within`."""
    tables, results = ir.tables, ir.results(ops)
    holders = ints(results, "op")
    values = tables.operand(tables.terminator(holders), ints(results, "index"))
    within = tables.layout.contains(holders, tables.value_owner[values]) & (values != NONE)
    return results.select("op", "index", result="value").with_columns(value=values, within=within)


def fit_results(ir: Context, ops: Ids) -> None:
    """Gives the ops the results that their terminators call for. Valid IR needn't have that."""
    wanted = ir.operands(ir.terminators(ops))
    wanted = wanted.select("index", "type", op=ir.tables.layout.parent[ints(wanted, "op")])
    results, place = ir.results(ops).drop("type"), ["op", "index"]
    steps.set_types(ir, results.join(wanted, on=place))
    steps.erase_values(ir, results.join(wanted, on=place, how="anti")["value"])
    steps.add_results(ir, wanted.join(results, on=place, how="anti", maintain_order="left").drop("index"))


def yield_inner(ir: Context, values: pl.DataFrame) -> None:
    """Makes each `op` return, once, each `value` that its own block defines."""
    is_inner = ir.tables.value_block[ints(values, "value")] == ir.tables.entry_block(ints(values, "op"))
    steps.yield_values(ir, values.filter(is_inner).unique(maintain_order=True))


def drop_results(ir: Context, results: pl.DataFrame) -> None:
    """Erases these rows of `returned`. The users of each `result` get its `value`."""
    steps.replace_uses(ir, results.select(value="result", by="value"))
    steps.erase_operands(ir, results.select("index", op=ir.terminators(results["op"])))
    steps.erase_values(ir, results["result"])
