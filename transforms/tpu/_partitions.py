"""Values that enter or leave a cluster already in parts, one for each logical core."""

from typing import NamedTuple

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import NONE, Groups, Ints, full, ints, lookup, mask_of, where
from graphstore.passes import Context
from graphstore.transforms.device._ops import PARTITIONED_INPUT, PARTITIONED_OUTPUT


class Partitions(NamedTuple):
    """Each frame has the cluster (`op`), and a `value` with its `type`, in order."""

    operands: pl.DataFrame
    """With the `partition` op, or NONE, and its number of `parts`, or null."""
    results: pl.DataFrame
    """Likewise."""
    inputs: pl.DataFrame
    """The operands, with its parts in place of each that has some."""
    outputs: pl.DataFrame


def check_adjacent(ir: Context, clusters: pl.DataFrame) -> None:
    """No op may stand between a partition op and its cluster, which is its `op` or its `anchor`."""
    if not ir.has(PARTITIONED_INPUT, PARTITIONED_OUTPUT):
        return
    tables, complaint = ir.tables, "must be next to its cluster, with no op between them"
    is_own = mask_of(np.append(clusters["op"], clusters["anchor"]), len(tables.ops))
    ahead = _feeders(ir, ints(clusters, "op"))
    further = _feeders(ir, ahead[~is_own[ahead]])
    tables.refuse(further[tables.named(PARTITIONED_INPUT)[further]], complaint)

    takes_result = lookup(is_own, ir.producers(tables.uses["value"]), False)
    is_behind = mask_of(ints(tables.uses, "op")[takes_result], len(tables.ops))
    taken = ir.operands(ir.find("general/ops-named", names=[PARTITIONED_OUTPUT])["op"])
    tables.refuse(taken.filter(lookup(is_behind, ir.producers(taken["value"]), False)), complaint)


def _feeders(ir: Context, ops: Ints) -> Ints:
    return np.setdiff1d(ir.producers(ir.operands(ops)["value"]), [NONE])


def partitions_of(ir: Context, clusters: Ints) -> Partitions:
    tables = ir.tables
    operands, results = ir.operands(clusters), ir.results(clusters)
    producers = ir.producers(operands["value"])
    joiners = np.where(lookup(tables.named(PARTITIONED_INPUT), producers, False), producers, NONE)

    taken = ir.operands(where(tables.named(PARTITIONED_OUTPUT) & tables.layout.live))
    taker = full(len(tables.values))
    taker[ints(taken, "value")] = ints(taken, "op")
    takers = taker[ints(results, "value")]
    tables.refuse(
        takers[(takers != NONE) & (ir.use_counts()[ints(results, "value")] > 1)],
        "must be the only user of its cluster's result",
    )

    given = Groups(tables.op_uses.starts, ints(tables.uses, "value")[tables.op_uses.rows])
    operands, inputs = _in_parts(ir, operands, joiners, given)
    results, outputs = _in_parts(ir, results, takers, tables.op_results)
    return Partitions(operands, results, inputs, outputs)


def erase_partitions(ir: Context, partitions: Partitions) -> None:
    """Once the clusters are gone. As in TensorFlow, one that its last cluster took twice stays."""
    uses = partitions.operands.filter(pl.col("partition") != NONE).with_columns(times=pl.len().over("op", "value"))
    last = uses.unique("value", keep="last").filter(times=1)
    unused = ints(last, "partition")[ir.use_counts()[ints(last, "value")] == 0]
    steps.erase(ir, np.append(unused, ints(partitions.results.filter(pl.col("partition") != NONE), "partition")))


def _in_parts(ir: Context, wholes: pl.DataFrame, partitions: Ints, parts: Groups) -> tuple[pl.DataFrame, pl.DataFrame]:
    counts = lookup(parts.counts, partitions, 1)
    rows = np.arange(len(wholes)).repeat(counts)
    values = ints(wholes, "value")[rows]
    values[mask_of(where(partitions != NONE), len(wholes))[rows]] = parts.of(partitions[partitions != NONE])
    wholes = wholes.with_columns(partition=partitions, parts=counts)
    return (
        wholes.with_columns(parts=pl.when(pl.col("partition") != NONE).then("parts")),
        wholes[rows].select("op", value=values, type=ir.tables.values["type"].gather(values)),
    )
