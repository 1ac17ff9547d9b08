"""Wraps TPU clusters in replicates, which take the place of their replicated inputs and outputs."""

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import Ints, arange, ints, lookup, rank_in_run
from graphstore.passes import Context
from graphstore.transforms.clusters._replicated_outputs import give_outputs, partitioned_outputs
from graphstore.transforms.device._ops import PARTITIONED_INPUT

INPUT = "tf.TPUReplicatedInput"
MOST_COPIES = 1 << 20
"""Of replicas or cores. Each gets results of its own, so a mistyped count could take all memory."""

_REPLICATE = """"tf_device.replicate"() <{n = $n : i32, operandSegmentSizes = array<i32: $spread, $packed>}> ({
  "tf_device.return"() : () -> ()
}) : () -> ()"""
_REPLICAS, _COUNT = pl.col("replicas"), pl.col("count")


def replicate(ir: Context, clusters: pl.DataFrame) -> None:
    """For each cluster `op`, with its `metadata` op and its numbers of `replicas` and `cores`."""
    impossible = clusters.filter(~_REPLICAS.is_between(1, MOST_COPIES)).select(op="metadata")
    ir.tables.refuse(impossible, f"needs from 1 to {MOST_COPIES:,} replicas")
    clusters = clusters.select("cores", _REPLICAS.cast(pl.Int32), cluster=pl.col("op").cast(pl.Int32))
    shards, identities = partitioned_outputs(ir, clusters)
    _forward(ir, identities)
    if len(clusters := clusters.filter(_REPLICAS > 1)):
        inputs = _inputs(ir, clusters)
        clusters = _wrap(ir, clusters, inputs)
        _take_inputs(ir, inputs.join(clusters.select("cluster", "replicate"), on="cluster", maintain_order="left"))
        give_outputs(ir, clusters, shards.filter(_REPLICAS > 1))


def erase_adapters(ir: Context, ops: Ints) -> None:
    """Erases replicated inputs and outputs. One that no replicate has replaced must be unused, or of one replica."""
    tables = ir.tables
    single = (tables.op_uses.counts[ops] == 1) & (tables.op_results.counts[ops] == 1)
    left = ir.results(ops[~single])
    ir.tables.refuse(
        left.filter(ir.use_counts()[ints(left, "value")] > 0), "is used by an op that is not replicated with it"
    )
    _forward(ir, ops[single])
    steps.erase(ir, ops[~single])


def _forward(ir: Context, ops: Ints) -> None:
    if len(ops):
        steps.replace_uses(ir, ir.results(ops).select("value", by=ir.tables.operand(ops, 0)))
        steps.erase(ir, ops)


def _made_by(ir: Context, values: pl.DataFrame, *names: str) -> pl.DataFrame:
    """The rows whose `value` an op of one of these names defines, with that as their `op`."""
    ops = ir.producers(values["value"])
    return values.with_columns(op=ops).filter(lookup(ir.tables.named(*names), ops, False))


def _inputs(ir: Context, clusters: pl.DataFrame) -> pl.DataFrame:
    """Each replicated input (`op` and `value`) of each cluster, in the order of its replicate's arguments."""
    tables = ir.tables
    captured = steps.captures(ir, clusters["cluster"]).select("value", cluster="op").with_row_index("rank")
    captured = captured.join(clusters, on="cluster", maintain_order="left")
    joins = _made_by(ir, captured, PARTITIONED_INPUT)
    joins = joins.with_columns(count=tables.op_uses.counts[ints(joins, "op")])
    ir.tables.refuse(
        joins.filter(pl.col("cores") != _COUNT), "needs an operand for each of {cores} cores, but has {count}"
    )
    parts = joins[np.repeat(arange(len(joins)), joins["count"])].with_columns(ir.operands(joins["op"])["value"])

    inputs = _made_by(ir, pl.concat([captured, parts.select(captured.columns)]), INPUT)
    inputs = inputs.sort("rank", maintain_order=True).unique(["cluster", "op"], keep="first", maintain_order=True)
    ops = ints(inputs, "op")
    inputs = inputs.with_columns(
        count=tables.op_uses.counts[ops],
        packed=tables.attribute_of(ops, "is_packed", '""') == "true",
        mirrored=tables.attribute_of(ops, "is_mirrored_variable", '""') == "true",
    )
    ir.tables.refuse(inputs.filter("packed", _COUNT != 1), "is packed, so needs one operand, but has {count}")
    spread = inputs.filter(~pl.col("packed"), _COUNT != _REPLICAS)
    ir.tables.refuse(spread, "needs an operand for each of {replicas} replicas, but has {count}")
    return inputs.sort("cluster", "packed", maintain_order=True)


def _wrap(ir: Context, clusters: pl.DataFrame, inputs: pl.DataFrame) -> pl.DataFrame:
    """Moves each cluster into a new `replicate`, which has its attributes but as yet no operands or results."""
    inputs = inputs.with_columns(index=rank_in_run(ints(inputs, "cluster")), spread=_COUNT * ~pl.col("packed"))
    sizes = inputs.group_by("cluster").agg(pl.sum("spread", "packed"))
    sizes = clusters.join(sizes, on="cluster", how="left", maintain_order="left").fill_null(0)
    holes = sizes.select(pl.col("spread", "packed").cast(pl.String), n=_REPLICAS.cast(pl.String), anchor="cluster")
    replicates = steps.insert(ir, _REPLICATE, holes)["op"]
    clusters = clusters.with_columns(replicate=replicates)
    mirrored = inputs.filter("mirrored").group_by("cluster").agg(pl.col("index").cast(pl.String).str.join(", "))
    marks = mirrored.join(clusters, on="cluster").select(op="replicate", value=pl.format("[{}]", "index"))
    steps.set_attributes(ir, marks.with_columns(name=pl.lit("_mirrored_variable_indices")))
    steps.move(ir, clusters.select(op="cluster", anchor=ir.terminators(replicates)))
    return clusters


def _take_inputs(ir: Context, inputs: pl.DataFrame) -> None:
    """Makes the inputs arguments of their replicates, and moves in the partitioned inputs that join them."""
    tables, ops, replicates = ir.tables, ints(inputs, "op"), ints(inputs, "replicate")
    steps.append_operands(ir, ir.operands(ops).with_columns(op=np.repeat(replicates, inputs["count"])))
    types = tables.values["type"].gather(tables.operand(ops, 0))
    arguments = steps.add_arguments(ir, pl.DataFrame({"block": tables.entry_block(replicates), "type": types}))
    inputs = inputs.select("value", "cluster", by=arguments)
    steps.replace_uses(ir, inputs.rename({"cluster": "inside"}))

    # As in TensorFlow, only an input's last such use takes the argument. Others are left to `erase_adapters`.
    uses = ir.operands(tables.layout.order[tables.named(PARTITIONED_INPUT)[tables.layout.order]])
    uses = inputs.join(uses.unique("value", keep="last"), on="value", maintain_order="left")
    uses = uses.unique("value", keep="first", maintain_order=True)
    steps.set_operands(ir, uses.select("op", "index", value="by"))
    steps.move(ir, uses.unique("op", keep="first", maintain_order=True).select("op", anchor="cluster"))
