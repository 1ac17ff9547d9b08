"""What the passes that erase symbols share."""

from graphstore.facts import Trait, ops_with, registered_ops
from graphstore.ir.arrays import NONE, Ints, ints, mask_of, where
from graphstore.passes import Context

HIDDEN, USES = "general/hidden-symbols", "general/symbol-uses"


def discardable_symbols(ir: Context) -> Ints:
    """The symbols whose every use is within the pass's reach, so that they can go once there is none."""
    found, tables = ir.find(HIDDEN), ir.tables
    ops, layout = ints(found, "op"), tables.layout
    whole_programs = layout.within(ir.anchors[layout.parent[ir.anchors] == NONE])
    is_known = tables.named(*registered_ops())[ops] & tables.named(*ops_with(Trait.SYMBOL_TABLE))[ints(found, "table")]
    is_anchor = mask_of(ir.anchors, len(tables.ops))
    return ops[where(is_known & ~is_anchor[ops] & (found["is_private"].to_numpy() | whole_programs[ops]))]
