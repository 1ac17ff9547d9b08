"""The marks that send an op of a cluster to the host."""

from graphstore.ir.arrays import Ints, ints
from graphstore.passes import Context

MARK, MAP_MARK = "_xla_outside_compilation", "_xla_map_outside_compilation"
MARKS = "outside/marks"


def marked_ops(ir: Context) -> Ints:
    """Those that have a string as their mark."""
    return ints(ir.find(MARKS).filter("is_string"), "op")
