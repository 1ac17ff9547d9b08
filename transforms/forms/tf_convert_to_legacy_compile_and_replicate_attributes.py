from dataclasses import dataclass

import polars as pl

from graphstore import steps
from graphstore.ir.arrays import ints
from graphstore.passes import Context, Pass

_REPLICATION, _DEVICE_TYPE = "_replication_info", "_xla_compile_device_type"
_DEVICE_TYPES = ('""', '"CPU"', '"GPU"', '"TPU"')


@dataclass(frozen=True)
class ConvertToLegacyAttributes(Pass):
    """Replaces the two attributes that mark an op for compilation and replication by the older one.

        {_replication_info = "a", _xla_compile_device_type = "TPU"}  ->  {_tpu_replicate = "a"}

    It fails on an op with only one of the two, an empty cluster name or an unknown device type.
    """

    name = "tf-convert-to-legacy-compile-and-replicate-attributes"
    anchor = "func.func"

    def run(self, ir: Context) -> None:
        if not len(ir.tables.attribute(_REPLICATION)) and not len(ir.tables.attribute(_DEVICE_TYPE)):
            return
        ops = ints(ir.find("forms/compilation-marks").unique(maintain_order=True), "op")
        cluster, device_type = (ir.tables.attribute_of(ops, name, "") for name in (_REPLICATION, _DEVICE_TYPE))
        has_cluster, has_type = cluster.str.starts_with('"'), device_type.str.starts_with('"')
        faults = {
            f"needs both {_REPLICATION} and {_DEVICE_TYPE}, or neither": has_cluster != has_type,
            f"has an empty {_REPLICATION}": cluster == '""',
            f"needs CPU, GPU or TPU as its {_DEVICE_TYPE}": has_type & ~device_type.is_in(_DEVICE_TYPES),
        }
        for complaint, is_faulty in faults.items():
            ir.tables.refuse(ops[is_faulty.to_numpy()], complaint)
        replicated = pl.DataFrame({"op": ops, "value": cluster}).filter(cluster != "")
        steps.set_attributes(ir, replicated.with_columns(name=pl.lit("_tpu_replicate")))
        for name in (_REPLICATION, _DEVICE_TYPE):
            steps.remove_attributes(ir, replicated.with_columns(name=pl.lit(name)))
