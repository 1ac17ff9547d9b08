"""Puts clusters of ops that are scattered over a block into one op each."""

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.facts import Trait, ops_with
from graphstore.ir.arrays import NONE, Ints, arange, full, ints, inverse, lookup
from graphstore.kernels.clustering import Edges, merged_order
from graphstore.passes import Context


class Blocks:
    """The ops of some blocks, numbered in order, and what they use of each other."""

    def __init__(self, ir: Context, blocks: pl.Series) -> None:
        self._ir = ir
        self.ops = ir.tables.block_ops.of(blocks.unique().sort().to_numpy())
        self._node = inverse(self.ops, len(ir.tables.ops))
        self.control = ir.effect_order(self.ops)
        self.dependencies = ir.dependencies(self.ops)

    def operands(self) -> Edges:
        """The `dependencies` without those that an op has only through the ops nested in it."""
        ir = self._ir
        if not ir.tables.op_regions.counts[self.ops[self.dependencies[0]]].any():
            return self.dependencies
        uses, block = ir.operands(self.ops), ints(ir.tables.ops, "block")
        users, producers = ints(uses, "op"), ir.producers(uses["value"])
        local = lookup(block, producers) == block[users]
        return self._node[users[local]], self._node[producers[local]]

    def numbers(self, members: pl.DataFrame, *keys: str) -> Ints:
        """By node: a number that it shares with each `op` that has the same keys, or NONE if it has no row."""
        numbers = full(len(self.ops))
        numbers[self._node[ints(members, "op")]] = members.select(pl.struct(keys).rank("dense") - 1).to_series()
        return numbers

    def gather(self, members: pl.DataFrame, leader: Ints, edges: Edges, template: str) -> pl.DataFrame:
        """Wraps each `op` in a holder that stands where its leader did, and moves what must follow that behind it.

        Returns each leader's row, whose columns fill the template, with its `holder`.
        """
        ir, ops = self._ir, self.ops
        order, cyclic = merged_order(leader, edges)
        if cyclic != NONE:
            raise ir.tables.error(ops[cyclic], "is in a cluster that needs its own results, through ops outside it")
        ir.tables.refuse(
            members.filter(ir.tables.named(*ops_with(Trait.TERMINATOR))[ints(members, "op")])["op"],
            "ends its block, and can't join a cluster",
        )
        leaders = ops[leader[self._node[ints(members, "op")]]]
        clusters = members.filter(leaders == ints(members, "op"))
        stands_for = arange(len(ir.tables.ops))
        stands_for[ints(clusters, "op")] = steps.insert(ir, template, clusters.with_columns(anchor="op"))["op"]
        blocks = ints(ir.tables.ops, "block")[ops[order]]
        if (np.diff(order) < 0).any():
            steps.move(ir, pl.DataFrame({"op": stands_for[ops[order]], "block": blocks}))
        steps.wrap(ir, members.select("op", holder=stands_for[leaders]))
        return clusters.with_columns(holder=stands_for[ints(clusters, "op")])
