"""Which ops a pass on a module takes in, and the marks that an op loses inside a TPU cluster."""

import polars as pl

from graphstore import steps
from graphstore.derived.devices import parse_device
from graphstore.ir.arrays import Mask, each_distinct, ints, mask_of, where
from graphstore.passes import Context

CLUSTER = "tf_device.cluster"
PLACED = "device/placed-ops"


def in_own_functions(ir: Context) -> Mask:
    """For every op, whether it is in one of the module's functions with a body; those of nested modules are not."""
    tables = ir.tables
    functions = where(tables.named("func.func") & tables.layout.live)
    own = mask_of(ir.anchors, len(tables.ops))[tables.layout.parent[functions]]
    return tables.layout.within(functions[own & (tables.entry_block(functions) >= 0)])


def unmark(ir: Context, ops: Mask, placed: pl.DataFrame, *others: str) -> None:
    """Takes from the ops what their cluster now says for them, and the `others` attributes.

    The `device` of a `placed` op stays if it is a replicated core, since sharding is inferred from that.
    """
    placed = placed.filter(ops[ints(placed, "op")])
    devices = placed.filter(~each_distinct(placed["device"], _is_replicated_core)).select("op", name=pl.lit("device"))
    marks = [
        ir.tables.attribute(name).select(pl.col("op").cast(pl.Int64), name=pl.lit(name))
        for name in ("_replication_info", "_xla_compile_device_type", *others)
    ]
    removed = pl.concat([devices, *marks])
    steps.remove_attributes(ir, removed.filter(ops[ints(removed, "op")]))


def _is_replicated_core(name: str) -> bool:
    device = parse_device(name)
    return device is not None and device.type == "TPU_REPLICATED_CORE"
