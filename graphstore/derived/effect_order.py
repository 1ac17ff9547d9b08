"""The order that side effects impose on the ops of a region."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from graphstore.ir.arrays import NONE, Ints, full, ints, pair, run_starts
from graphstore.ir.tables import Tables
from graphstore.kernels.hazards import Branch, Event, hazards


def predecessors(tables: Tables, accesses: pl.DataFrame, turns: Mapping[int, Branch] | None = None) -> pl.DataFrame:
    """Each `op` with each `earlier` op of its region that it must directly wait for, in the order of the text.

    `accesses` has the `op`, the `resource` (NONE for any), whether it `writes`, and whether the resource stands
    `apart`. `turns` has the ops that stand in another parallel branch than the op before them.
    """
    turns = turns or {}
    ops, resources = ints(accesses, "op"), ints(accesses, "resource")
    events = np.select([resources == NONE, accesses["apart"]], [Event.WRITE_ANY, Event.WRITE_APART], Event.WRITE)
    events = np.where(tables.named("tf_executor.fetch")[ops], Event.END, events + ~accesses["writes"].to_numpy())
    ops = np.concatenate([ops, np.fromiter(turns, np.int32)])
    events = np.concatenate([events, full(len(turns), Event.TURN)])
    resources = np.concatenate([resources, full(len(turns))])

    regions, pre = regions_around(tables, ops), tables.layout.pre
    order = np.lexsort((events, pair(regions, pre[ops])))
    regions, ops, events, resources = regions[order], ops[order], events[order], resources[order]
    # Two kinds of region need no scan: those with one op to order, and those whose ops may all do anything.
    count = len(tables.regions)
    several = np.bincount(regions[run_starts(ops)], minlength=count) > 1
    chain = np.bincount(regions[(events != Event.WRITE_ANY) & (events != Event.END)], minlength=count) == 0
    scanned, linked = (several & ~chain)[regions], (chain[regions] & ~run_starts(regions))[1:]
    later, earlier = hazards(regions[scanned], ops[scanned], events[scanned], resources[scanned], turns)
    later, earlier = np.concatenate([later, ops[1:][linked]]), np.concatenate([earlier, ops[:-1][linked]])

    keys = np.sort(pair(pre[later], pre[earlier])[later != earlier])
    keys = keys[run_starts(keys)]
    return pl.DataFrame({"op": tables.layout.order[keys >> 32], "earlier": tables.layout.order[keys & 0xFFFFFFFF]})


def regions_around(tables: Tables, ops: Ints) -> Ints:
    return ints(tables.blocks, "region")[ints(tables.ops, "block")[ops]]
