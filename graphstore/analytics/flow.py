"""What depends on what, through regions, branches and unfolded calls."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphstore.analytics import roles
from graphstore.analytics.skeleton import Skeleton, owners
from graphstore.ir.arrays import NONE, Groups, Ints, Mask, arange, lookup, mask_of, offsets, spans, where

Edges = tuple[Ints, Ints]
"""Sources and targets."""


class _Parts(NamedTuple):
    """Blocks, or their last ops, each with the op whose region or callee it belongs to."""

    holder: Ints
    part: Ints
    is_condition: Mask


@dataclass(frozen=True)
class Flow:
    """Its nodes are the ops, and after them the values.

    An op that is seen through depends only on the operands that it doesn't pass on, such as a predicate or a control
    token. Its results and all that it holds depend on it.
    """

    skeleton: Skeleton

    def __len__(self) -> int:
        return len(self.skeleton.ops) + len(self.skeleton.values)

    @cached_property
    def time(self) -> Ints:
        """By node: a number that follows the order of the text."""
        ops, values = self.skeleton.ops, self.skeleton.values
        of_values = np.where(values.is_result, 3 * ops.last[values.op] + 2, 3 * values.op)
        return np.concatenate([3 * arange(len(ops)) + 1, of_values])

    @cached_property
    def is_loop(self) -> Mask:
        return self.skeleton.ops.named(*roles.WHILES, *roles.FORS) & self.skeleton.ops.is_seen_through

    @cached_property
    def _blocks(self) -> _Parts:
        ops = self.skeleton.ops
        blocks = ops.blocks.of(where(~ops.is_function & ~ops.named(roles.MODULE) & (ops.blocks.counts > 0)))
        blocks = blocks[~ops.is_callee[blocks]]
        regions = np.where(ops.is_callee[ops.parent[blocks]], ops.parent[blocks], blocks)
        holders = ops.parent[regions]
        return _Parts(holders, blocks, ops.named(*roles.WHILES)[holders] & (regions == holders + 1))

    @cached_property
    def exits(self) -> _Parts:
        """The terminators that return from regions and callees."""
        ends = self.skeleton.ops.ending[self._blocks.part]
        returns = self.skeleton.successors.counts[ends] == 0
        return _Parts(self._blocks.holder[returns], ends[returns], self._blocks.is_condition[returns])

    @cached_property
    def _parameters(self) -> tuple[Ints, Groups]:
        """Each op that is seen through, once for each of its regions, with the arguments that take its operands."""
        ops, lists, (holders, blocks, _) = self.skeleton.ops, self.skeleton.values.lists, self._blocks
        is_entry = ~mask_of(self.skeleton.successors.rows, len(ops))[blocks]
        kept = where(ops.is_seen_through[holders] & is_entry & (lists.counts[2 * blocks] > 0))
        holders, blocks = holders[kept], blocks[kept]
        # A counted loop's first argument is its counter.
        counts = lists.counts[2 * blocks] - ops.named(*roles.FORS)[holders]
        return holders, Groups(offsets(counts), spans(lists.starts[2 * blocks + 1] - counts, counts))

    @cached_property
    def passed(self) -> Edges:
        """Between values: into regions and callees, and out of them. A loop that never runs returns its operands."""
        ops, values, operands = self.skeleton.ops, self.skeleton.values, self.skeleton.operands
        (takers, parameters), (holders, ends, is_condition) = self._parameters, self.exits
        kept, loops = ops.is_seen_through[holders] & ~is_condition, where(self.is_loop)
        return joined(
            _aligned(operands.only(takers), parameters, at_end=True),
            _aligned(operands.only(ends[kept]), values.results(holders[kept]), at_end=False),
            _aligned(operands.only(loops), values.results(loops), at_end=True),
        )

    @cached_property
    def branched(self) -> Edges:
        """Between values: from the operands of branches to the arguments of their successors."""
        successors = self.skeleton.successors
        branches, arguments = where(successors.counts > 0), self.skeleton.values.arguments(successors.rows)
        taken = Groups(arguments.starts[offsets(successors.counts[branches])], arguments.rows)
        return _aligned(self.skeleton.operands.only(branches), taken, at_end=True)

    def onward(self, *, control: bool = True) -> Edges:
        """The edges that close no loop. Without `control`, nothing depends on a token."""
        ops, values, first = self.skeleton.ops, self.skeleton.values, len(self.skeleton.ops)
        used, users = self._own_uses(control)
        is_gate = (mask_of(users, len(ops)) | ~ops.is_seen_through | self.is_loop) & (ops.last > arange(len(ops)))
        maker = np.where(values.is_result, values.op, ops.parent[values.op])
        is_passed = mask_of(np.append(self.passed[1], self.branched[1]), len(values))
        made = where(~is_passed | (is_gate[maker] & values.is_result))
        holders, ends = self._deciders
        decided = values.results(holders)
        inner, islands = self._under(ops.named(roles.ISLAND))
        return joined(
            (used + first, users),
            (maker[made], made + first),
            (self.passed[0] + first, self.passed[1] + first),
            self._under(is_gate)[::-1],
            (ends[owners(decided)], decided.rows + first),
            (inner, values.starts[2 * islands + 2] - 1 + first),
            self._jumps(back=False),
        )

    def looping(self) -> Edges:
        ops, values, first = self.skeleton.ops, self.skeleton.values, len(self.skeleton.ops)
        takers, parameters = self._parameters
        loops = where(self.is_loop[takers])
        results, arguments = _aligned(values.results(takers[loops]), parameters.only(loops), at_end=True)
        sinks = where(ops.named(roles.LOOP_SINK))
        return joined(
            (results + first, arguments + first),
            self._deciders[::-1],
            (sinks, values.op[self.skeleton.operands.nth(sinks, 0)]),
            self._jumps(back=True),
        )

    @cached_property
    def _deciders(self) -> Edges:
        """Each op with each terminator that bears on all its results: a condition's, or any if it isn't understood."""
        holders, ends, is_condition = self.exits
        deciding = ~self.skeleton.ops.is_seen_through[holders] | is_condition
        return holders[deciding], ends[deciding]

    def _own_uses(self, control: bool) -> Edges:
        operands, user = self.skeleton.operands, self.skeleton.user
        takers, parameters = self._parameters
        end = operands.starts[1:].copy()
        np.minimum.at(end, takers, end[takers] - parameters.counts)
        own = arange(len(user)) < end[user]
        if not control:
            own &= ~self.skeleton.values.is_token[operands.rows]
        return operands.rows[own], user[own]

    def _under(self, marked: Mask) -> Edges:
        """Each op that a marked op holds, with the innermost of those."""
        ops = self.skeleton.ops
        holder = lookup(ops.nearest(marked), ops.parent)
        held = where(holder != NONE)
        return held, holder[held]

    def _jumps(self, *, back: bool) -> Edges:
        """From each branch to the ops of its successors, and from what it passes to their arguments."""
        ops, successors, first = self.skeleton.ops, self.skeleton.successors, len(self.skeleton.ops)
        if not len(blocks := successors.rows):
            return blocks, blocks
        sizes = ops.last[ops.ending[blocks]] - blocks + 1
        sources, targets = joined(
            (np.repeat(owners(successors), sizes), spans(blocks, sizes)),
            (self.branched[0] + first, self.branched[1] + first),
        )
        kept = (self.time[targets] <= self.time[sources]) == back
        return sources[kept], targets[kept]


def joined(*edges: Edges) -> Edges:
    sources, targets = zip(*edges, strict=True)
    return np.concatenate(sources, dtype=np.int32), np.concatenate(targets, dtype=np.int32)


def _aligned(sources: Groups, targets: Groups, *, at_end: bool) -> Edges:
    """Pairs off the items of each two lists, from their starts or their ends, until one runs out."""
    counts = np.minimum(sources.counts, targets.counts)
    first, second = (
        lists.rows[spans(lists.starts[1:] - counts if at_end else lists.starts[:-1], counts)]
        for lists in (sources, targets)
    )
    return first, second
