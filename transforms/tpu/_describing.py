"""What the attributes of a cluster and its module say of how it is compiled and where it runs."""

from collections.abc import Sequence

import polars as pl

from graphstore.derived.calls import callees
from graphstore.ir.arrays import ints
from graphstore.passes import Context
from graphstore.syntax import canonical
from graphstore.transforms.tpu._cases import UnfitError, distinct_cases, string_in, with_attributes, with_lists
from graphstore.transforms.tpu._mesh import Placement
from graphstore.transforms.tpu._metadata import INPUTS, OUTPUTS, compile_metadata, replication
from graphstore.transforms.tpu._topology import (
    cluster_settings,
    core_alias,
    host_alias,
    placements,
)


def check_marks(ir: Context, calls: pl.DataFrame) -> None:
    """Raises unless each `op` has a `cluster` name and a `device_type` that go together."""
    distinct_cases(ir.tables, calls, _check_marks, "cluster", "device_type")


def _check_marks(cluster: str | None, device_type: str | None) -> None:
    name, type = string_in(cluster), string_in(device_type)
    if (name is None) != (type is None):
        raise UnfitError("needs both _replication_info and _xla_compile_device_type, or neither")
    if name == b"":
        raise UnfitError("has an empty _replication_info")
    if type not in (None, b"", b"CPU", b"GPU", b"TPU"):
        raise UnfitError(f"has the _xla_compile_device_type {device_type}, which is not CPU, GPU or TPU")


def described(ir: Context, clusters: pl.DataFrame) -> pl.DataFrame:
    """Adds each cluster's `row`, `function`, types, shardings, devices and `metadata`."""
    tables, ops = ir.tables, ints(clusters, "op")
    settings = cluster_settings(tables, ops, ints(clusters, "module"))
    placed, cases = placements(tables, settings)
    rows = [(case.compiler, _core_devices(case), _aliases(case), replication(case)) for case in placed]
    devices = pl.DataFrame(rows, ["compiler", "devices", "aliases", "replication"], orient="row")[cases]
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
