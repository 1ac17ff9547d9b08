from dataclasses import dataclass

import numpy as np

from graphstore import steps
from graphstore.passes import Context, Pass
from graphstore.transforms.executor._graphs import control_operands, islands_of, sizes, sole_graphs, split_islands


@dataclass(frozen=True)
class SplitIntoIslandPerOp(Pass):
    """Gives each op of a function's one island an island of its own, with no control dependencies.

        %b, %0 = tf_executor.island {
          %1 = "tf.Neg"(%x)                  %a, %0 = tf_executor.island wraps "tf.Neg"(%x)
          %2 = "tf.Abs"(%1)              ->  %b, %1 = tf_executor.island wraps "tf.Abs"(%a)
          tf_executor.yield %2
        }
        tf_executor.fetch %b, %0             tf_executor.fetch %b

    tf-executor-update-control-dependencies then adds those that side effects need. It fails unless each function
    is one graph of one island.
    """

    name = "tf-executor-split-into-island-per-op"
    anchor = "func.func"

    def run(self, ir: Context) -> None:
        graphs = sole_graphs(ir, ir.anchors)
        islands = islands_of(ir, graphs)
        ir.tables.refuse(
            graphs[(sizes(ir, graphs) != 1) | ~np.isin(graphs, ir.tables.layout.parent[islands])],
            "must hold one island and nothing else",
        )
        steps.erase_operands(ir, control_operands(ir, ir.terminators(graphs)))
        split_islands(ir, islands)
