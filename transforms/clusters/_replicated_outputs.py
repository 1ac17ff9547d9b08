"""The results of a new replicate, which take the place of replicated and partitioned outputs."""

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import NONE, Ints, arange, follow, full, ints, lookup, mask_of, rank_in_run, where
from graphstore.passes import Context
from graphstore.transforms.device._ops import PARTITIONED_OUTPUT

OUTPUT = "tf.TPUReplicatedOutput"
SHARDING = "^(partition_dims|_XlaSharding|_XlaShardingV2)$"
"""The attributes that say how a value is partitioned."""

_REPLICAS, _COUNT = pl.col("replicas"), pl.col("count")


def _results(ir: Context, owners: pl.DataFrame, column: str) -> pl.DataFrame:
    """Each row once for each result of the op in its `column`, with that `value`, its `index` and its `type`."""
    ops = ints(owners, column)
    rows = np.repeat(arange(len(ops)), ir.tables.op_results.counts[ops])
    return owners[rows].with_columns(ir.results(ops).drop("op"))


def partitioned_outputs(ir: Context, clusters: pl.DataFrame) -> tuple[pl.DataFrame, Ints]:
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


def give_outputs(ir: Context, clusters: pl.DataFrame, shards: pl.DataFrame) -> None:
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
