from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import NONE, Ints, Mask, full, ints, lookup, mask_of
from graphstore.passes import Context, Pass
from graphstore.transforms.executor._effects import ACCESSES, effect_order
from graphstore.transforms.executor._graphs import (
    ISLAND,
    contents,
    controls,
    fill_empty,
    loose_islands,
    module_functions,
    sole_graphs,
    wrap_each,
)

_STATEFUL = "executor/stateful-control-flow"


@dataclass(frozen=True)
class BreakUpIslands(Pass):
    """Gives each op of an island an island of its own, with control dependencies that keep its order.

        %a, %0 = island(%ready) {
          "tf.AssignVariableOp"(%v, %x)        %0 = island(%ready) wraps "tf.AssignVariableOp"(%v, %x)
          %1 = "tf.ReadVariableOp"(%v)     ->  %a, %1 = island(%0) wraps "tf.ReadVariableOp"(%v)
          yield %1
        }
        fetch %a, %0                           fetch %a, %1

    Its first ops wait for what it did, and its users for its last ops, through a NoOp where those are several.
    The fetch waits for control flow that isn't stateless. It fails unless each function is one graph.
    """

    name = "tf-executor-break-up-islands"
    anchor = "builtin.module"

    def run(self, ir: Context) -> None:
        ir.expect(_STATEFUL, ACCESSES)
        graphs = sole_graphs(ir, module_functions(ir))
        islands = loose_islands(ir, graphs)
        stateful = ints(ir.find(_STATEFUL), "op") if ir.has("tf.Case", "tf.If", "tf.While") else islands[:0]
        ops = contents(ir, islands)
        order = effect_order(ir, ops["op"]) if len(ops) else None

        fill_empty(ir, islands)
        if order is not None:
            _break_up(ir, ops, order, mask_of(stateful, len(ir.tables.ops)))
        _fetch_controls(ir, stateful, graphs)


def _break_up(ir: Context, ops: pl.DataFrame, order: pl.DataFrame, stateful: Mask) -> None:
    islands = ops["island"].unique(maintain_order=True).to_numpy()
    ops = _with_ends(ir, ops, order, stateful)
    entries, users = _entries(ir, islands), _users(ir, islands)

    entries = _joined(ir, entries, "before")
    control_of = full(len(ir.tables.ops))
    control_of[ints(ops, "op")] = ints(wrap_each(ir, ops["op"]), "control")
    ops = ops.with_columns(value=control_of[ints(ops, "op")], holder=ir.tables.layout.parent[ints(ops, "op")])
    exits = _joined(ir, ops.filter("is_last").select("island", "value"), "after")

    from_outside = ops.filter("is_first").drop("value").join(entries, on="island").select("value", op="holder")
    holders = ir.tables.layout.parent[ints(order, "op")]
    from_inside = pl.DataFrame({"value": control_of[ints(order, "earlier")], "op": holders})
    steps.append_operands(ir, pl.concat([from_outside, from_inside]))
    steps.replace_uses(ir, exits.select(value=controls(ir, exits["island"]), by="value"))
    steps.inline_region(ir, islands)
    _wait_for_exits(ir, users.join(exits, on="island", maintain_order="left"))


def _with_ends(ir: Context, ops: pl.DataFrame, order: pl.DataFrame, stateful: Mask) -> pl.DataFrame:
    """Marks the ops that follow no other of their island (`is_first`), and that none follows (`is_last`).

    TensorFlow's runtime may reorder stateful control flow against its operands and users, so those don't count.
    """
    operands, parent = ir.operands(ops["op"]), ir.tables.layout.parent
    users, producers = ints(operands, "op"), ints(ir.tables.values, "op")[ints(operands, "value")]
    inside = lookup(parent, producers) == parent[users]
    follows, leads = (mask_of(ends[inside], len(parent))[: len(stateful)] & ~stateful for ends in (users, producers))
    follows[ints(order, "op")] = leads[ints(order, "earlier")] = True
    return ops.with_columns(is_first=~follows[ints(ops, "op")], is_last=~leads[ints(ops, "op")])


