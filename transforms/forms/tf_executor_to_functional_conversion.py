from dataclasses import dataclass

import polars as pl

from graphstore import steps
from graphstore.passes import Context, Pass
from graphstore.transforms.executor._graphs import GRAPH


@dataclass(frozen=True)
class ExecutorToFunctional(Pass):
    """Replaces each executor graph by the ops of its islands, in order.

        %0 = tf_executor.graph {
          %1, %control = tf_executor.island wraps "tf.Neg"(%x)   ->  %0 = "tf.Neg"(%x)
          tf_executor.fetch %1
        }

    It fails on a graph with any other node, such as a Switch.
    """

    name = "tf-executor-to-functional-conversion"
    anchor = "func.func"
    triggers = (GRAPH,)

    def run(self, ir: Context) -> None:
        nodes = ir.find("executor/graph-nodes")
        ir.tables.refuse(
            nodes.filter(~pl.col("is_island"), ~pl.col("is_fetch"))["op"],
            "has no functional form: only islands can be lifted out of a graph",
        )
        for graphs in ir.innermost_first(nodes.filter("is_fetch").select(op="graph")):
            steps.inline_region(ir, nodes.filter("is_island", pl.col("graph").is_in(graphs["op"].implode()))["op"])
            steps.inline_region(ir, graphs["op"])
