"""What the passes on executor graphs share."""

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import Ints, ints
from graphstore.passes import Context
from graphstore.steps.editor import Ids

GRAPH = "tf_executor.graph"
ISLAND = "tf_executor.island"


def nodes_of(ir: Context, graphs: pl.DataFrame) -> pl.DataFrame:
    """The nodes of the graphs in the column `op`, in order."""
    return ir.find("executor/graph-nodes").filter(pl.col("graph").is_in(graphs["op"].implode()))


def new_islands(ir: Context, places: pl.DataFrame) -> pl.DataFrame:
    """An empty island at each place: its `op` and its `control`."""
    return steps.insert(ir, "%control = tf_executor.island {}", places)


def controls(ir: Context, islands: Ids) -> Ints:
    return ir.tables.op_results.last(np.asarray(islands))


def split_islands(ir: Context) -> None:
    """Leaves every island wrapping one op.

    An empty island gets an op that does nothing. The islands made from a larger one have no control operands,
    and the fetch no longer waits for it.
    """
    contents = ir.find("executor/island-contents")
    yields, ops = contents.filter("is_yield"), contents.filter(~pl.col("is_yield"))
    _populate(ir, yields.join(ops, on="island", how="anti", maintain_order="left"))

    ops = ops.filter(~pl.col("island").is_in(_wrapping_one(ir, ops, yields).implode()))
    for batch in ir.innermost_first(ops.select(op=pl.col("island").unique(maintain_order=True))):
        members = ops.filter(pl.col("island").is_in(batch["op"].implode()))
        holders = new_islands(ir, members.select(anchor="op"))
        steps.wrap(ir, members.select("op", holder=holders["op"]), yield_unused=True)
        fetched = ir.operands(np.unique(ir.terminators(ir.tables.layout.parent[ints(batch, "op")])))
        waits = fetched.filter(pl.col("value").is_in(controls(ir, batch["op"])), pl.col("value").is_first_distinct())
        steps.erase_operands(ir, waits)
        steps.inline_region(ir, batch["op"])


def _wrapping_one(ir: Context, ops: pl.DataFrame, yields: pl.DataFrame) -> pl.Series:
    """The islands of one op that yield just its results, in order."""
    pairs = ops.filter(pl.col("island").is_unique()).join(yields.select("island", end="op"), on="island")
    tables, op, end = ir.tables, ints(pairs, "op"), ints(pairs, "end")
    pairs = pairs.filter(tables.op_results.counts[op] == tables.op_uses.counts[end])
    differs = ir.results(pairs["op"])["value"] != ir.operands(pairs["end"])["value"]
    strays = np.repeat(ints(pairs, "island"), tables.op_results.counts[ints(pairs, "op")])[differs]
    return pairs["island"].filter(~pairs["island"].is_in(strays))


def _populate(ir: Context, yields: pl.DataFrame) -> None:
    """Puts a NoOp, an Identity or an IdentityN ahead of each yield, for its operands to pass through."""
    counts = ir.tables.op_uses.counts[ints(yields, "op")]
    names = np.array(["tf.NoOp", "tf.Identity", "tf.IdentityN"])[np.minimum(counts, 2)]
    made = steps.insert(ir, '"$name"() : () -> ()', yields.select(anchor="op", name=pl.Series(names, dtype=pl.String)))
    passed = ir.operands(yields["op"]).with_columns(through=np.repeat(ints(made, "op"), counts))
    steps.append_operands(ir, passed.select("value", op="through"))
    results = steps.add_results(ir, passed.select("type", op="through"))
    steps.set_operands(ir, passed.with_columns(value=results))
