from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from graphstore import steps
from graphstore.derived.calls import callees
from graphstore.ir.arrays import NONE, ints, mask_of
from graphstore.passes import Context, Pass, option
from graphstore.syntax import canonical
from graphstore.transforms.device._ops import CLUSTER_FUNC, PARTITIONED_INPUT, PARTITIONED_OUTPUT
from graphstore.transforms.tpu._cases import UnfitError, distinct_cases, string_in, with_attributes, with_lists
from graphstore.transforms.tpu._compiling import compile_attributes, insert_compilations
from graphstore.transforms.tpu._executing import insert_executions
from graphstore.transforms.tpu._host_regions import returned_values, take_over_hosts, with_anchors
from graphstore.transforms.tpu._metadata import INPUTS, OUTPUTS, compile_metadata, replication
from graphstore.transforms.tpu._partitions import (
    check_adjacent,
    erase_partitions,
    partitions_of,
)
from graphstore.transforms.tpu._topology import (
    Placement,
    cluster_settings,
    core_alias,
    host_alias,
    module_devices,
    placements,
)

_WATCHER = "tf.TPUCompilationResult"
_PLACEHOLDER = "tf._XlaCompileMlirPlaceholderProgramKey"


@dataclass(frozen=True)
class TpuRewrite(Pass):
    """Replaces each TPU cluster function by ops that compile it on a host and run it on its cores.

        %y = "tf_device.cluster_func"(%x)         %status, %program = launch CPU:0 { "tf._TPUCompileMlir"() }
               {func = @f, topology = ...}   ->   launch CPU:0 { "tf.TPUCompileSucceededAssert"(%status) }
                                                  %y = launch TPU:0 { "tf.TPUExecute"(%x, %program) }

    The compile op holds the function, and all that it refers to, as text. A replicate gets its replicas' devices.
    With several cores in a replica, each has a region of a `tf_device.parallel_execute`, and tiled values are split
    and joined around that, unless they come or go in parts. It needs the extra `tpu`.

    Where TensorFlow would crash, hang, drop an op or mix up values, this gives an error or the sound result. A sharding
    in XLA's text may be replicated, maximal or tiled, and has no metadata. A function's affine maps get no aliases.
    """

    name = "tf-tpu-rewrite"
    anchor = "builtin.module"

    tpu_compile_metadata_debug: bool = option(False, "Write the compile metadata in protobuf's text format.")

    def run(self, ir: Context) -> None:
        module_devices(ir.tables, ir.anchors)
        if not ir.has(CLUSTER_FUNC, _WATCHER):
            return
        strays = [ir.find("tpu/stray-partitions")] if ir.has(PARTITIONED_INPUT, PARTITIONED_OUTPUT) else []
        ir.expect("tpu/cluster-calls", "tpu/compilation-results")
        calls, watchers = (_keyed(ir, ir.find(query)) for query in ("tpu/cluster-calls", "tpu/compilation-results"))
        placeholders = ir.find("general/ops-named", names=[_PLACEHOLDER])
        ir.tables.refuse(
            watchers.filter(pl.col("key").is_null())["op"], "needs a string as its attribute _tpu_compilation_status"
        )
        distinct_cases(ir.tables, calls, _check_marks, "cluster", "device_type")
        if len(clusters := calls.drop_nulls("key")):
            clusters = with_anchors(ir, clusters)
            check_adjacent(ir, clusters, strays)
            self._rewrite(ir, _described(ir, clusters), watchers, placeholders)
        statuses = ir.results(watchers["op"])
        unanswered = statuses.filter(ir.use_counts()[ints(statuses, "value")] > 0)
        ir.tables.refuse(unanswered, "is used, but no cluster has its _tpu_compilation_status")
        steps.erase(ir, watchers["op"])

    def _rewrite(self, ir: Context, clusters: pl.DataFrame, watchers: pl.DataFrame, placeholders: pl.DataFrame) -> None:
        attributes = compile_attributes(ir, clusters, as_text=self.tpu_compile_metadata_debug)
        returned = returned_values(ir, clusters)
        # For now the clusters' results go straight to their users, as those of any other cluster do.
        steps.replace_uses(ir, returned.filter(side=0))
        returns = ir.tables.block_ops.last(ints(ir.tables.ops, "block")[ints(clusters.filter("is_parallel"), "op")])
        steps.erase_operands(ir, ir.operands(returns))
        partitions = partitions_of(ir, ints(clusters, "op"))
        around = ir.tables.layout.nearest(mask_of(ints(clusters, "anchor"), len(ir.tables.ops)))
        placeholders = placeholders.select(pl.col("op").cast(pl.Int32), anchor=around[ints(placeholders, "op")])

        compiled = insert_compilations(ir, clusters, attributes, watchers)
        given = clusters.select("row", "key", "anchor").join(compiled.rename({"value": "by"}), on="row").sort("row")
        keys = placeholders.join(given.filter(index=1), on="anchor")
        statuses = watchers.join(given.filter(index=0).unique("key", keep="first"), on="key")
        stand_ins = pl.concat([keys.select("op", "by"), statuses.select("op", "by")])
        steps.replace_uses(ir, ir.results(stand_ins["op"]).join(stand_ins, on="op"))

        made = insert_executions(ir, clusters, compiled.filter(pl.col("index") > 0), partitions)
        take_over_hosts(ir, clusters, made, returned)
        replicated = clusters.filter(pl.col("replicate") != NONE)
        steps.set_attributes(ir, replicated.select(op="replicate", name=pl.lit("devices"), value="aliases"))
        steps.erase(ir, pl.concat([clusters["anchor"], keys["op"]]))
        erase_partitions(ir, partitions)


