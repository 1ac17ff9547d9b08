from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.facts import Trait, ops_with
from graphstore.ir.arrays import ints
from graphstore.kernels.ordering import stable_topological_order
from graphstore.passes import Context, Pass


@dataclass(frozen=True)
class TopologicalSort(Pass):
    """Puts each op of a graph region, such as a module's, after the ops whose results it uses.

        %b = "x.neg"(%a)       %a = "x.one"()
        %a = "x.one"()     ->  %b = "x.neg"(%a)

    Otherwise ops keep their order. A cycle is broken at the first op that is left.
    """

    name = "topological-sort"

    def run(self, ir: Context) -> None:
        found = ir.find(
            "general/movable-ops",
            holders=list(ops_with(Trait.GRAPH_REGIONS)),
            terminators=list(ops_with(Trait.TERMINATOR)),
        )
        found = found.filter(ir.tables.layout.within(ir.anchors)[ints(found, "holder")]).sort(
            "holder", maintain_order=True
        )
        ops, holders = ints(found, "op"), ints(found, "holder")
        if not ir.tables.op_results.counts[ops].any():
            return
        order = stable_topological_order(len(ops), *ir.dependencies(ops))
        order = order[np.argsort(holders[order], kind="stable")]
        # Each op takes the place of the one that had its rank in the block.
        steps.move(ir, pl.DataFrame({"op": ops[order], "anchor": ops}).filter(pl.col("op") != pl.col("anchor")))
