"""Value numbering: which nodes compute what an earlier one has, however long the chain that makes them equal."""

from array import array
from typing import NamedTuple

import numpy as np

from graphstore.ir.arrays import NONE, Groups, Ints, Mask, arange, intern, where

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
    label, commutes, until, first_nested, depth, region = (
        np.asarray(column).data
        for column in (nodes.label, nodes.commutes, nodes.until, nodes.first_nested, nodes.depth, nodes.region)
    )
    used, used_from = array("i", nodes.used.rows.astype(np.int32).tobytes()), nodes.used.starts.data
    defined, defined_from = nodes.defined.rows.data, nodes.defined.starts.data
    leaders, number, merged = arange(len(label)).data, arange(value_count).data, bytearray(len(label))
    number_of = number.__getitem__

    def body(holder: int) -> _Key:
        """What is left in its regions, with the values that they define numbered from the start."""
        members = [node for node in range(first_nested[holder], holder) if not merged[node]]
        own = (value for node in (holder, *members) for value in defined[defined_from[node] : defined_from[node + 1]])
        local = {value: -place for place, value in enumerate(own, 1)}
        statements = []
        for node in members:
            operands = [
                local.get(value, value) for value in map(number_of, used[used_from[node] : used_from[node + 1]])
            ]
            if commutes[node]:
                operands.sort()
            statements.append((label[node], depth[node] - depth[holder], region[node], *operands))
        return tuple(statements)

    known: dict[_Key, int] = {}
    # Reading every body would cost the square of the depth, so each waits for a holder that could be its equal.
    unread: dict[_Key, int] = {}
    seen_until: dict[_Key, int] = {}
    candidates = where(nodes.context != NONE)
    kinds = intern(nodes.context[candidates], nodes.label[candidates])
    sees_none = candidates >= np.append(0, np.maximum.accumulate(nodes.until[candidates]))[:-1]
    for node, kind, starts_anew in zip(candidates.data, kinds.data, sees_none.data, strict=True):
        if starts_anew:
            known, unread, seen_until = {}, {}, {}
        operands = map(number_of, used[used_from[node] : used_from[node + 1]])
        key: _Key = (kind, *(sorted(operands) if commutes[node] else operands))
        if (first := first_nested[node]) < node:
            key = (*key, merged.count(0, first, node))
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
        leaders[node], merged[node] = leader, True
        if first < node:
            merged[first:node] = b"\1" * (node - first)
        shift = defined_from[leader] - defined_from[node]
        for place in range(defined_from[node], defined_from[node + 1]):
            number[defined[place]] = defined[place + shift]
    return np.asarray(leaders)
