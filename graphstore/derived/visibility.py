"""An order of the ops in which each one's results can be used by a run of those that follow it."""

from typing import NamedTuple

import numpy as np

from graphstore.ir.arrays import NONE, Groups, Ints, Mask, ints, lookup, where
from graphstore.ir.layout import Layout
from graphstore.ir.tables import Tables


class Visibility(NamedTuple):
    layout: Layout
    """As if each region listed its blocks along its dominator tree."""
    horizon: Ints
    """By op: the greatest `pre` from which its results are visible, if no isolated op is in the way."""
    reached: Mask
    """By op: whether branches lead to its block, and to all those around it."""


def visibility(tables: Tables) -> Visibility:
    blocks, is_entry = ints(tables.ops, "block"), ints(tables.blocks, "index") == 0
    if is_entry.all():
        return Visibility(tables.layout, lookup(_block_ends(tables, tables.layout), blocks), tables.layout.live)
    from graphstore.kernels.dominance import Dominators  # Most programs have no branches to load this for.
    from graphstore.kernels.nesting import preorder

    count = len(tables.blocks)
    tree = Dominators.of(
        count, blocks[ints(tables.successors, "op")], ints(tables.successors, "block"), where(is_entry)
    )
    unreached = tree.depth[:count] == NONE
    pre, last = preorder(np.where(unreached, count, tree.parent[:count]))
    listed = Groups(tables.region_blocks.starts, np.lexsort((pre, ints(tables.blocks, "region"))))
    layout = Layout.of(tables.layout.roots, tables.op_regions, listed, tables.block_ops)
    ends = _block_ends(tables, layout)[np.argsort(pre)[last]]
    return Visibility(layout, lookup(ends, blocks), ~layout.within(where(lookup(unreached, blocks, False))))


def _block_ends(tables: Tables, layout: Layout) -> Ints:
    return lookup(layout.last, tables.block_ops.last(np.arange(len(tables.blocks))))
