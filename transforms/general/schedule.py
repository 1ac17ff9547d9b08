from dataclasses import dataclass

import numpy as np

from graphstore.derived.effects import Effect, effects
from graphstore.derived.types import shaped
from graphstore.errors import Error
from graphstore.facts import Trait, ops_with
from graphstore.ir.arrays import NONE, Ints, arange, each_distinct, ints, inverse, lookup, pair, where
from graphstore.kernels.footprint import Buffers, frugal_order
from graphstore.kernels.levels import heights, levels
from graphstore.passes import Context, Pass, option
from graphstore.transforms.general._blocks import body_ops, functions_in_reach, is_last, ordered_edges, reorder

_STRATEGIES = ("asap", "alap", "memory")


@dataclass(frozen=True)
class Schedule(Pass):
    """Reorders the ops of each block of a function, within their data, control and effect dependencies.

        %a = tf.Fill ...                             %a = tf.Fill ...
        %b = tf.Fill ...        strategy=memory      %s = tf.Sum %a
        %s = tf.Sum %a               ->              %b = tf.Fill ...
        %t = tf.Sum %b                               %t = tf.Sum %b

    `asap` sorts ops by their depth from the inputs, and `alap` by their distance from the outputs. `memory`
    lowers the most bytes that a block's values hold at once, and leaves a block alone if it can't. Ops that write
    or have no facts keep their order, and ops that read stay between the same two of those.
    """

    name = "schedule"

    strategy: str = option("memory", "asap, alap or memory.")

    def __post_init__(self) -> None:
        if self.strategy not in _STRATEGIES:
            raise Error(f"schedule has no strategy '{self.strategy}'; it has {', '.join(_STRATEGIES)}")

    def run(self, ir: Context) -> None:
        found = body_ops(ir, functions_in_reach(ir))
        ops, blocks = ints(found, "op"), ints(found, "block")
        if not len(ops):
            return
        users, producers = ordered_edges(blocks, ir.dependencies(ops), _effect_edges(ir, ops, blocks))
        if self.strategy == "memory":
            order = frugal_order(_buffers(ir, ops, blocks), users, producers)
        else:
            depths = levels if self.strategy == "asap" else lambda *graph: -heights(*graph)
            order = np.argsort(depths(len(ops), users, producers), kind="stable")
        reorder(ir, ops, order)


def _effect_edges(ir: Context, ops: Ints, blocks: Ints) -> tuple[Ints, Ints]:
    """Each op with effects follows the write before it, and precedes the next."""
    tables, places = ir.tables, arange(len(ops))
    flags = effects(tables, through_calls=True)[ops]
    # An op that isn't safe to speculate, such as a division, may rely on a check before it.
    guarded = ~tables.named(*ops_with(Trait.PURE))[ops] & (tables.op_regions.counts[ops] == 0)
    bound, writes = where((flags != 0) | guarded), places[flags & Effect.WRITE != 0]
    padded = np.concatenate([[NONE], writes, [NONE]])
    users = np.concatenate([bound, padded[np.searchsorted(writes, bound, "right") + 1]])
    producers = np.concatenate([padded[np.searchsorted(writes, bound)], bound])
    kept = lookup(blocks, users) == lookup(blocks, producers)
    return users[kept], producers[kept]


def _buffers(ir: Context, ops: Ints, blocks: Ints) -> Buffers:
    """A value counts in its own block. If another block uses it, it lives to the end of its own."""
    tables, places = ir.tables, inverse(ops, len(ir.tables.ops))
    ends = np.full(len(tables.blocks), NONE)
    ends[blocks[is_last(blocks)]] = where(is_last(blocks))
    read = ints(tables.uses, "value")
    home = tables.value_block[read]
    readers = np.where(ints(tables.ops, "block")[tables.use_holder] == home, places[tables.use_holder], ends[home])
    reads = np.unique(pair(read, readers)[readers != NONE])
    sizes = each_distinct(tables.values["type"], lambda type: float(shaped(type).bytes or 0))[: len(tables.values)]
    makers = lookup(places, ints(tables.values, "op"))
    return Buffers(blocks, sizes.astype(np.float64), makers, reads >> 32, reads & 0xFFFFFFFF)