def _keyed(ir: Context, found: pl.DataFrame) -> pl.DataFrame:
    """Adds the `module` that the pass runs on, and a `key` for the `cluster` name in it, if that is a string."""
    modules = ir.anchor_of(ints(found, "op"))
    found = found.with_columns(pl.col("op").cast(pl.Int32), module=modules)
    return found.with_columns(
        key=pl.when(pl.col("cluster").str.starts_with('"')).then(pl.format("{}{}", "module", "cluster"))
    )


def _check_marks(cluster: str | None, device_type: str | None) -> None:
    name, type = string_in(cluster), string_in(device_type)
    if (name is None) != (type is None):
        raise UnfitError("needs both _replication_info and _xla_compile_device_type, or neither")
    if name == b"":
        raise UnfitError("has an empty _replication_info")
    if type not in (None, b"", b"CPU", b"GPU", b"TPU"):
        raise UnfitError(f"has the _xla_compile_device_type {device_type}, which is not CPU, GPU or TPU")


def _described(ir: Context, clusters: pl.DataFrame) -> pl.DataFrame:
    """Adds each cluster's `row`, `function`, types, shardings, devices and `metadata`."""
    tables, ops = ir.tables, ints(clusters, "op")
    settings = cluster_settings(tables, ops, ints(clusters, "module"))
    placed, cases = placements(tables, settings)
    described = [(case.compiler, _core_devices(case), _aliases(case), replication(case)) for case in placed]
    devices = pl.DataFrame(described, ["compiler", "devices", "aliases", "replication"], orient="row")[cases]
    clusters = clusters.join(callees(tables), on="op", maintain_order="left").hstack(devices)
    clusters = clusters.with_columns(settings["replicate"], row=pl.int_range(pl.len(), dtype=pl.Int32))
    clusters = with_lists(clusters, ir.operands(ops), operand_types="type")
    clusters = with_attributes(tables, with_lists(clusters, ir.results(ops), result_types="type"), INPUTS, OUTPUTS)
    return clusters.with_columns(metadata=compile_metadata(tables, clusters))


def _core_devices(placement: Placement) -> Sequence[str]:
    first, *others = placement.replicas
    return [core_alias(number) if others else core.device for number, core in enumerate(first)]


def _aliases(placement: Placement) -> str:
    """A replicate's attribute `devices`."""
    listed = {}
    for number, cores in enumerate(zip(*placement.replicas, strict=True)):
        listed[core_alias(number)] = canonical.array(f'"{core.device}"' for core in cores)
        listed[host_alias(number)] = canonical.array(f'"{core.host}"' for core in cores)
    return canonical.dictionary(listed)
