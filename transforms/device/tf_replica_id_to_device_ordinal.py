from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import ints
from graphstore.passes import Context, Pass
from graphstore.transforms.device._forks import ENQUEUES
from graphstore.transforms.tpu._topology import module_devices


@dataclass(frozen=True)
class ReplicaIdToDeviceOrdinal(Pass):
    """Gives each TPU embedding enqueue that has no device ordinal its replica id, modulo the number of TPUs.

        {_xla_replica_id = 5, device_ordinal = -1}  ->  {_xla_replica_id = 5, device_ordinal = 1}

    The TPUs are those in the module's `tf.devices`: four, here. A function's only enqueue gets the ordinal 0.
    """

    name = "tf-replica-id-to-device-ordinal"
    anchor = "func.func"

    def run(self, ir: Context) -> None:
        layout = ir.tables.layout
        modules = np.unique(layout.parent[ir.anchors])
        counts = (sum(device.type == "TPU" for device in devices) for devices in module_devices(ir.tables, modules))
        tpus = dict(zip(modules.tolist(), counts, strict=True))
        if not any(tpus.values()) or not ir.has(*ENQUEUES):
            return
        ops = ir.find("device/replica-enqueues", names=list(ENQUEUES))
        functions = ir.anchor_of(ints(ops, "op"))
        ops = ops.with_columns(
            is_alone=pl.Series(functions).is_unique(),
            tpus=pl.Series(layout.parent[functions]).replace_strict(tpus, default=0, return_dtype=pl.Int64),
        )
        replica = pl.col("replica")
        ordinal = pl.when("is_alone").then(0).otherwise(replica.sign() * (replica.abs() % pl.col("tpus")))
        unset = ops.filter(pl.col("tpus") > 0, ordinal=-1)
        steps.set_attributes(
            ir, unset.select("op", name=pl.lit("device_ordinal"), value=pl.format("{} : i64", ordinal))
        )
