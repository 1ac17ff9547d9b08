from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import ints
from graphstore.passes import Context, Pass, option
from graphstore.transforms.device._forks import (
    ENQUEUES,
    LEGACY_HELP,
    find_forks,
    islands_from,
    outputs_of,
    replace_forks,
)
from graphstore.transforms.device._ops import REPLICATE
from graphstore.transforms.device._replicates import aliased_devices, replica_inputs

_ORDINAL = '%by = "tf.Const"() <{value = dense<$ordinal> : tensor<i64>}> : () -> tensor<i64>'


@dataclass(frozen=True)
class ReplicateToIsland(Pass):
    """Replaces each island that wraps a replicate by one island for each replica.

        %a, %b, %0 = tf_executor.island wraps
            tf_device.replicate([%x, %y] as %v) {n = 2} {       %a, %0 = tf_executor.island wraps "tf.Neg"(%x)
              %1 = "tf.Neg"(%v)                            ->   %b, %1 = tf_executor.island wraps "tf.Neg"(%y)
              tf_device.return %1
            }

    In each, launches on a device alias get that replica's device, device ordinal placeholders become constants,
    and TPU embedding enqueues get an `_xla_replica_id`.
    """

    name = "tf-replicate-to-island"
    anchor = "func.func"
    triggers = (REPLICATE,)

    legacy_graph_export: bool = option(True, LEGACY_HELP)

    def run(self, ir: Context) -> None:
        ir.expect("device/forks", "device/replica-variants")
        for forks in find_forks(ir, REPLICATE):
            variants = ir.query("device/replica-variants", enqueues=list(ENQUEUES))
            branches = forks.with_columns(branch=pl.int_ranges("replicas")).explode("branch", empty_as_null=False)
            branches = branches.with_columns(copy=pl.int_range(pl.len()))
            islands, copies = _replicas(ir, forks, branches)
            copies = copies.join(variants, left_on="original", right_on="op", maintain_order="left")
            _specialise(ir, copies.join(branches.select("copy", "devices", "branch"), on="copy", maintain_order="left"))

            branches = branches.with_columns(op=islands)
            # A replicate's results are its first output from each replica, then its second, and so on.
            outputs = (
                outputs_of(ir, islands)
                .join(branches, on="op")
                .sort(pl.col("copy") - pl.col("branch"), "index", "branch")
            )
            replace_forks(ir, branches, outputs["value"], "r", self.legacy_graph_export)


def _replicas(ir: Context, forks: pl.DataFrame, branches: pl.DataFrame) -> tuple[pl.Series, pl.DataFrame]:
    """An island for each branch, and the `copy`, `original` and `clone` of the ops in them."""
    inputs = replica_inputs(ir.tables, branches)
    patterns = islands_from(ir, forks.with_columns(region=0))
    steps.erase_values(ir, inputs["value"])
    places = branches.select("copy", anchor="island", op=np.repeat(patterns, ints(forks, "replicas")))
    copies = steps.clone(ir, places, inputs).ops
    steps.erase(ir, patterns)
    return copies.filter(pl.col("original").is_in(patterns.implode()))["clone"], copies


def _specialise(ir: Context, ops: pl.DataFrame) -> None:
    ops = ops.join(
        aliased_devices(ops["devices"]), on=["devices", "alias", "branch"], how="left", maintain_order="left"
    )
    launches, enqueues = ops.filter(kind="launch").drop_nulls("device"), ops.filter(kind="enqueue")
    attributes = [
        launches.select(op="clone", name=pl.lit("device"), value="device"),
        enqueues.select(op="clone", name=pl.lit("_xla_replica_id"), value=pl.format("{} : i64", "branch")),
    ]
    steps.set_attributes(ir, pl.concat(attributes))

    placeholders = ops.filter(kind="placeholder")
    needs = "needs the ordinal of a device for {alias}, but "
    unknown = placeholders.filter(pl.col("ordinal").is_null()).with_columns(op="clone")
    ir.tables.refuse(unknown.drop_nulls("device"), needs + "{device} is no device name with an id")
    ir.tables.refuse(unknown, needs + "its replicate lists none")
    constants = steps.insert(ir, _ORDINAL, placeholders.select("ordinal", anchor="clone"))
    steps.replace_uses(ir, constants.with_columns(ir.results(placeholders["clone"])["value"]))
    steps.erase(ir, placeholders["clone"])
