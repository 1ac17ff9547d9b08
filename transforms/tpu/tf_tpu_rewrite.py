from dataclasses import dataclass

import polars as pl

from graphstore import steps
from graphstore.ir.arrays import NONE, ints
from graphstore.passes import Context, Pass, option
from graphstore.transforms.device._ops import CLUSTER_FUNC
from graphstore.transforms.tpu._compiling import compile_attributes, insert_compilations
from graphstore.transforms.tpu._describing import check_marks, described
from graphstore.transforms.tpu._executing import insert_executions
from graphstore.transforms.tpu._host_regions import release_results, take_over_hosts, with_anchors
from graphstore.transforms.tpu._partitions import check_adjacent, erase_partitions, partitions_of
from graphstore.transforms.tpu._topology import module_devices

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
        ir.expect("tpu/cluster-calls", "tpu/compilation-results")
        calls, watchers = (_keyed(ir, ir.find(query)) for query in ("tpu/cluster-calls", "tpu/compilation-results"))
        placeholders = ir.find("general/ops-named", names=[_PLACEHOLDER]).cast(pl.Int32)
        ir.tables.refuse(
            watchers.filter(pl.col("key").is_null())["op"], "needs a string as its attribute _tpu_compilation_status"
        )
        check_marks(ir, calls)
        if len(clusters := calls.drop_nulls("key")):
            clusters = with_anchors(ir, clusters)
            check_adjacent(ir, clusters)
            self._rewrite(ir, described(ir, clusters), watchers, placeholders)
        statuses = ir.results(watchers["op"])
        unanswered = statuses.filter(ir.use_counts()[ints(statuses, "value")] > 0)
        ir.tables.refuse(unanswered, "is used, but no cluster has its _tpu_compilation_status")
        steps.erase(ir, watchers["op"])

    def _rewrite(self, ir: Context, clusters: pl.DataFrame, watchers: pl.DataFrame, placeholders: pl.DataFrame) -> None:
        attributes = compile_attributes(ir, clusters, as_text=self.tpu_compile_metadata_debug)
        returned = release_results(ir, clusters)
        partitions = partitions_of(ir, ints(clusters, "op"))
        placeholders = placeholders.with_columns(anchor=ir.enclosing(placeholders["op"], clusters["anchor"]))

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
