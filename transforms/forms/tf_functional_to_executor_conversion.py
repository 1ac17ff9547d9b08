from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import ints
from graphstore.passes import Context, Pass


@dataclass(frozen=True)
class FunctionalToExecutor(Pass):
    """Puts each function's ops in the one island of an executor graph.

        %0 = "tf.Neg"(%x)        %0 = tf_executor.graph {
        return %0            ->    %1, %control = tf_executor.island wraps "tf.Neg"(%x)
                                   tf_executor.fetch %1
                                 }
                                 return %0

    A function of several blocks stays as it is, and so does one that is a graph already.
    """

    name = "tf-functional-to-executor-conversion"
    anchor = "func.func"

    def run(self, ir: Context) -> None:
        ir.expect("forms/function-returns", "forms/graph-functions")
        functions = ir.find("forms/function-returns").filter(pl.col("op").is_in(ir.anchors))
        functions = functions.join(ir.query("forms/graph-functions"), on="op", how="anti", maintain_order="left")
        blocks = ir.tables.region_blocks.counts[ir.tables.op_regions.of(ints(functions, "op"))]
        if len(functions := functions.filter(blocks == 1)):
            _wrap(ir, functions)


def _wrap(ir: Context, functions: pl.DataFrame) -> None:
    bodies, returns = ir.tables.entry_block(ints(functions, "op")), ints(functions, "return")
    ops, sizes = ir.tables.block_ops.of(bodies), ir.tables.block_ops.counts[bodies]
    made = steps.insert(
        ir, "tf_executor.graph { %control = tf_executor.island {} }", functions.select(anchor="return", origin="op")
    )
    graphs, islands = ints(made, "op"), ints(ir.tables.values, "op")[ints(made, "control")]
    yields, fetches = ir.terminators(islands), ir.terminators(graphs)
    steps.move(ir, pl.DataFrame({"op": ops, "anchor": np.repeat(yields, sizes)}).filter(~np.isin(ops, returns)))

    returned, counts = ir.operands(returns), ir.tables.op_uses.counts[returns]
    for holders, terminators in ((islands, yields), (graphs, fetches)):
        steps.append_operands(ir, returned.with_columns(op=np.repeat(terminators, counts)))
        results = steps.add_results(ir, returned.with_columns(op=np.repeat(holders, counts), index=0))
        returned = returned.with_columns(value=results)
    steps.set_operands(ir, returned)
    steps.append_operands(ir, made.select(op=fetches, value="control").filter(counts == 0))
