import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import ints
from graphstore.kernels.hazards import Branch
from graphstore.passes import Context, Pass
from graphstore.transforms.executor._effects import ACCESSES, effect_order
from graphstore.transforms.executor._graphs import (
    ISLAND,
    control_operands,
    controls,
    module_functions,
    nodes_of,
    require_export_form,
    sole_graphs,
)

_BRANCH = re.compile(r"([pr][0-9]*):([0-9]+)")


@dataclass(frozen=True)
class UpdateControlDependencies(Pass):
    """Makes the control operands of each island and fetch just those that side effects need.

        %0 = island wraps "tf.AssignVariableOp"(%v, %x)       %0 = island wraps "tf.AssignVariableOp"(%v, %x)
        %a, %1 = island(%0) wraps "tf.Neg"(%x)            ->  %a, %1 = island wraps "tf.Neg"(%x)
        %b, %2 = island wraps "tf.ReadVariableOp"(%v)         %b, %2 = island(%0) wraps "tf.ReadVariableOp"(%v)
        fetch %b                                              fetch %b, %2

    Ops whose `_parallel_execution_ids` name different branches of one group don't wait for each other. It fails
    unless each function is one graph whose islands wrap one op each.
    """

    name = "tf-executor-update-control-dependencies"
    anchor = "builtin.module"

    def run(self, ir: Context) -> None:
        ir.expect("executor/graph-nodes", "executor/parallel-branches", ACCESSES)
        require_export_form(ir)
        nodes = nodes_of(ir, pl.DataFrame({"op": sole_graphs(ir, module_functions(ir))}))
        waits = effect_order(ir, nodes["op"], _turns(ir, nodes))

        is_island = ir.tables.named(ISLAND)
        can_wait = is_island | ir.tables.named("tf_executor.fetch")
        waits = waits.filter(can_wait[ints(waits, "op")] & is_island[ints(waits, "earlier")])
        wanted = waits.select("op", value=controls(ir, waits["earlier"]))
        present = control_operands(ir, nodes["op"].filter(can_wait[ints(nodes, "op")]))
        if not np.array_equal(present.select("op", "value"), wanted):
            steps.erase_operands(ir, present)
            steps.append_operands(ir, wanted)


def _turns(ir: Context, nodes: pl.DataFrame) -> dict[int, Branch]:
    """The nodes that stand in another branch than the one before them."""
    if not len(ir.tables.attribute("_parallel_execution_ids")):
        return {}
    marked = ir.find("executor/parallel-branches")
    marked = marked.filter(ir.tables.named(ISLAND)[ints(marked, "holder")])
    branches: dict[str, Branch] = {"": {}}
    for op, _, text in marked.unique("ids", keep="first", maintain_order=True).rows():
        pairs = [_BRANCH.fullmatch(pair) for pair in text.split(",") if pair.strip()]
        if not all(pairs):
            raise ir.tables.error(op, f'has the _parallel_execution_ids "{text}", which isn\'t a list like "r0:1,p2:0"')
        branches[text] = {pair[1]: pair[2] for pair in pairs if pair}
    ids = pl.col("ids").fill_null("")
    nodes = nodes.join(marked.select("ids", op="holder"), on="op", how="left", maintain_order="left")
    return {op: branches[text] for op, text in nodes.filter(ids != ids.shift(fill_value="")).select("op", ids).rows()}
