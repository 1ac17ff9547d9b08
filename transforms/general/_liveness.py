"""What the passes that erase dead ops share."""

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.derived.effects import removable
from graphstore.ir.arrays import NONE, Ints, ints, mask_of, where
from graphstore.kernels.reachability import reachable
from graphstore.passes import Context


def erase_unneeded(ir: Context, flags: Ints, *more_needs: pl.DataFrame) -> None:
    """Erases all but the ops that can't be removed from a holder that stays, and the producers that those need.

    `flags` are the ops' effects. Each of `more_needs` has a `user` and a `producer` that it needs.
    """
    layout, needs = ir.tables.layout, [ir.query("general/operand-producers"), *more_needs]
    in_reach = layout.within(ir.anchors) & ~mask_of(ir.anchors, len(flags))
    held = where(~(removable(ir.tables, flags) & in_reach) & (layout.parent != NONE))
    needing = np.concatenate([layout.parent[held], *(ints(edges, "user") for edges in needs)])
    needed = np.concatenate([held, *(ints(edges, "producer") for edges in needs)])
    steps.erase(ir, where(~reachable(len(flags), needing, needed, layout.roots)))
