from dataclasses import dataclass

import polars as pl

from graphstore import steps
from graphstore.ir.arrays import ints, mask_of
from graphstore.passes import Context, Pass, option
from graphstore.transforms.executor._graphs import ISLAND, loose_islands, split_islands

_LAUNCH = "tf_device.launch"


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
    triggers = (_LAUNCH, ISLAND)

    legacy_graph_export: bool = option(True, "If false, islands are then split so that each wraps one op.")

    def run(self, ir: Context) -> None:
        if ir.has(_LAUNCH):
            ir.expect("device/launch-placements", "device/tf-op-devices")
            for launches in ir.innermost_first(ir.find("device/launch-placements")):
                _place_ops(ir, launches)
                steps.inline_region(ir, launches["op"])
        if not self.legacy_graph_export and len(loose_islands(ir)):
            split_islands(ir)


def _place_ops(ir: Context, launches: pl.DataFrame) -> None:
    ops = ir.find("device/tf-op-devices")
    around = ir.tables.layout.nearest(mask_of(ints(launches, "op"), len(ir.tables.ops)))[ints(ops, "op")]
    ops = ops.with_columns(launch=pl.Series(around, dtype=pl.Int64)).join(
        launches, left_on="launch", right_on="op", maintain_order="left"
    )

    own = pl.col("own_device").fill_null('""')
    for clash in ops.filter(own != '""', own != pl.col("device")).head(1).iter_rows(named=True):
        raise ir.tables.error(
            clash["op"], f"has the device {clash['own_device']}, but is launched on {clash['device']}"
        )
    devices = ops.select("op", name=pl.lit("device"), value="device")
    parallel_ids = ops.select("op", name=pl.lit("_parallel_execution_ids"), value="parallel_ids").drop_nulls()
    steps.set_attributes(ir, pl.concat([devices, parallel_ids]))
