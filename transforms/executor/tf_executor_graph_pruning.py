from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.facts import ops_with_effect
from graphstore.ir.arrays import NONE, Ints, ints, inverse, where
from graphstore.kernels.reachability import reachable
from graphstore.passes import Context, Pass, option
from graphstore.transforms.executor._graphs import GRAPH, inner_graphs_first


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
        names = sorted({*ops_with_effect("Write:MustExecute"), *self.ops_to_preserve})
        ir.expect("executor/mains-without-fetches", "executor/graph-nodes")
        exempt = ints(ir.query("executor/mains-without-fetches").filter(pl.col("op").is_in(ir.anchors)), "op")
        nodes = ir.find("executor/graph-nodes")
        nodes = nodes.filter(~ir.tables.layout.within(exempt)[ints(nodes, "op")])
        preserved = ints(ir.query("general/ops-named", names=names), "op") if ir.has(*names) else exempt[:0]
        for batch in inner_graphs_first(ir, nodes):
            _prune(ir, batch, preserved)


def _prune(ir: Context, nodes: pl.DataFrame, preserved: Ints) -> None:
    ops, layout = ints(nodes, "op"), ir.tables.layout
    holds_preserved = layout.holding(preserved[layout.live[preserved]])[ops]
    roots = where(nodes["is_fetch"].to_numpy() | (nodes["is_island"].to_numpy() & holds_preserved))

    loops = _loop_edges(ir, ops)
    users, producers = (np.concatenate(ends) for ends in zip(ir.dependencies(ops), loops, strict=True))
    steps.erase(ir, ops[~reachable(len(ops), users, producers, roots)])


def _loop_edges(ir: Context, ops: Ints) -> tuple[Ints, Ints]:
    if not ir.has("tf_executor.NextIteration.Sink"):
        return ops[:0], ops[:0]
    edges, places = ir.query("executor/loop-edges"), inverse(ops, len(ir.tables.ops))
    sources, sinks = places[ints(edges, "user")], places[ints(edges, "producer")]
    return sources[sources != NONE], sinks[sources != NONE]
