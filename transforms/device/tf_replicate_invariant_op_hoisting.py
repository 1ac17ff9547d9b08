from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import Ints, arange, ints, lookup, mask_of, where
from graphstore.kernels.reachability import reachable
from graphstore.passes import Context, Pass
from graphstore.transforms.device._ops import REPLICATE
from graphstore.transforms.device._replicates import aliased_devices, replica_inputs


@dataclass(frozen=True)
class ReplicateInvariantOpHoisting(Pass):
    """Moves the ops that are the same in every replica ahead of their replicate.

        tf_device.replicate([%x, %y] as %v) {n = 2} {       %0 = "tf.Shape"(%x)
          %0 = "tf.Shape"(%v)                          ->   tf_device.replicate([%x, %y] as %v) {n = 2} {
          "tf.Reshape"(%v, %0)                                "tf.Reshape"(%v, %0)

    An input, or a variable that is one, is taken to have one shape in all replicas. Ops on a device alias stay.
    """

    name = "tf-replicate-invariant-op-hoisting"
    anchor = "func.func"
    triggers = (REPLICATE,)

    def run(self, ir: Context) -> None:
        ir.expect("device/replicates", "device/placed-ops")
        found = ir.find("device/replicates")
        placed = ir.query("device/placed-ops") if found["devices"].count() else None
        for replicates in ir.innermost_first(found):
            aliased = arange(0) if placed is None else _on_aliases(ir, replicates, placed)
            _take_first_shapes(ir, replicates, aliased)
            _hoist(ir, ints(replicates, "op"), aliased)


def _on_aliases(ir: Context, replicates: pl.DataFrame, placed: pl.DataFrame) -> Ints:
    """The placed ops whose device is an alias that their replicate defines."""
    aliases = replicates.join(aliased_devices(replicates["devices"]).filter(branch=0), on="devices")
    placed = placed.with_columns(replicate=ir.enclosing(placed["op"], replicates["op"]))
    on_alias = placed.join(aliases, left_on=["replicate", "device"], right_on=["op", "alias"], how="semi")
    return np.setdiff1d(ints(on_alias, "op"), ints(replicates, "op"))


def _take_first_shapes(ir: Context, replicates: pl.DataFrame, aliased: Ints) -> None:
    """Asks for the shape of the first replica's input in place of each replica's own."""
    if not ir.has("tf.Shape"):
        return
    tables, shapes = ir.tables, ints(ir.find("general/ops-named", names=["tf.Shape"]), "op")
    is_aliased = mask_of(aliased, len(tables.ops)) & ~tables.named(REPLICATE)
    shapes = shapes[~lookup(is_aliased, tables.layout.nearest(is_aliased | tables.named(REPLICATE))[shapes], False)]
    inputs = tables.operand(shapes, 0)
    reads = ir.producers(inputs)
    is_read = lookup(tables.named("tf.ReadVariableOp"), reads, False)
    inputs[is_read] = tables.operand(reads[is_read], 0)

    firsts = replica_inputs(tables, replicates.with_columns(branch=0))
    asked = pl.DataFrame({"op": shapes, "value": inputs, "is_read": is_read}).join(firsts, on="value")
    steps.set_operands(ir, asked.select("op", index=0, value="by"))
    of_variables = asked.filter("is_read")
    steps.strip_attributes(ir, of_variables["op"])
    steps.rename(ir, of_variables.with_columns(name=pl.lit("tf.VariableShape")))


def _hoist(ir: Context, replicates: Ints, aliased: Ints) -> None:
    tables, layout, bodies = ir.tables, ir.tables.layout, ir.tables.entry_block(replicates)
    ops = ints(ir.bodies(replicates), "op")
    is_input = mask_of(tables.block_arguments.of(bodies), len(tables.values))[ints(tables.uses, "value")]
    varies = layout.holding(np.append(ints(tables.uses, "op")[is_input], aliased[layout.live[aliased]]))
    varies |= tables.named("tf._TPUDeviceOrdinalPlaceholder")
    users, producers = ir.dependencies(ops)
    hoisted = ops[~reachable(len(ops), producers, users, where(varies[ops]))]
    steps.move(ir, pl.DataFrame({"op": hoisted, "anchor": layout.parent[hoisted]}))
