"""The edges from op to op: FEEDS, CONTROLS and DEPENDS_ON."""

import numpy as np
import polars as pl

from graphstore.ir.arrays import (
    NONE,
    Ints,
    Mask,
    arange,
    follow,
    ints,
    lookup,
    one_of,
    pair,
    run_starts,
    where,
)
from graphstore.ir.tables import Tables
from graphstore.syntax.canonical import CONTROL

_ISLAND = "tf_executor.island"


def uses_through_islands(tables: Tables) -> pl.DataFrame:
    """The uses as they would be without islands: of the values that islands yield, and none by their yields."""
    op, index = ints(tables.values, "op"), ints(tables.values, "index")
    is_control = one_of(tables.values["type"], CONTROL)
    outputs = where(lookup(tables.named(_ISLAND) & tables.layout.live, op, False) & ~is_control)
    origin = arange(len(op))
    yielded = tables.operand(tables.terminator(op[outputs]), index[outputs])
    origin[outputs] = np.where(yielded == NONE, outputs, yielded)
    uses = tables.uses.with_columns(value=follow(origin)[ints(tables.uses, "value")])
    return uses.filter(~tables.named("tf_executor.yield")[ints(uses, "op")])


def feeds(tables: Tables) -> pl.DataFrame:
    """From the op that makes a data operand to the op that uses it, through any islands' yields."""
    uses = uses_through_islands(tables)
    value = ints(uses, "value")
    producer = ints(tables.values, "op")[value]
    kept = _live(tables, producer) & ~one_of(tables.values["type"], CONTROL)[value]
    return pl.DataFrame({"from": producer, "to": uses["op"], "index": uses["index"]}).filter(kept)


def controls(tables: Tables) -> pl.DataFrame:
    """From the op that makes a control token to the op that waits for it. An island of one op is that op."""
    islands = where(tables.named(_ISLAND) & tables.layout.live)
    bodies = tables.entry_block(islands)
    single = tables.block_ops.counts[bodies] == 2
    stands_for = arange(len(tables.ops))
    stands_for[islands[single]] = tables.block_ops.nth(bodies[single], 0)
    value = ints(tables.uses, "value")
    producer = ints(tables.values, "op")[value]
    kept = one_of(tables.values["type"], CONTROL)[value] & _live(tables, producer)
    return _unique_edges(stands_for[producer[kept]], stands_for[ints(tables.uses, "op")[kept]])


def depends_on(tables: Tables) -> pl.DataFrame:
    """From an op to each op of its block whose result it, or anything nested in it, uses."""
    producer, holder = ints(tables.values, "op")[ints(tables.uses, "value")], tables.use_holder
    block = ints(tables.ops, "block")
    kept = _live(tables, producer) & (block[producer] == block[holder])
    return _unique_edges(holder[kept], producer[kept])


def _live(tables: Tables, ops: Ints) -> Mask:
    return lookup(tables.layout.live, ops, False)


def _unique_edges(sources: Ints, targets: Ints) -> pl.DataFrame:
    keys = np.sort(pair(sources, targets))
    keys = keys[run_starts(keys)]
    return pl.DataFrame({"from": keys >> 32, "to": keys & 0xFFFFFFFF})
