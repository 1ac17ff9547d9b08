"""Where each op stands in the nesting: its parent, its depth and its subtree in preorder."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphstore.ir.arrays import (
    NONE,
    Groups,
    Ints,
    Mask,
    arange,
    climb,
    full,
    lookup,
    mask_of,
    offsets,
    where,
)


@dataclass(frozen=True)
class Layout:
    """Columns by op id, unless named otherwise. An erased op has NONE in all of them."""

    roots: Ints
    parent: Ints
    depth: Ints
    pre: Ints
    last: Ints
    block_pre: Ints
    """By block: the `pre` of its first op, or of the op that would follow an empty one."""
    region_end: Ints
    """By region: one more than the `pre` of the last op in it, or before it if it is empty."""

    @classmethod
    def of(cls, roots: Ints, regions: Groups, blocks: Groups, ops: Groups) -> "Layout":
        count = len(regions.counts)
        parent, depth, pre, size = full(count), full(count), full(count), full(count, 1)
        block_pre, region_end = full(len(ops.counts)), full(len(blocks.counts))

        levels: list[tuple[Ints, ...]] = []
        level = roots
        depth[roots] = 0
        while len(owners := level[regions.counts[level] > 0]):
            level_regions = regions.of(owners)
            level_blocks = blocks.of(level_regions)
            level = ops.of(level_blocks)
            # Where the ops of each block, region and owner begin within the level.
            by_block = offsets(ops.counts[level_blocks])
            by_region = by_block[offsets(blocks.counts[level_regions])]
            by_owner = by_region[offsets(regions.counts[owners])]
            parent[level] = np.repeat(owners, np.diff(by_owner))
            depth[level] = len(levels) + 1
            levels.append((owners, level_regions, level_blocks, level, by_block, by_region, by_owner))

        sizes_before = []
        for owners, _, _, level, _, _, by_owner in reversed(levels):
            sizes_before.append(offsets(size[level]))
            size[owners] += np.diff(sizes_before[-1][by_owner])

        pre[roots] = offsets(size[roots])[:-1]
        for owners, level_regions, level_blocks, level, by_block, by_region, by_owner in levels:
            before = sizes_before.pop()
            owner_shift = pre[owners] + 1 - before[by_owner[:-1]]
            region_shift = np.repeat(owner_shift, regions.counts[owners])
            block_shift = np.repeat(region_shift, blocks.counts[level_regions])
            region_end[level_regions] = region_shift + before[by_region[1:]]
            block_pre[level_blocks] = block_shift + before[by_block[:-1]]
            pre[level] = np.repeat(owner_shift, np.diff(by_owner)) + before[:-1]
        return cls(roots, parent, depth, pre, pre + size - 1, block_pre, region_end)

    def compacted(self, blocks: Ints, regions: Ints) -> "Layout":
        """Once each op's id is its `pre`, and only these blocks and regions are left."""
        order, roots = self.order, self.pre[self.roots]
        parent, depth, last = lookup(self.pre, self.parent[order]), self.depth[order], self.last[order]
        return Layout(roots, parent, depth, arange(len(order)), last, self.block_pre[blocks], self.region_end[regions])

    @cached_property
    def live(self) -> Mask:
        return self.pre >= 0

    @cached_property
    def order(self) -> Ints:
        """The ops that are not erased, in preorder."""
        live = where(self.live)
        order = full(len(live))
        order[self.pre[live]] = live
        return order

    @cached_property
    def post(self) -> Ints:
        """Numbers the ops as they end, which is the order in which MLIR makes them and walks them."""
        return self.last - self.depth

    @cached_property
    def program(self) -> Ints:
        sizes = self.last[self.roots] - self.pre[self.roots] + 1
        return lookup(np.repeat(arange(len(sizes)), sizes), self.pre)

    def contains(self, outer: Ints, inner: Ints) -> Mask:
        """Whether each inner op is the outer one, or is nested in it."""
        pre = self.pre[inner]
        return (self.pre[outer] <= pre) & (pre <= self.last[outer])

    def within(self, ops: Ints) -> Mask:
        """For every op, whether it is one of `ops` or is nested in one."""
        reach = full(len(self.order))
        reach[self.pre[ops]] = self.last[ops]
        return lookup(np.maximum.accumulate(reach) >= arange(len(reach)), self.pre, False)

    def ancestor_at(self, ops: Ints, depth: Ints) -> Ints:
        """The op at `depth` that holds each op; the op itself if it is no deeper than that."""
        return climb(self.parent, ops, self.depth[ops] - depth)

    def holding(self, ops: Ints) -> Mask:
        """For every op, whether it is one of `ops` or has one nested in it."""
        before = offsets(mask_of(self.pre[ops], len(self.order)).view(np.int8))
        return self.live & (before[self.last + 1] > before[self.pre])

    def nearest(self, marked: Mask) -> Ints:
        """For every op, the innermost marked op that is it or holds it, or NONE."""
        if not marked.any():
            return full(len(marked))
        nearest = np.where(marked, arange(len(marked)), self.parent)
        pending = where(~marked & (nearest != NONE))
        while len(pending := pending[~marked[nearest[pending]]]):
            nearest[pending] = nearest[nearest[pending]]
            pending = pending[nearest[pending] != NONE]
        return nearest
