from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import Ints, ints
from graphstore.kernels.coarsening import coarsen
from graphstore.passes import Context, Pass
from graphstore.syntax.canonical import CONTROL
from graphstore.transforms.executor._graphs import GRAPH, absorb, new_holders, new_islands, nodes_of


@dataclass(frozen=True)
class IslandCoarsening(Pass):
    """Merges each island with its nearest consumer or producer, while that is an island too.

    %a, %0 = tf_executor.island wraps "tf.Neg"(%x)       %b, %1 = tf_executor.island {
    %b, %1 = tf_executor.island wraps "tf.Abs"(%a)   ->    %2 = "tf.Neg"(%x)
    tf_executor.fetch %b                                   %3 = "tf.Abs"(%2)
                                                           tf_executor.yield %3
                                                         }
                                                         tf_executor.fetch %b
    """

    name = "tf-executor-island-coarsening"
    anchor = "func.func"
    triggers = (GRAPH,)

    def run(self, ir: Context) -> None:
        for graphs in ir.innermost_first(ir.find("general/ops-named", names=[GRAPH])):
            _gather_fetches(ir, ir.terminators(graphs["op"]))
            nodes = nodes_of(ir, graphs)
            ops = ints(nodes, "op")
            group, order = coarsen(nodes["is_island"].to_numpy(), *ir.dependencies(ops))
            members = pl.DataFrame({"op": ops[order], "anchor": ops[group[order]]})
            _merge(ir, members.filter(np.bincount(group)[group[order]] > 1))


def _gather_fetches(ir: Context, fetches: Ints) -> None:
    """Sends all that a graph fetches through one island, so that islands with only the fetch in common merge."""
    islands = new_islands(ir, pl.DataFrame({"anchor": fetches}))
    islands = islands.select(
        "control", island="op", op=pl.Series(fetches, dtype=pl.Int32), end=ir.terminators(islands["op"])
    )
    fetched = ir.operands(fetches).join(islands, on="op", maintain_order="left")
    data, waits = fetched.filter(pl.col("type") != CONTROL), fetched.filter(pl.col("type") == CONTROL)

    steps.append_operands(ir, pl.concat([data.select("value", op="end"), waits.select("value", op="island")]))
    results = steps.add_results(ir, data.select("type", op="island", index=0))
    steps.erase_operands(ir, fetched)
    steps.append_operands(ir, data.select("op", value=results))
    steps.append_operands(ir, waits.select("op", value="control").unique())


def _merge(ir: Context, members: pl.DataFrame) -> None:
    """Replaces the islands (`op`) that share an `anchor` by one that stands there and holds their ops in order."""
    members = new_holders(ir, members)
    waits = ir.operands(members["op"]).join(members.cast({"op": pl.Int32}), on="op", maintain_order="left")
    waits = waits.filter(pl.col("value") != pl.col("control")).select("value", op="holder")
    steps.append_operands(ir, waits.unique(maintain_order=True))
    absorb(ir, members)
