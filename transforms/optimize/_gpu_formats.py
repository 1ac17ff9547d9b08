"""Which data format is fastest for an op, on the devices that its module lists."""

import re
from enum import IntEnum
from functools import cache

import numpy as np
import polars as pl

from graphstore.derived.devices import parse_device
from graphstore.derived.types import shaped
from graphstore.ir.arrays import Ints, gather, ints
from graphstore.passes import Context
from graphstore.syntax import canonical
from graphstore.transforms.optimize._layouts import FORMATTED, LAYOUTS, NHWC
from graphstore.transforms.tpu._topology import Devices, module_devices

HINTS = "optimize/format-hints"
_CAPABILITY = re.compile(r"#tf_type\.gpu_device_metadata<.*cc_major = (\d+)")
_FIRST_WITH_TENSOR_CORES = 7


class Gpus(IntEnum):
    ABSENT = 0
    PLAIN = 1
    TENSOR_CORES = 2
    """All of them have those."""


def gpus_by_op(ir: Context) -> Ints:
    """For every op, the `Gpus` that the module around it lists in `tf.devices`."""
    tables = ir.tables
    module = tables.layout.nearest(tables.named("builtin.module"))
    listed = tables.attribute("tf.devices").filter(pl.col("op").is_in(module[ir.anchors]))
    gpus = np.zeros(len(module), dtype=np.int8)
    for (op, text), devices in zip(listed.rows(), module_devices(tables, ints(listed, "op")), strict=True):
        gpus[op] = _gpus(devices, text)
    return gpus[module]


def _gpus(devices: Devices, attribute: str) -> Gpus:
    metadata = canonical.entries(attribute).values() if attribute.startswith("{") else [""] * len(devices)
    capabilities = [
        int(found[1]) if (found := _CAPABILITY.match(text)) else 0
        for device, text in zip(devices, metadata, strict=True)
        if device.type == "GPU"
    ]
    if not capabilities:
        return Gpus.ABSENT
    return Gpus.TENSOR_CORES if min(capabilities) >= _FIRST_WITH_TENSOR_CORES else Gpus.PLAIN


def fastest_formats(ir: Context, ops: pl.DataFrame, gpus: Ints) -> pl.Series:
    """For each `op` with its `name`, the fastest format, or null if it should keep its own."""
    tables, ids = ir.tables, ints(ops, "op")
    hints = ops.select("op", "name").join(ir.query(HINTS, names=list(FORMATTED)), on="op", maintain_order="left")
    types = {f"type{index}": gather(tables.values["type"], tables.operand(ids, index)) for index in (0, 1)}
    hints = hints.drop("op").with_columns(**types, gpus=gpus[ids])
    fastest = cache(_fastest)
    return pl.Series([fastest(*row) for row in hints.iter_rows()], dtype=pl.String)


def _fastest(
    name: str, device_name: str, infers: bool, skips: bool, first: str | None, second: str | None, gpus: int
) -> str | None:
    layout, device = LAYOUTS[name], parse_device(device_name)
    if gpus == Gpus.ABSENT or device is None or device.type not in (None, "GPU") or (layout.trains and infers):
        return None
    operands = shaped(first or ""), shaped(second or "")
    if gpus == Gpus.TENSOR_CORES and layout.half_operand is not None and operands[layout.half_operand].dtype == "f16":
        return NHWC
    if layout.by_filter:
        filter_shape = operands[1].shape or ()
        if operands[0].dtype not in ("f16", "f32") or len(filter_shape) != 4:
            return None
        if filter_shape[:2] == (1, 1) and not skips:
            return NHWC
    return layout.gpu_format
