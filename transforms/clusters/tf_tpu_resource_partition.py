from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.derived.resources import argument_attributes
from graphstore.derived.types import shaped
from graphstore.ir.arrays import NONE, arange, distinct, each_distinct, ints, lookup, rank_in_run
from graphstore.passes import Context, Pass
from graphstore.syntax import canonical
from graphstore.transforms.clusters._replication import MOST_COPIES, SHARDING
from graphstore.transforms.clusters._variables import reads_and_writes
from graphstore.transforms.device._ops import CLUSTER_FUNC, PARALLEL_EXECUTE, PARTITIONED_INPUT, PARTITIONED_OUTPUT
from graphstore.transforms.tpu import _protos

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
        writes = _partitioned(ir, writes.filter("sole").join(giving, on="op"))
        reads = _partitioned(ir, reads.join(calls, on="op")).unique("access", keep="first", maintain_order=True)
        if len(writes):
            _split_writes(ir, writes)
        if len(reads):
            _split_reads(ir, reads)
        _erase_unused_joins(ir, pl.concat([writes, reads]))

        alone = np.unique(around[lookup(tables.op_regions.counts, around) == 1])
        crowded = alone[tables.block_ops.counts[tables.entry_block(alone)] != 2]
        ir.tables.refuse(crowded, "has just one region, which must then hold just the TPU computation")
        steps.inline_region(ir, alone)


def _partitioned(ir: Context, accesses: pl.DataFrame) -> pl.DataFrame:
    """Those whose handle's `maker` joins parts: whether it is `packed`, and lists of each `part` and its `type`."""
    tables = ir.tables
    accesses = accesses.filter(lookup(tables.named(PARTITIONED_INPUT), ints(accesses, "maker"), False))
    parts = ir.operands(accesses["maker"].unique())
    numbers, types = distinct(parts["type"])
    held = pl.Series(map(_held_type, types), dtype=pl.String).gather(numbers)
    joins = parts.select(maker="op", part="value", type=held).group_by("maker").all()
    joins = joins.with_columns(packed=tables.attribute_of(ints(joins, "maker"), "is_packed", '""') == "true")
    return accesses.join(joins.filter(~pl.col("type").list.contains("")), on="maker").sort("turn", "index")


def _held_type(handle: str) -> str:
    """Empty unless the resource's type names just one."""
    held = canonical.elements((shaped(handle).dtype or "").removeprefix("!tf_type.resource"))
    return held[0] if len(held) == 1 else ""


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
    _check_copies(ir, by_host.with_columns(op="maker").unique("op").sort("op"))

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


def _check_copies(ir: Context, joins: pl.DataFrame) -> None:
    """Raises unless each part of each `op` is a whole copy of its variable, on a device of its own."""
    if not len(joins):
        return
    tables, complaint = ir.tables, "joins a variable that is also read outside the TPU computation, so "
    shardings = tables.attribute_of(ints(joins, "op"), "_XlaSharding", '""')
    ir.tables.refuse(
        joins.filter(~each_distinct(shardings, _is_replicated)), complaint + "its sharding must be replicated"
    )
    on_composite = pl.col("text").str.contains('^".*COMPOSITE')
    makers = tables.attribute("device").with_columns(text=pl.col("value").cast(pl.String)).filter(on_composite)["op"]
    handles = pl.concat(
        [ir.results(makers)["value"], argument_attributes(tables, "tf.device").filter(on_composite)["value"]]
    )
    packed = joins.explode("part").filter(pl.col("packed") | pl.col("part").is_in(handles.implode()))
    ir.tables.refuse(packed, complaint + "must not be packed, or on a composite device")


def _is_replicated(literal: str) -> bool:
    """Replicated is the first type of sharding, and the default."""
    if literal == '""':
        return True
    sharding = _protos.parsed("OpSharding", canonical.string_bytes(literal))
    return sharding is None or sharding.type == 0
