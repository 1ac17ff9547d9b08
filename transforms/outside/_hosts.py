"""The hosts that work is moved to."""

import polars as pl

from graphstore import steps
from graphstore.ir.arrays import NONE, Ints, each_distinct
from graphstore.passes import Context
from graphstore.transforms.tpu import _topology


def modules_with_tpus(ir: Context) -> Ints:
    """Those among the modules that the pass runs on. Raises at one whose devices are malformed."""
    return ir.anchors[[_topology.has_tpu(devices) for devices in _topology.module_devices(ir.tables, ir.anchors)]]


def hosts_of(ir: Context, clusters: Ints, modules: Ints | None = None) -> pl.DataFrame:
    """For each `core` of each cluster (`op`): its host's `device` as attribute text, and whether it is `replicated`.

    The devices are those of the `modules`, or else of the nearest.
    """
    tables = ir.tables
    replicates = tables.layout.nearest(tables.named("tf_device.replicate"))[clusters]
    devices = _topology.core_hosts(tables, clusters, modules)
    hosts = pl.DataFrame({"op": clusters, "replicated": replicates != NONE, "device": devices}).explode("device")
    return hosts.with_columns(
        pl.col("op").cast(pl.Int32),
        core=pl.int_range(pl.len(), dtype=pl.Int32).over("op"),
        device=each_distinct(hosts["device"], steps.quote),
    )
