from dataclasses import dataclass

import polars as pl

from graphstore import steps
from graphstore.passes import Context, Pass
from graphstore.transforms.executor._graphs import GRAPH, inner_graphs_first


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
        for batch in inner_graphs_first(ir, nodes):
            steps.inline_region(ir, batch.filter("is_island")["op"])
            steps.inline_region(ir, batch.filter("is_fetch")["graph"])
