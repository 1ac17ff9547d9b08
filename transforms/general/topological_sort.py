from dataclasses import dataclass

from graphstore.facts import Trait, ops_with
from graphstore.ir.arrays import ints
from graphstore.kernels.ordering import stable_topological_order
from graphstore.passes import Context, Pass
from graphstore.transforms.general._blocks import reorder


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
        found = found.filter(ir.tables.layout.within(ir.anchors)[ints(found, "holder")])
        ops = ints(found.sort("block", maintain_order=True), "op")
        if ir.tables.op_results.counts[ops].any():
            reorder(ir, ops, stable_topological_order(len(ops), *ir.dependencies(ops)))