def _entries(ir: Context, islands: Ints) -> pl.DataFrame:
    """Each control `value` that an `island` waits for: its operands, and those of islands whose values it yields."""
    tables, parent = ir.tables, ir.tables.layout.parent
    yielded = ir.operands(ir.terminators(islands))
    holders, producers = parent[ints(yielded, "op")], ints(tables.values, "op")[ints(yielded, "value")]
    outer = (producers != NONE) & (parent[producers] != holders)
    tables.refuse(
        producers[outer & ~tables.named(ISLAND)[producers]],
        "gives a value that an island of several ops yields, which only an island may",
    )
    passed_on = pl.DataFrame({"island": holders[outer], "value": controls(ir, producers[outer])})
    return pl.concat([ir.operands(islands).select(island="op", value="value"), passed_on])


def _users(ir: Context, islands: Ints) -> pl.DataFrame:
    """Each `op` that uses an output of an `island`, directly or as other islands pass it on. In the islands' order."""
    tables = ir.tables
    outputs = ir.results(islands)
    yielded = tables.operand(ir.terminators(outputs["op"]), ints(outputs, "index"))
    outputs = outputs.select("value", island="op", yielded=yielded).filter(yielded != NONE)
    uses = tables.uses.filter(mask_of(ints(outputs, "value"), len(tables.values))[ints(tables.uses, "value")])
    uses = (
        uses.filter(~np.isin(ints(uses, "op"), ir.terminators(islands))).select("op", "value").join(outputs, on="value")
    )
    found = [uses]
    while len(uses := uses.select("op", value="yielded").join(outputs, on="value")):
        found.append(uses)
    users = pl.concat(found)
    return users[np.argsort(tables.layout.pre[ints(users, "island")])].select("op", "island")


def _joined(ir: Context, waits: pl.DataFrame, side: str) -> pl.DataFrame:
    """One control `value` for each `island`: where there are several, that of a NoOp which waits for them."""
    several = waits.filter(pl.col("island").is_duplicated())
    if not len(several):
        return waits
    islands = several["island"].unique(maintain_order=True)
    template = '%control = tf_executor.island wraps "tf.NoOp"() : () -> ()'
    joins = steps.insert(ir, template, islands.to_frame("anchor").with_columns(side=pl.lit(side))).with_columns(islands)
    steps.append_operands(ir, several.join(joins, on="island", maintain_order="left"))
    return pl.concat([waits.filter(pl.col("island").is_unique()), joins.select("island", value="control")])


def _wait_for_exits(ir: Context, users: pl.DataFrame) -> None:
    """Makes the node around each `op` wait for the control `value`, unless it has an operand from that island."""
    tables, parent = ir.tables, ir.tables.layout.parent
    producer = ints(tables.values, "op")
    nodes = tables.layout.nearest(lookup(tables.named("tf_executor.graph"), parent, False))[ints(users, "op")]
    waits = users.select("value", op=nodes, producer=producer[ints(users, "value")])
    waits = waits.filter(parent[nodes] == parent[ints(waits, "producer")]).unique(maintain_order=True)
    present = ir.operands(np.unique(nodes))
    present = present.select("op", producer=producer[ints(present, "value")])
    steps.append_operands(ir, waits.join(present, on=["op", "producer"], how="anti", maintain_order="left"))


def _fetch_controls(ir: Context, ops: Ints, graphs: Ints) -> None:
    """Makes the graphs' fetches wait for those of the ops that their islands wrap."""
    parent = ir.tables.layout.parent
    islands = parent[ops][np.isin(parent[parent[ops]], graphs)]
    waits = pl.DataFrame({"op": ir.terminators(parent[islands]), "value": controls(ir, islands)})
    present = ir.operands(ir.terminators(graphs))
    steps.append_operands(ir, waits.join(present, on=["op", "value"], how="anti", maintain_order="left"))
