from dataclasses import dataclass

import polars as pl

from graphstore import steps
from graphstore.facts import ops_with_effect
from graphstore.ir.arrays import ints
from graphstore.kernels.reachability import reachable
from graphstore.passes import Context, Pass, option
from graphstore.transforms.executor._graphs import GRAPH, nodes_of


@dataclass(frozen=True)
class GraphPruning(Pass):
    """Erases the nodes of each executor graph that its fetch doesn't need.

        %a, %0 = tf_executor.island wraps "tf.Neg"(%x)       %a, %0 = tf_executor.island wraps "tf.Neg"(%x)
        %b, %1 = tf_executor.island wraps "tf.Abs"(%x)   ->
        tf_executor.fetch %a                                 tf_executor.fetch %a

    Islands that hold an op that must execute stay, with all that they need. So does the whole of a `main`
    without `tf.entry_function`.
    """

    name = "tf-executor-graph-pruning"
    anchor = "func.func"
    triggers = (GRAPH,)

    ops_to_preserve: tuple[str, ...] = option((), "More ops whose islands stay.")

    def run(self, ir: Context) -> None:
        ir.expect("executor/mains-without-fetches", "executor/graph-nodes")
        exempt = ints(ir.query("executor/mains-without-fetches").filter(pl.col("op").is_in(ir.anchors)), "op")
        graphs = ir.find("general/ops-named", names=[GRAPH])
        for batch in ir.innermost_first(graphs.filter(~ir.tables.layout.within(exempt)[ints(graphs, "op")])):
            self._prune(ir, nodes_of(ir, batch))

    def _prune(self, ir: Context, nodes: pl.DataFrame) -> None:
        preserved = ir.query("general/ops-named", names=[*ops_with_effect("Write:MustExecute"), *self.ops_to_preserve])
        holds_preserved = ir.tables.layout.holding(ints(preserved, "op"))[ints(nodes, "op")]
        roots = nodes.filter(pl.col("is_fetch") | (pl.col("is_island") & holds_preserved))

        edges = ir.query("general/dependencies")
        if ir.has("tf_executor.NextIteration.Sink"):
            edges = pl.concat([edges, ir.query("executor/loop-edges")])
        needed = reachable(len(ir.tables.ops), ints(edges, "user"), ints(edges, "producer"), ints(roots, "op"))
        steps.erase(ir, nodes["op"].filter(~needed[ints(nodes, "op")]))
