from dataclasses import dataclass

import polars as pl

from graphstore import steps
from graphstore.derived.calls import callees
from graphstore.ir.arrays import ints
from graphstore.passes import Context, Pass
from graphstore.transforms.clusters._variables import reads_and_writes
from graphstore.transforms.device._ops import CLUSTER_FUNC, REPLICATE


@dataclass(frozen=True)
class TpuResourceReadForWrite(Pass):
    """Makes a TPU computation read each variable that it only writes, so that the two can be fused with it later.

        %0 = "tf_device.cluster_func"()         %1 = "tf.ReadVariableOp"(%v)
        "tf.AssignVariableOp"(%v, %0)      ->   %0 = "tf_device.cluster_func"(%1)
                                                "tf.AssignVariableOp"(%v, %0)

    The function gains an unused argument. A result with other uses, and a variable that is assigned several
    results, are left alone.
    """

    name = "tf-tpu-resource-read-for-write"
    anchor = "builtin.module"
    triggers = (CLUSTER_FUNC,)

    def run(self, ir: Context) -> None:
        reads, writes = reads_and_writes(ir)
        writes = writes.filter(ir.tables.named(CLUSTER_FUNC)[ints(writes, "op")])
        unread = (
            writes.filter(pl.struct("op", "handle").is_unique(), "sole")
            .join(reads, on=["op", "handle"], how="anti")
            .join(reads.filter(ir.tables.named(REPLICATE)[ints(reads, "op")]), on="handle", how="anti")
        )
        if not len(unread):
            return
        unread = unread.join(callees(ir.tables), on="op")
        tables, functions = ir.tables, ints(unread, "function")
        unread = unread.with_columns(
            pre=tables.layout.pre[ints(unread, "op")],
            blocks=tables.region_blocks.counts[tables.op_regions.nth(functions, 0)],
            block=tables.entry_block(functions),
            type=tables.values["type"].gather(unread["value"]),
        ).sort("pre", "index")
        ir.tables.refuse(
            unread.filter(pl.col("blocks") != 1), "must call a function of one block, to be given a variable"
        )

        template = '%read = "tf.ReadVariableOp"(%handle) : ($handle) -> $type'
        values = steps.insert(ir, template, unread.select("handle", "type", anchor="op"))["read"]
        steps.append_operands(ir, unread.select("op", value=values))
        steps.add_arguments(ir, unread.select("block", "type"))
        steps.extend_signatures(ir, unread["function"].unique())
