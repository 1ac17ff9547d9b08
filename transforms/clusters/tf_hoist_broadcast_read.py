from dataclasses import dataclass

import polars as pl

from graphstore import steps
from graphstore.derived.devices import parse_device
from graphstore.derived.resources import argument_attributes
from graphstore.ir.arrays import NONE, Ints, each_distinct, ints
from graphstore.passes import Context, Pass
from graphstore.syntax import canonical
from graphstore.transforms.device._ops import REPLICATE

_READ = "tf.ReadVariableOp"


@dataclass(frozen=True)
class HoistBroadcastRead(Pass):
    """Moves the reads of a variable on a CPU ahead of their replicate, so that one read serves every replica.

        func.func @f(%v {tf.device = "/device:CPU:0"}) {      func.func @f(%v {tf.device = "/device:CPU:0"}) {
          tf_device.replicate {n = 2} {                   ->    %0 = "tf.ReadVariableOp"(%v)
            %0 = "tf.ReadVariableOp"(%v)                        tf_device.replicate {n = 2} {

    The variable must be an argument of the function. A read stays if an op before it in the replicate does anything
    else with that argument.
    """

    name = "tf-hoist-broadcast-read"
    anchor = "func.func"
    triggers = (REPLICATE,)

    def run(self, ir: Context) -> None:
        placed = argument_attributes(ir.tables, "tf.device").filter(pl.col("text").str.starts_with('"'))
        if len(placed) and ir.has(_READ):
            read = placed.join(ir.find("clusters/argument-reads").cast(pl.Int32), on="value", how="semi")
            uses = ir.tables.uses.join(read, on="value")
            for replicates in ir.innermost_first(ir.find("general/ops-named", names=[REPLICATE])):
                _hoist(ir, ints(replicates, "op"), uses)


def _hoist(ir: Context, replicates: Ints, uses: pl.DataFrame) -> None:
    layout, users = ir.tables.layout, ints(uses, "op")
    around = ir.enclosing(layout.parent[users], replicates)
    is_read = ir.tables.named(_READ)[users] & (layout.parent[users] == around)
    uses = uses.with_columns(anchor=around, is_read=is_read, rank=layout.pre[users]).filter(around != NONE).sort("rank")
    reads = uses.with_columns(first=pl.col("is_read").cum_min().over("anchor", "value")).filter("is_read")
    reads = reads.with_columns(type=pl.Series(each_distinct(reads["text"], _device_type), dtype=pl.String))
    ir.tables.refuse(reads.filter(type="?"), "reads a variable on {text}, which is no device name")
    steps.move(ir, reads.filter("first", type="CPU").select("op", "anchor"))


def _device_type(literal: str) -> str:
    device = parse_device(canonical.unquote(literal))
    return "?" if device is None else device.type or ""
