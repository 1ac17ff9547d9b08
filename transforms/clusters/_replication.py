"""Wraps TPU clusters in replicates, which take the place of their replicated inputs and outputs."""

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import NONE, Ints, arange, follow, full, ints, lookup, mask_of, rank_in_run, where
from graphstore.ir.tables import Tables
from graphstore.passes import Context
from graphstore.transforms.device._ops import PARTITIONED_INPUT, PARTITIONED_OUTPUT

INPUT, OUTPUT = "tf.TPUReplicatedInput", "tf.TPUReplicatedOutput"
SHARDING = "^(partition_dims|_XlaSharding|_XlaShardingV2)$"
"""The attributes that say how a value is partitioned."""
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
    shards, identities = _partitioned_outputs(ir, clusters)
    _forward(ir, identities)
    if len(clusters := clusters.filter(_REPLICAS > 1)):
        inputs = _inputs(ir, clusters)
        clusters = _wrap(ir, clusters, inputs)
        _take_inputs(ir, inputs.join(clusters.select("cluster", "replicate"), on="cluster", maintain_order="left"))
        _give_outputs(ir, clusters, shards.filter(_REPLICAS > 1))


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


def _made_by(tables: Tables, values: pl.DataFrame, *names: str) -> pl.DataFrame:
    """The rows whose `value` an op of one of these names defines, with that as their `op`."""
    ops = ints(tables.values, "op")[ints(values, "value")]
    return values.with_columns(op=ops).filter(lookup(tables.named(*names), ops, False))


def _results(ir: Context, owners: pl.DataFrame, column: str) -> pl.DataFrame:
    """Each row once for each result of the op in its `column`, with that `value`, its `index` and its `type`."""
    ops = ints(owners, column)
    rows = np.repeat(arange(len(ops)), ir.tables.op_results.counts[ops])
    return owners[rows].with_columns(ir.results(ops).drop("op"))


def _partitioned_outputs(ir: Context, clusters: pl.DataFrame) -> tuple[pl.DataFrame, Ints]:
    """Each `op` that partitions a `replica`'s copy of a cluster's `result`, and the identities on the way there."""
    tables, used = ir.tables, ints(ir.tables.uses, "value")
    user = full(len(tables.values))
    user[used] = ints(tables.uses, "op")
    user[ir.use_counts() != 1] = NONE
    passed_on = where(lookup(tables.named("tf.Identity"), user, False))
    onward = arange(len(user))
    onward[passed_on] = tables.op_results.nth(user[passed_on], 0)
    end = follow(onward)

    def leading_to(name: str, values: pl.DataFrame) -> pl.DataFrame:
        ops = user[end[ints(values, "value")]]
        return values.with_columns(op=ops).filter(lookup(tables.named(name), ops, False))

    outputs = leading_to(OUTPUT, _results(ir, clusters, "cluster")).rename({"value": "result"})
    shards = leading_to(PARTITIONED_OUTPUT, _results(ir, outputs, "op")).with_columns(count=pl.len().over("result"))
    ir.tables.refuse(shards.filter(_COUNT != _REPLICAS), "partitions an output in {count} of its {replicas} replicas")
    identities = user[passed_on[mask_of(end[ints(shards, "value")], len(user))[end[passed_on]]]]
    return shards.select("op", "result", "replicas", replica=rank_in_run(ints(shards, "result"))), identities


def _inputs(ir: Context, clusters: pl.DataFrame) -> pl.DataFrame:
    """Each replicated input (`op` and `value`) of each cluster, in the order of its replicate's arguments."""
    tables = ir.tables
    captured = steps.captures(ir, clusters["cluster"]).select("value", cluster="op").with_row_index("rank")
    captured = captured.join(clusters, on="cluster", maintain_order="left")
    joins = _made_by(tables, captured, PARTITIONED_INPUT)
    joins = joins.with_columns(count=tables.op_uses.counts[ints(joins, "op")])
    ir.tables.refuse(
        joins.filter(pl.col("cores") != _COUNT), "needs an operand for each of {cores} cores, but has {count}"
    )
    parts = joins[np.repeat(arange(len(joins)), joins["count"])].with_columns(ir.operands(joins["op"])["value"])

    inputs = _made_by(tables, pl.concat([captured, parts.select(captured.columns)]), INPUT)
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


def _give_outputs(ir: Context, clusters: pl.DataFrame, shards: pl.DataFrame) -> None:
    """Makes each replicate return its cluster's results, or their shards, and gives every replica's to its users."""
    tables, results = ir.tables, _results(ir, clusters, "cluster").rename({"value": "result"})
    results = results.with_columns(end=ir.terminators(results["replicate"])).with_row_index("rank")
    whole = results.join(shards, on="result", how="anti").with_columns(value="result", index=pl.lit(0, pl.Int32))
    uses = tables.uses.join(whole.select("value", "replicas"), on="value", maintain_order="left")
    outputs = uses.filter(tables.named(OUTPUT)[ints(uses, "op")]).rename({"value": "result"})
    outputs = outputs.with_columns(count=tables.op_results.counts[ints(outputs, "op")])
    ir.tables.refuse(
        outputs.filter(_COUNT != _REPLICAS), "needs a result for each of {replicas} replicas, but has {count}"
    )

    # The first replica's op partitions the result for all of them.
    firsts = shards.filter(replica=0).select("op", "result").join(results, on="result", maintain_order="left")
    pieces = _results(ir, shards, "op").select("result", "replica", "value", core="index")
    returned = pl.concat([whole, _results(ir, firsts, "op").select(whole.columns)]).sort("rank", "index")
    copies = returned.with_columns(replica=pl.int_ranges("replicas", dtype=pl.Int32)).explode("replica")
    copies = copies.select(
        "result", "replica", core="index", by=steps.add_results(ir, copies.select("type", op="replicate"))
    )
    replaced = pl.concat([pieces, _results(ir, outputs, "op").select("result", replica="index", value="value", core=0)])
    replaced = replaced.join(copies, on=["result", "replica", "core"])
    # A user that is no replicated output gets the first replica's value.
    direct = copies.filter(replica=0, core=0).select(value="result", by="by")
    steps.replace_uses(ir, pl.concat([replaced.select("value", "by"), direct]))
    steps.set_operands(ir, firsts.select("op", index=0, value="result"))
    steps.strip_attributes(ir, firsts["op"], keep=SHARDING)
    steps.move(ir, firsts.select("op", anchor="end"))
    steps.erase(ir, shards.filter(pl.col("replica") > 0)["op"])
    steps.append_operands(ir, returned.select("value", op="end"))
