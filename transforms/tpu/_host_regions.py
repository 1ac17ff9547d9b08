"""Clusters in a region of a parallel_execute, whose other regions run on hosts at the same time."""

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import NONE, Ints, ints, lookup
from graphstore.passes import Context
from graphstore.transforms.device._ops import PARALLEL_EXECUTE

_MOST_FUNCTIONS = 2


def with_anchors(ir: Context, clusters: pl.DataFrame) -> pl.DataFrame:
    """Adds whether each `is_parallel`, its `region`, and its `anchor`: that parallel_execute, or else itself.

    It `has_hosts` if there are other regions.
    """
    tables, ops = ir.tables, ints(clusters, "op")
    around, blocks = tables.layout.nearest(tables.named(PARALLEL_EXECUTE))[ops], ints(tables.ops, "block")[ops]
    is_parallel = around != NONE
    crowded = (around != tables.layout.parent[ops]) | (tables.block_ops.counts[blocks] != 2)
    tables.refuse(
        ops[is_parallel & (crowded | pl.Series(around).is_duplicated().to_numpy())],
        f"must be the one cluster of its {PARALLEL_EXECUTE}, in a region of its own",
    )

    regions = steps.regions_of(ir, around[is_parallel])
    firsts = tables.block_ops.nth(tables.entry_block(ints(regions, "op"), ints(regions, "region")), 0)
    functions = regions.filter(tables.named("tf_device.launch_func")[firsts])
    tables.refuse(
        functions.filter(pl.col("region") >= pl.len().over("op").clip(upper_bound=_MOST_FUNCTIONS))["op"],
        f"may launch up to {_MOST_FUNCTIONS} functions, in its first regions",
    )
    region = ints(tables.regions, "index")[ints(tables.blocks, "region")[blocks]]
    anchors = pl.Series(np.where(is_parallel, around, ops), dtype=pl.Int32)
    has_hosts = lookup(tables.op_regions.counts, around) > 1
    return clusters.with_columns(is_parallel=is_parallel, has_hosts=has_hosts, anchor=anchors, region=region)


def release_results(ir: Context, clusters: pl.DataFrame) -> pl.DataFrame:
    """The `op` and `value` of each parallel_execute's results, with what its region returns for it (`by`).

    `side` is negative for a region ahead of the cluster's, and 0 for that one. That region then returns nothing: its
    cluster's results go straight to their users, as those of any other cluster do.
    """
    parallel = clusters.filter("is_parallel").select(op="anchor", own="region")
    regions = steps.regions_of(ir, parallel["op"]).join(parallel, on="op", maintain_order="left")
    returns = ir.tables.terminator(ints(regions, "op"), ints(regions, "region"))
    sides = (ints(regions, "region") - ints(regions, "own")).repeat(ir.tables.op_uses.counts[returns])
    returned = ir.results(parallel["op"]).with_columns(by=ir.operands(returns)["value"], side=sides)
    steps.replace_uses(ir, returned.filter(side=0))
    steps.erase_operands(ir, ir.operands(returns[ints(regions, "region") == ints(regions, "own")]))
    return returned


def take_over_hosts(ir: Context, clusters: pl.DataFrame, made: pl.DataFrame, returned: pl.DataFrame) -> None:
    """Puts the host regions around the cores' in the parallel_execute (`op`) that was `made` for each `row`."""
    pairs = clusters.filter("has_hosts").join(made.select("row", to="op"), on="row", maintain_order="left")
    pairs = pairs.select("to", op="anchor", own="region")
    hosts = returned.filter(pl.col("side") != 0).join(pairs, on="op", maintain_order="left")
    index = np.where(ints(hosts, "side") < 0, 0, ir.tables.op_results.counts[ints(hosts, "to")])
    results = steps.add_results(ir, hosts.select("type", op="to", index=index))
    _check_order(ir, ints(pairs, "to"), results)
    steps.replace_uses(ir, hosts.select("value", by=results))

    old = steps.regions_of(ir, pairs["op"]).join(pairs, on="op").with_columns(side=pl.col("region") - pl.col("own"))
    cores = steps.regions_of(ir, pairs["to"]).select("op", "region", to="op", side=0)
    regions = pl.concat([old.filter(pl.col("side") != 0).select(cores.columns), cores], how="vertical_relaxed")
    steps.move_regions(ir, regions.sort("side", "region"))


def _check_order(ir: Context, ops: Ints, from_hosts: Ints) -> None:
    """TensorFlow takes the hosts' results to come first."""
    results = ir.results(ops).with_columns(is_core=~pl.col("value").is_in(pl.Series(from_hosts).implode()))
    ir.tables.refuse(
        results.filter(pl.col("type") != pl.col("type").sort_by("is_core", "index").over("op"))["op"],
        "must have the host regions that return values ahead of its cluster",
    )
