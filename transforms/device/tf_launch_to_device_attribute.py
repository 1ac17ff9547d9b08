from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import NONE, ints, inverse, lookup, where
from graphstore.passes import Context, Pass, option
from graphstore.transforms.device._ops import LAUNCH
from graphstore.transforms.executor._graphs import ISLAND, loose_islands, split_islands


@dataclass(frozen=True)
class LaunchToDeviceAttribute(Pass):
    """Replaces each launch by its ops, and gives its device to those of the tf dialect.

        %0 = "tf_device.launch"() <{device = "CPU:0"}> ({
          %1 = "tf.Neg"(%x)                                ->  %1 = "tf.Neg"(%x) {device = "CPU:0"}
          tf_device.return %1
        })

    It fails if such an op already has another device.
    """

    name = "tf-launch-to-device-attribute"
    anchor = "func.func"
    triggers = (LAUNCH, ISLAND)

    legacy_graph_export: bool = option(True, "If false, islands are then split so that each wraps one op.")

    def run(self, ir: Context) -> None:
        if ir.has(LAUNCH):
            for launches in ir.innermost_first(ir.find("device/launch-placements")):
                _place_ops(ir, launches)
                steps.inline_region(ir, launches["op"])
        if not self.legacy_graph_export and len(loose_islands(ir)):
            split_islands(ir)


def _place_ops(ir: Context, launches: pl.DataFrame) -> None:
    tables, holders = ir.tables, ints(launches, "op")
    row = inverse(holders, len(tables.ops))
    around = lookup(row, tables.layout.nearest(row != NONE))
    inner = where((around != NONE) & tables.ops["name"].cat.starts_with("tf.").to_numpy())
    inner = inner[np.argsort(tables.layout.pre[inner])]
    ops = launches[around[inner]].with_columns(op=inner, own=tables.attribute_of(inner, "device", '""'))
    clashes = ops.filter(pl.col("own") != '""', pl.col("own") != pl.col("device"))
    tables.refuse(clashes, "has the device {own}, but is launched on {device}")
    given = ops.select("op", "device", _parallel_execution_ids="parallel_ids")
    steps.set_attributes(ir, given.unpivot(index="op", variable_name="name").drop_nulls())
