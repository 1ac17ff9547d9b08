"""The hosts that work is moved to."""

import polars as pl

from graphstore import steps
from graphstore.ir.arrays import Ints, distinct, ints, rank_in_run
from graphstore.passes import Context
from graphstore.transforms.tpu import _topology


def modules_with_tpus(ir: Context) -> Ints:
    """Those among the modules that the pass runs on. Raises at one whose devices are malformed."""
    return ir.anchors[[_topology.has_tpu(devices) for devices in _topology.module_devices(ir.tables, ir.anchors)]]


def hosts_of(ir: Context, clusters: Ints, modules: Ints | None = None) -> pl.DataFrame:
    """For each `core` of each cluster (`op`): its host's `device` as attribute text, and whether it is `replicated`.

    The devices are those of the `modules`, or else of the nearest.
    """
    hosts = _topology.core_hosts(ir.tables, clusters, modules)
    numbers, names = distinct(hosts["host"])
    devices = pl.Series(map(steps.quote, names), dtype=pl.String).gather(numbers)
    return hosts.select(pl.col("op").cast(pl.Int32), "replicated", core=rank_in_run(ints(hosts, "op")), device=devices)
