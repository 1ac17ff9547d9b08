from dataclasses import dataclass

import numpy as np

from graphstore.derived.effects import effects
from graphstore.derived.equivalence import repeats
from graphstore.derived.visibility import visibility
from graphstore.ir.arrays import each_distinct, ints
from graphstore.passes import Context, Pass
from graphstore.transforms.executor._graphs import ISLAND
from graphstore.transforms.general._merging import merge
from graphstore.verify.tf_types import is_reference


@dataclass(frozen=True)
class ExecutorCse(Pass):
    """Merges the islands of a graph that have no effects, hold equal ops and wait for the same controls.

        %a, %0 = tf_executor.island wraps "tf.Neg"(%x)       %a, %0 = tf_executor.island wraps "tf.Neg"(%x)
        %b, %1 = tf_executor.island wraps "tf.Neg"(%x)   ->
        tf_executor.fetch %a, %b                             tf_executor.fetch %a, %a

    Placeholders stay apart. So do islands that take a reference, whose value depends on when they run.
    """

    name = "tf-executor-cse"
    anchor = "func.func"
    triggers = (ISLAND,)

    def run(self, ir: Context) -> None:
        nodes, fed = ir.find("executor/graph-nodes").filter("is_island"), ir.query("executor/islands-with-feeds")
        tables = ir.tables
        of_references = each_distinct(tables.values["type"], is_reference)[ints(tables.uses, "value")]
        unique = tables.layout.holding(np.concatenate([ints(fed, "op"), ints(tables.uses, "op")[of_references]]))
        nodes = nodes.filter(~(unique | (effects(tables, through_calls=True) != 0))[ints(nodes, "op")])
        merge(ir, repeats(tables, visibility(tables), ints(nodes, "op"), ints(nodes, "graph"), np.zeros_like(unique)))
