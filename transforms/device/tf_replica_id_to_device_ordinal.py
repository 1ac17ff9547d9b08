from dataclasses import dataclass

import polars as pl

from graphstore import steps
from graphstore.derived.devices import is_tpu, parse_device
from graphstore.ir.arrays import ints
from graphstore.passes import Context, Pass
from graphstore.syntax import canonical
from graphstore.transforms.device._forks import ENQUEUES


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
        modules = ir.tables.attribute("tf.devices").filter(pl.col("op").is_in(layout.parent[ir.anchors]))
        tpus = {module: _count_tpus(ir, module, devices) for module, devices in modules.rows()}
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


def _count_tpus(ir: Context, module: int, devices: str) -> int:
    if devices.startswith("{"):
        literals = [canonical.symbol_name(f"@{key}") for key in canonical.entries(devices)]
    elif devices.startswith("["):
        literals = canonical.elements(devices)
    else:
        raise ir.tables.error(module, "needs a list or a dictionary of device names as its tf.devices")
    for literal in literals:
        if not literal.startswith('"') or parse_device(canonical.unquote(literal)) is None:
            raise ir.tables.error(module, f"lists {literal} in its tf.devices, which is no device name")
    return sum(is_tpu(canonical.unquote(literal)) for literal in literals)
