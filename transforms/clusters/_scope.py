"""Which ops a pass on a module takes in, and the marks that an op loses inside a TPU cluster."""

from graphstore import steps
from graphstore.derived.devices import parse_device
from graphstore.ir.arrays import Mask, each_distinct, ints, mask_of, where
from graphstore.passes import Context
from graphstore.syntax import canonical


def in_own_functions(ir: Context) -> Mask:
    """For every op, whether it is in one of the module's functions with a body; those of nested modules are not."""
    tables = ir.tables
    functions = where(tables.named("func.func") & tables.layout.live)
    own = mask_of(ir.anchors, len(tables.ops))[tables.layout.parent[functions]]
    return tables.layout.within(functions[own & (tables.entry_block(functions) >= 0)])


def unmark(ir: Context, ops: Mask, placed: Mask, *others: str) -> None:
    """Takes from the ops what their cluster now says for them, the `others` attributes, and the device of the `placed`.

    A replicated core stays, since sharding is inferred from that.
    """
    devices = ir.tables.attribute("device")
    devices = devices.filter(placed[ints(devices, "op")])
    steps.drop_attributes(ir, devices["op"].filter(each_distinct(devices["value"], _is_needless)), "device")
    steps.drop_attributes(ir, where(ops), "_replication_info", "_xla_compile_device_type", *others)


def _is_needless(literal: str) -> bool:
    if not literal.startswith('"'):
        return False
    device = parse_device(canonical.unquote(literal))
    return device is None or device.type != "TPU_REPLICATED_CORE"
