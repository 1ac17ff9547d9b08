"""What the analyses need of programs, as integer arrays. An op's number is its place in preorder."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
import numpy.typing as npt

from graphstore.analytics import roles
from graphstore.derived.types import Shaped, shaped
from graphstore.facts import Trait, facts_of
from graphstore.ir.arrays import NONE, Groups, Ints, Mask, arange, follow, full, lookup, offsets, where

Amounts: TypeAlias = npt.NDArray[np.float64]
"""NaN is unknown."""

_TOKENS = ("!tf_executor.control", "!tf_executor.token", "!tf_type.control", "!stablehlo.token", "!mhlo.token", "none")


@dataclass(frozen=True)
class Ops:
    names: list[str]
    name: Ints
    """By op: its place in `names`."""
    parent: Ints
    last: Ints
    block: Ints
    """A block goes by the number of its first op."""

    def __len__(self) -> int:
        return len(self.name)

    def called(self, test: Callable[[str], bool]) -> Mask:
        """For every op, whether its name passes the test."""
        return np.array([test(name) for name in self.names], dtype=bool)[self.name]

    def named(self, *names: str) -> Mask:
        return self.called(set(names).__contains__)

    def has(self, *names: str) -> bool:
        return not set(names).isdisjoint(self.names)

    def within(self, marked: Mask) -> Mask:
        """For every op, whether a marked op holds it."""
        inside = np.zeros(len(self), dtype=bool)
        inside[1:] = np.maximum.accumulate(np.where(marked, self.last, NONE))[:-1] >= arange(len(self))[1:]
        return inside

    def holding(self, marked: Mask) -> Mask:
        """For every op, whether it is marked or holds one that is."""
        before = offsets(marked.view(np.int8))
        holds: Mask = before[self.last + 1] > before[:-1]
        return holds

    def nearest(self, marked: Mask) -> Ints:
        """For every op, the innermost marked op that is it or holds it, or NONE."""
        ends = follow(np.where(marked | (self.parent == NONE), arange(len(self)), self.parent))
        return np.where(marked[ends], ends, NONE)

    @cached_property
    def blocks(self) -> Groups:
        """By op: the blocks of its regions."""
        heads = where((self.block == arange(len(self))) & (self.parent != NONE))
        groups = Groups.by_row(self.parent[heads], len(self))
        return Groups(groups.starts, heads[groups.rows])

    @cached_property
    def ending(self) -> Ints:
        """By block: its last op."""
        ends = full(len(self))
        np.maximum.at(ends, self.block, arange(len(self)))
        return ends

    @cached_property
    def is_function(self) -> Mask:
        is_at_top: Mask = lookup(self.named(roles.MODULE), self.parent, True)
        return self.called(lambda name: name.endswith(".func")) & is_at_top

    @cached_property
    def is_callee(self) -> Mask:
        """Whether it is a function that is unfolded into a call."""
        return self.called(lambda name: name.endswith(".func")) & ~self.is_function

    @cached_property
    def unit(self) -> Ints:
        """By op: its function, or else its program's module."""
        return self.nearest(self.is_function | (self.parent == NONE))

    @cached_property
    def is_terminator(self) -> Mask:
        return self.called(is_terminator)

    @cached_property
    def is_seen_through(self) -> Mask:
        """Whether it only passes values to and from its regions, or the functions unfolded into it."""
        passing = self.named(*roles.WRAPPERS, *roles.CALLS, *roles.CHOICES, *roles.WHILES, *roles.FORS)
        return (passing | self.is_function | self.is_callee) & (self.last > arange(len(self)))

    @cached_property
    def is_in_reducer(self) -> Mask:
        return self.within(self.named(*roles.REDUCERS))

    @cached_property
    def is_step(self) -> Mask:
        """Whether it does work of its own, and so has a place on a path or in a schedule."""
        declares = self.is_function | self.named(roles.MODULE)
        return ~(self.is_seen_through | self.is_terminator | self.is_in_reducer | declares)


@dataclass(frozen=True)
class Values:
    """In order: for each op, the arguments of the block that it starts, and then its results."""

    starts: Ints
    types: list[str]
    type: Ints
    """By value: its place in `types`."""
    id: Ints
    """By value: its id in the graph."""

    def __len__(self) -> int:
        return len(self.type)

    @cached_property
    def lists(self) -> Groups:
        """List `2 * op` is of arguments, and the next is of results."""
        return Groups(self.starts, arange(len(self)))

    @cached_property
    def _list(self) -> Ints:
        return np.repeat(arange(len(self.starts) - 1), self.lists.counts)

    @cached_property
    def op(self) -> Ints:
        """By value: the op that defines it, or that starts its block."""
        return self._list >> 1

    @cached_property
    def is_result(self) -> Mask:
        return (self._list & 1).astype(bool)

    @cached_property
    def index(self) -> Ints:
        return arange(len(self)) - self.starts[self._list]

    def arguments(self, blocks: Ints) -> Groups:
        return self.lists.only(2 * blocks)

    def results(self, ops: Ints) -> Groups:
        return self.lists.only(2 * ops + 1)

    @cached_property
    def shapes(self) -> list[Shaped]:
        """By type."""
        return list(map(shaped, self.types))

    @cached_property
    def is_token(self) -> Mask:
        return np.array([type in _TOKENS for type in self.types], dtype=bool)[self.type]

    @cached_property
    def bytes(self) -> Amounts:
        """By value. Tokens and the handles of resources hold no data."""
        sizes = [
            0 if type in _TOKENS or (shape.dtype or "").startswith("!tf_type.resource") else shape.bytes
            for type, shape in zip(self.types, self.shapes, strict=True)
        ]
        return np.array(sizes, dtype=np.float64)[self.type]


@dataclass(frozen=True)
class Skeleton:
    ops: Ops
    values: Values
    operands: Groups
    """By op: values."""
    successors: Groups
    """By op: blocks."""

    @cached_property
    def user(self) -> Ints:
        """For each of `operands.rows`, its op."""
        return owners(self.operands)


def is_terminator(name: str) -> bool:
    return Trait.TERMINATOR in facts_of(name).traits or name.endswith((".yield", ".return"))


def owners(groups: Groups) -> Ints:
    return np.repeat(arange(len(groups.counts)), groups.counts)


def times(first: Amounts, second: Amounts) -> Amounts:
    """Products, in which nothing times the unknown is nothing."""
    return np.where((first == 0) | (second == 0), 0, first * second)
