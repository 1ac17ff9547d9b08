"""The parallel_execute in which a cluster runs beside the launches on its hosts."""

import polars as pl

from graphstore import steps
from graphstore.ir.arrays import ints
from graphstore.passes import Context
from graphstore.transforms.device._ops import EMPTY_LAUNCH
from graphstore.transforms.outside._launches import fit_results, returned

_PARALLEL = '"tf_device.parallel_execute"() ($regions) : () -> ()'
_KEY = '%key = "tf._XlaCompileMlirPlaceholderProgramKey"() : () -> tensor<3x!tf_type.string>'
_ORDINAL = '%ordinal = "$name"() <{$property}> : () -> tensor<i64>'


def add_launches(ir: Context, hosts: pl.DataFrame) -> pl.DataFrame:
    """Gives each row of `hosts_of` a `launch`, with placeholders for its `key` and, if replicated, its `ordinal`."""
    clusters = hosts.group_by("op", maintain_order=True).agg(cores=pl.len().cast(pl.Int32))
    regions = pl.lit("{ tf_device.return }").repeat_by(pl.col("cores") + 1).list.join(", ")
    made = steps.insert(ir, _PARALLEL, clusters.select(anchor="op", regions=regions))
    clusters = clusters.with_columns(parallel=made["op"])
    hosts = hosts.join(clusters, on="op", maintain_order="left")
    beside = ir.tables.terminator(ints(hosts, "parallel"), ints(hosts, "core"))
    launches = steps.insert(ir, EMPTY_LAUNCH, hosts.select("device", anchor=beside, origin="op"))["op"]
    steps.move(ir, clusters.select("op", anchor=ir.tables.terminator(ints(made, "op"), ints(clusters, "cores"))))

    hosts = hosts.with_columns(launch=launches, anchor=ir.terminators(launches))
    hosts = hosts.with_columns(steps.insert(ir, _KEY, hosts.select("anchor"))["key"], ordinal=pl.lit(None, pl.Int32))
    if len(replicated := hosts.filter("replicated")):
        name = pl.when("has_tpu").then(pl.lit("tf._TPUDeviceOrdinalPlaceholder")).otherwise(pl.lit("tf.Const"))
        core, zero = pl.format("logical_core = {} : i64", "core"), pl.lit("value = dense<0> : tensor<i64>")
        places = replicated.select("anchor", name=name, property=pl.when("has_tpu").then(core).otherwise(zero))
        hosts = hosts.update(replicated.select("launch", steps.insert(ir, _ORDINAL, places)["ordinal"]), on="launch")
    return hosts


def erase_placeholders(ir: Context, launches: pl.DataFrame) -> None:
    placeholders = pl.concat([launches["key"], launches["ordinal"]]).drop_nulls()
    steps.erase(ir, ir.producers(placeholders))


def pass_results(ir: Context, launches: pl.DataFrame) -> None:
    """Makes each cluster's results those of its parallel_execute: those that only the host has come first."""
    first = launches.filter(core=0)
    fit_results(ir, first["op"])
    tables = ir.tables
    results = returned(ir, first["op"]).join(first, on="op", maintain_order="left")
    producers = tables.value_owner[ints(results, "value")]
    results = results.with_columns(
        tables.values["type"].gather(results["value"]),
        hosted=tables.layout.contains(ints(results, "launch"), producers),
        pre=tables.layout.pre[producers],
    )
    hosted, others = results.filter("hosted").sort("pre", maintain_order=True), results.filter(~pl.col("hosted"))
    tables.refuse(
        hosted.filter(pl.col("cores") > 1)["op"], "has several cores, so it can't return a value that only the host has"
    )

    launched = steps.add_results(ir, hosted.select("type", op="launch"))
    outer = pl.concat([hosted, others])
    steps.replace_uses(ir, outer.select(value="result", by=steps.add_results(ir, outer.select("type", op="parallel"))))
    steps.erase_operands(ir, hosted.select("index", op=ir.terminators(hosted["op"])))
    steps.erase_values(ir, hosted["result"])
    endings = [
        hosted.select(op="anchor", value="value"),
        hosted.select(op=ir.terminators(hosted["parallel"]), value=launched),
        others.select(op=tables.terminator(ints(others, "parallel"), ints(others, "cores")), value="result"),
    ]
    steps.append_operands(ir, pl.concat(endings, how="vertical_relaxed"))
