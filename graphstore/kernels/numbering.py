"""Value numbering: which nodes compute what an earlier one has, however long the chain that makes them equal."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from graphstore.ir.arrays import NONE, Groups, Ints, Mask, arange, where

_Key = tuple[object, ...]


class Nodes(NamedTuple):
    """Each node comes after those that it uses, and right after those nested in it."""

    label: Ints
    """Equal for nodes that differ at most in their operands and in what is nested in them."""
    context: Ints
    """Only nodes of one context are merged, and none whose context is NONE."""
    commutes: Mask
    until: Ints
    """The first node that can no longer use its results."""
    first_nested: Ints
    depth: Ints
    region: Ints
    """Which of its holder's regions it is in."""
    used: Groups
    defined: Groups
    """Its results, and then its regions' arguments."""


def first_equals(nodes: Nodes, value_count: int) -> Ints:
    """For each node, the first one that is equal to it and visible from it, which may be itself."""
    # A list would hold an object for each number.
    label, context, commutes, until, first_nested, depth, region = (np.asarray(column).data for column in nodes[:7])
    used, used_from = nodes.used.rows.data, nodes.used.starts.data
    defined, defined_from = nodes.defined.rows.data, nodes.defined.starts.data
    leaders, number, merged = arange(len(label)), arange(value_count).data, bytearray(len(label))

    def values_of(node: int) -> Iterable[int]:
        return defined[defined_from[node] : defined_from[node + 1]]

    def body(holder: int) -> tuple[tuple[int, ...], ...]:
        """What is left in its regions, with the values that they define numbered from the start."""
        members = [node for node in range(first_nested[holder], holder) if not merged[node]]
        own = (value for node in (holder, *members) for value in values_of(node))
        local = {value: -place for place, value in enumerate(own, 1)}
        statements = []
        for node in members:
            operands = [
                local.get(number[value], number[value]) for value in used[used_from[node] : used_from[node + 1]]
            ]
            if commutes[node]:
                operands.sort()
            statements.append((label[node], depth[node] - depth[holder], region[node], *operands))
        return tuple(statements)

    known: dict[_Key, int] = {}
    # Reading every body would cost the square of the depth, so each waits for a holder that could be its equal.
    unread: dict[_Key, int] = {}
    seen_until: dict[_Key, int] = {}
    horizon = 0
    for node in where(nodes.context != NONE).data:
        if horizon <= node:
            known, unread, seen_until = {}, {}, {}
        if horizon < until[node]:
            horizon = until[node]
        operands = [number[value] for value in used[used_from[node] : used_from[node + 1]]]
        if commutes[node]:
            operands.sort()
        first = first_nested[node]
        key: _Key = (context[node], label[node], *operands)
        if first < node:
            key = (*key, NONE - merged.count(0, first, node))
            has_rival = seen_until.get(key, 0) > node
            seen_until[key] = max(seen_until.get(key, 0), until[node])
            if not has_rival:
                unread[key] = node
                continue
            if (earlier := unread.pop(key, None)) is not None:
                known[*key, body(earlier)] = earlier
            key = (*key, body(node))
        leader = known.setdefault(key, node)
        if leader == node:
            continue
        if until[leader] <= node:
            known[key] = node
            continue
        leaders[node] = leader
        merged[first : node + 1] = b"\1" * (node + 1 - first)
        for value, equal in zip(values_of(node), values_of(leader), strict=True):
            number[value] = equal
    return leaders
