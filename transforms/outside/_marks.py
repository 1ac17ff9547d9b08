"""The marks that send an op of a cluster to the host."""

import polars as pl

from graphstore.ir.arrays import Mask, ints, mask_of
from graphstore.passes import Context

CLUSTER, LAUNCH = "tf_device.cluster", "tf_device.launch"
MARK, MAP_MARK = "_xla_outside_compilation", "_xla_map_outside_compilation"
MARKS = "outside/marks"


def marked_ops(ir: Context, *conditions: pl.Expr) -> Mask:
    """For every op, whether it has a string as its mark and meets the conditions."""
    return mask_of(ints(ir.find(MARKS).filter("is_string", *conditions), "op"), len(ir.tables.ops))
