"""What the passes that erase dead ops share."""

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.derived.effects import removable, trivially_dead
from graphstore.ir.arrays import NONE, Ints, Mask, ints, lookup, mask_of, where
from graphstore.kernels.reachability import reachable
from graphstore.passes import Context


def erase_dead(ir: Context, flags: Ints) -> None:
    """Erases the ops that are unused and can be removed, and those that only they need."""
    tables, layout = ir.tables, ir.tables.layout
    dead = where(trivially_dead(tables, flags) & inside_anchors(ir))
    producers = ints(tables.values, "op")[ints(tables.uses, "value")[layout.within(dead)[ints(tables.uses, "op")]]]
    if lookup(removable(tables, flags), producers, False).any():
        erase_unneeded(ir, flags)
    else:
        steps.erase(ir, dead)


def erase_unneeded(ir: Context, flags: Ints, *more_needs: pl.DataFrame) -> None:
    """Erases all but the ops that can't be removed from a holder that stays, and the producers that those need.

    `flags` are the ops' effects. Each of `more_needs` has a `user` and a `producer` that it needs.
    """
    layout, needs = ir.tables.layout, [ir.query("general/operand-producers"), *more_needs]
    held = where(~(removable(ir.tables, flags) & inside_anchors(ir)) & (layout.parent != NONE))
    needing = np.concatenate([layout.parent[held], *(ints(edges, "user") for edges in needs)])
    needed = np.concatenate([held, *(ints(edges, "producer") for edges in needs)])
    steps.erase(ir, where(~reachable(len(flags), needing, needed, layout.roots)))


def inside_anchors(ir: Context) -> Mask:
    """By op: whether it is nested in one that the pass runs on."""
    return ir.tables.layout.within(ir.anchors) & ~mask_of(ir.anchors, len(ir.tables.ops))
