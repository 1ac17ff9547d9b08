from dataclasses import dataclass

import polars as pl

from graphstore import steps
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
        marks = ir.find("forms/compilation-marks")
        name, value = pl.col("name"), pl.col("value")
        faults = {
            f"needs both {_REPLICATION} and {_DEVICE_TYPE}, or neither": pl.col("op").is_unique(),
            f"has an empty {_REPLICATION}": (name == _REPLICATION) & (value == '""'),
            f"needs CPU, GPU or TPU as its {_DEVICE_TYPE}": (name == _DEVICE_TYPE) & ~value.is_in(_DEVICE_TYPES),
        }
        for complaint, is_faulty in faults.items():
            ir.tables.refuse(marks.filter(value.str.starts_with('"')).filter(is_faulty)["op"], complaint)
        replicated = marks.filter(name == _REPLICATION)
        steps.set_attributes(ir, replicated.with_columns(name=pl.lit("_tpu_replicate")))
        steps.remove_attributes(ir, marks.join(replicated, on="op", how="semi"))
