from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import NONE, arange, ints, lookup, rank_in_run
from graphstore.passes import Context, Pass
from graphstore.transforms.clusters._parts import check_copies, with_parts
from graphstore.transforms.clusters._replicated_outputs import SHARDING
from graphstore.transforms.clusters._replication import MOST_COPIES
from graphstore.transforms.clusters._variables import reads_and_writes
from graphstore.transforms.device._ops import CLUSTER_FUNC, PARALLEL_EXECUTE, PARTITIONED_INPUT, PARTITIONED_OUTPUT

_READ = '%read = "tf.ReadVariableOp"(%part) : ($part) -> $type'
_ASSIGN = '"tf.AssignVariableOp"(%part, %shard) <{validate_shape = false}> : ($part, $shard) -> ()'


@dataclass(frozen=True)
class TpuResourcePartition(Pass):
    """Makes the reads and writes of a partitioned variable around an SPMD computation ones of each of its parts.

        %v = "tf.TPUPartitionedInputV2"(%a, %b)       %0 = "tf.ReadVariableOp"(%a)
        %0 = "tf.ReadVariableOp"(%v)                  %1 = "tf.ReadVariableOp"(%b)
        %1 = "tf_device.cluster_func"(%0)        ->   %2 = "tf.TPUPartitionedInputV2"(%0, %1)
        "tf.AssignVariableOp"(%v, %1)                 %3 = "tf_device.cluster_func"(%2)
                                                      %4:2 = "tf.TPUPartitionedOutputV2"(%3)
                                                      "tf.AssignVariableOp"(%a, %4#0)
                                                      "tf.AssignVariableOp"(%b, %4#1)

    Each part's type must say what it holds. As in TensorFlow, the new reads stand where the parts were joined. Any
    other user of the old read gets the first part's value, so the variable must then be replicated and not packed.
    Checking a sharding that is not empty needs the extra `tpu`.
    """

    name = "tf-tpu-resource-partition"
    anchor = "func.func"
    triggers = (CLUSTER_FUNC,)

    def run(self, ir: Context) -> None:
        if not len(calls := ir.find("clusters/spmd-calls").cast({"op": pl.Int32}).with_row_index("turn")):
            return
        tables, ops = ir.tables, ints(calls, "op")
        around = tables.layout.nearest(tables.named(PARALLEL_EXECUTE))[ops]
        giving = calls.with_columns(op=np.where(around == NONE, ops, around)).unique("op", keep="first")
        reads, writes = reads_and_writes(ir)
        writes = with_parts(ir, writes.filter("sole").join(giving, on="op"))
        reads = with_parts(ir, reads.join(calls, on="op")).unique("access", keep="first", maintain_order=True)
        if len(writes):
            _split_writes(ir, writes)
        if len(reads):
            _split_reads(ir, reads)
        _erase_unused_joins(ir, pl.concat([writes, reads]))

        alone = np.unique(around[lookup(tables.op_regions.counts, around) == 1])
        crowded = alone[tables.block_ops.counts[tables.entry_block(alone)] != 2]
        ir.tables.refuse(crowded, "has just one region, which must then hold just the TPU computation")
        steps.inline_region(ir, alone)


def _split_writes(ir: Context, writes: pl.DataFrame) -> None:
    cores, count = pl.col("cores"), pl.col("count")
    writes = writes.with_columns(count=pl.col("part").list.len())
    packed = writes.filter("packed").with_columns(op="maker")
    ir.tables.refuse(packed.filter(cores.is_null()), "is packed, so its TPU computation needs num_cores_per_replica")
    ir.tables.refuse(
        packed.filter((count != 1) | ~cores.is_between(1, MOST_COPIES)),
        f"is packed, so needs one operand, and from 1 to {MOST_COPIES:,} cores",
    )
    uneven = writes.filter(~pl.col("packed"), count != cores).with_columns(op="maker")
    ir.tables.refuse(uneven, "needs an operand for each of {cores} cores, but has {count}")

    template = f'"{PARTITIONED_OUTPUT}"(%value) : ($value) -> ()'
    splits = steps.insert(ir, template, writes.select("value", anchor="access", origin="op"))["op"]
    steps.copy_attributes(ir, writes.select(op=splits, source="maker"), only=SHARDING)
    parts = writes.with_columns(op=splits).explode("part", "type")
    parts = parts[np.repeat(arange(len(parts)), parts.select(pl.when("packed").then(cores).otherwise(1)).to_series())]
    shards = steps.add_results(ir, parts.select("op", "type"))
    steps.insert(ir, _ASSIGN, parts.select("part", shard=shards, anchor="access"))
    steps.erase(ir, writes["access"])


def _split_reads(ir: Context, reads: pl.DataFrame) -> None:
    uses = ir.tables.uses.join(reads.select("value", "maker", "packed", "part", "access"), on="value")
    by_host = uses.filter(~ir.tables.named(CLUSTER_FUNC)[ints(uses, "op")])
    check_copies(ir, by_host.with_columns(op="maker").unique("op").sort("op"))

    template = f'%joined = "{PARTITIONED_INPUT}"() : () -> $value'
    joins = steps.insert(ir, template, reads.select("value", anchor="maker"))
    steps.copy_attributes(ir, reads.select(op=joins["op"], source="maker"), only=f"{SHARDING}|^is_packed$")
    parts = reads.select("access", "part", "type", op=joins["op"]).explode("part", "type")
    once = parts.unique(["op", "part"], keep="first", maintain_order=True)
    once = once.with_columns(
        value=steps.insert(ir, _READ, once.select("part", "type", anchor="op", origin="access"))["read"]
    )
    steps.append_operands(ir, parts.join(once, on=["op", "part"], maintain_order="left"))
    firsts = once.filter(rank_in_run(ints(once, "op")) == 0).select("access", "value")
    steps.set_operands(ir, by_host.select("op", "index", "access").join(firsts, on="access"))
    steps.replace_uses(ir, reads.select("value", by=joins["joined"]))
    steps.erase(ir, reads["access"])


def _erase_unused_joins(ir: Context, accesses: pl.DataFrame) -> None:
    """TensorFlow looks for one only after splitting a read of it."""
    latest = accesses.sort("turn", ~pl.col("writes")).unique("maker", keep="last").filter(~pl.col("writes"))
    steps.erase(ir, latest["maker"].filter(ir.use_counts()[ints(latest, "handle")] == 0))
