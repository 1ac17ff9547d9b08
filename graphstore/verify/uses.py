"""Every operand is visible where it is used, and defined before that."""

import numpy as np

from graphstore.facts import Trait
from graphstore.ir.arrays import NONE, Ints, Mask, ints, lookup, offsets, where
from graphstore.ir.tables import Tables
from graphstore.verify.structure import having


def check_uses(tables: Tables) -> None:
    layout = tables.layout
    user, value = ints(tables.uses, "op"), ints(tables.uses, "value")
    region = ints(tables.blocks, "region")
    home, used_in = tables.value_block[value], ints(tables.ops, "block")[tables.use_holder]
    elsewhere = where(home != used_in)
    _refuse(
        tables,
        elsewhere[region[home[elsewhere]] != region[used_in[elsewhere]]],
        "is defined in a region that it isn't in",
    )

    # An isolated op in the way lies between the holder and the user in preorder.
    isolated = having(tables, Trait.ISOLATED)
    isolated_before = offsets(isolated.view(np.int8))
    if len(suspects := where(isolated_before[user] > isolated_before[tables.use_holder])):
        fence = layout.nearest(isolated)[layout.parent[user[suspects]]]
        _refuse(tables, suspects[fence >= tables.use_holder[suspects]], "is defined outside the isolated op around it")

    early = where((home == used_in) & (ints(tables.values, "op")[value] >= tables.use_holder))
    early = early[~_in_graph_region(tables, home[early])]
    if len(elsewhere) or (len(early) and len(tables.blocks) > np.count_nonzero(tables.region_blocks.counts)):
        early = _undominated(tables, early, elsewhere, home, used_in)
    _refuse(tables, early, "is not defined on every path that leads here")


def _in_graph_region(tables: Tables, blocks: Ints) -> Mask:
    free = having(tables, Trait.GRAPH_REGIONS) | having(tables, Trait.UNREGISTERED)
    alone = tables.region_blocks.counts[ints(tables.blocks, "region")[blocks]] == 1
    return np.where(alone, free[tables.block_owner[blocks]], False)


def _undominated(tables: Tables, early: Ints, elsewhere: Ints, home: Ints, used_in: Ints) -> Ints:
    """The faulty uses. As in MLIR, a block that nothing leads to may use any value of its region."""
    from graphstore.kernels.dominance import Dominators  # Most programs have no branches to load this for.

    sources = lookup(ints(tables.ops, "block"), ints(tables.successors, "op"), NONE)
    entries = where(ints(tables.blocks, "index") == 0)
    tree = Dominators.of(len(tables.blocks), sources, ints(tables.successors, "block"), entries)
    elsewhere = elsewhere[tree.reached(used_in[elsewhere])]
    faulty = elsewhere[~tree.dominates(home[elsewhere], used_in[elsewhere])]
    return np.concatenate([early[tree.reached(used_in[early])], faulty])


def _refuse(tables: Tables, uses: Ints, complaint: str) -> None:
    if len(uses):
        op, index, value = tables.uses.row(int(uses[np.argmin(ints(tables.uses, "op")[uses])]))
        raise tables.error(op, f"uses {tables.values.item(value, 'name') or f'operand {index}'}, which {complaint}")
