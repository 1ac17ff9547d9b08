"""Puts constants where MLIR's greedy rewriter leaves them."""

import polars as pl

from graphstore import steps
from graphstore.facts import Trait, ops_with
from graphstore.ir.arrays import NONE, ints
from graphstore.passes import Context
from graphstore.transforms.general._merging import merge


def gather_constants(ir: Context) -> None:
    """Merges the equal constants of each function or island, and moves them to its start, the later ones first.

    Those that open it already stay as they are.
    """
    if not ir.has(*ops_with(Trait.CONSTANT)):
        return
    tables, found = ir.tables, ir.find("optimize/constants", constants=list(ops_with(Trait.CONSTANT)))
    found = found.filter(tables.op_results.counts[ints(found, "op")] == 1)
    ops, layout = ints(found, "op"), tables.layout
    holders = layout.nearest(tables.named("tf_executor.island", *ops_with(Trait.ISOLATED)))[layout.parent[ops]]
    found = found.with_columns(tables.ops.select("position", own="block")[ops])
    found = found.with_columns(ir.results(ops)["type"], holder=holders)
    found = found.filter(holders != NONE).with_columns(block=tables.entry_block(holders[holders != NONE]))
    is_home = pl.col("own") == pl.col("block")
    found = found.with_columns(
        leader=pl.col("op").first().over("holder", "dialect", "value", "type"),
        opens=is_home & (is_home.cum_sum().over("holder") == pl.col("position") + 1),
    )
    is_first = pl.col("op") == pl.col("leader")
    steps.move(ir, found.filter(is_first, ~pl.col("opens")).reverse().select("op", "block", side=pl.lit("start")))
    merge(ir, found.filter(~is_first))
