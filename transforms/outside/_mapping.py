"""Mapped outside compilation, in which the host of each core works on that core's shard."""

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.derived.types import DYNAMIC, shaped
from graphstore.ir.arrays import codes, firsts, intern, ints
from graphstore.passes import Context
from graphstore.transforms.outside._uses import refuse_use

_TO_SHARD = """%shard = "tf.XlaSpmdFullToShardShape"(%value)
  <{dim = -1 : i64, manual_sharding = $sharding, unspecified_dims = []}> : ($value) -> $part"""
_TO_FULL = """%full = "tf.XlaSpmdShardToFullShape"(%value)
  <{dim = -1 : i64, full_shape = #tf_type.shape<$shape>, manual_sharding = $sharding, unspecified_dims = []}>
  : ($value) -> $type"""
_FIXED_ENDS = ("tf._XlaRecvAtHost", "tf._XlaSendFromHost")


def shard(ir: Context, groups: pl.DataFrame) -> None:
    """Makes the device's end (`compute`) of each group's channel take and give shards, one for each of its `cores`."""
    if not len(groups):
        return
    groups = groups.select("cluster", "cores", "origin", op="compute")
    steps.set_attributes(ir, groups.select("op", name=pl.lit("manual_sharding"), value=pl.lit("true")))
    outputs, inputs = (
        _with_parts(ir, values.join(groups, on="op", maintain_order="left"))
        for values in (ir.results(groups["op"]), ir.operands(groups["op"]))
    )
    ir.tables.refuse(
        outputs.filter(pl.col("index") > 0, pl.col("cores") > 1)["origin"],
        "is mapped over several cores, so it can give the device only one value",
    )
    inputs = _with_shardings(ir, inputs)

    if len(inputs):
        shards = steps.insert(ir, _TO_SHARD, inputs.rename({"op": "anchor"}))["shard"]
        steps.set_operands(ir, inputs.select("op", "index", value=shards))
    if len(outputs):
        # An output is sharded like the latest input, and not at all before the first.
        latest = inputs.select("cluster", "op", "sharding")
        outputs = outputs.join_asof(latest, on="op", by="cluster", check_sortedness=False)
        outputs = outputs.with_columns(pl.col("sharding").fill_null('""'), side=pl.lit("after"))
        steps.set_types(ir, outputs.select("value", type="part"))
        whole = steps.insert(ir, _TO_FULL, outputs.rename({"op": "anchor"}))
        steps.replace_uses(ir, outputs.select("value", by=whole["full"]))
        steps.set_operands(ir, whole.select("op", index=0, value=outputs["value"]))


def _with_parts(ir: Context, values: pl.DataFrame) -> pl.DataFrame:
    """The values, with their `shape` and the type of a core's `part`."""
    kinds = intern(codes(values["type"]), ints(values, "cores"))
    parts = []
    for op, type, cores in values.select("origin", "type", "cores")[firsts(kinds)].rows():
        shape = shaped(type).shape if type.startswith("tensor<") else None
        if not shape or shape[0] == DYNAMIC:
            raise ir.tables.error(op, f"is mapped over cores, so it needs tensors of known first dimension, not {type}")
        if shape[0] % cores:
            raise ir.tables.error(op, f"is mapped over {cores} cores, which can't share a {type} equally")
        sizes = "x".join("?" if size == DYNAMIC else str(size) for size in shape)
        parts.append((sizes, f"tensor<{shape[0] // cores}x{type.partition('x')[2]}"))
    return values.hstack(pl.DataFrame(parts, {"shape": pl.String, "part": pl.String}, orient="row")[kinds])


def _with_shardings(ir: Context, inputs: pl.DataFrame) -> pl.DataFrame:
    tables = ir.tables
    given = tables.attribute("_XlaSharding").select(producer="op", sharding=pl.col("value").cast(pl.String))
    inputs = inputs.with_columns(producer=tables.values["op"].gather(inputs["value"]))
    inputs = inputs.join(
        given.filter(pl.col("sharding").str.starts_with('"')), "producer", "left", maintain_order="left"
    )
    unsharded = inputs.filter(pl.col("sharding").is_null()).with_columns(op="origin")
    refuse_use(tables, unsharded, "is mapped over cores, so the op that makes {value} needs an _XlaSharding")
    previous = pl.col("sharding").shift().over("cluster")
    tables.refuse(
        inputs.filter(previous != '""', previous != pl.col("sharding"))["origin"],
        "is mapped over cores, so its inputs need the sharding of all others in the cluster",
    )
    return inputs


def copy_to_cores(ir: Context, launches: pl.DataFrame) -> None:
    """Gives the `launch` of each further `core` a copy of what that of the first does, with its own key and ordinal."""
    copies = launches.filter(pl.col("core") > 0).join(launches.filter(core=0), on="op", suffix="_0")
    if not len(copies):
        return
    tables, work = ir.tables, ir.bodies(copies["launch_0"])
    copy = np.repeat(np.arange(len(copies)), tables.block_ops.counts[tables.entry_block(ints(copies, "launch_0"))] - 1)
    addresses = pl.concat(
        copies.with_row_index("copy").select("copy", value=f"{name}_0", by=name).drop_nulls()
        for name in ("key", "ordinal")
    )
    clones = work.select("op", copy=copy, anchor=ir.terminators(copies["launch"])[copy])
    clones = clones.filter(~np.isin(ints(work, "op"), ir.producers(addresses["value"])))
    made = steps.clone(ir, clones, addresses).ops
    ends = made.filter(tables.named(*_FIXED_ENDS)[ints(made, "original")])
    ordinals = copies["core"].gather(ends["copy"]).cast(pl.String) + " : i64"
    steps.set_attributes(ir, ends.select(op="clone", name=pl.lit("device_ordinal"), value=ordinals))
