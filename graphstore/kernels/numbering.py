"""Value numbering: which nodes compute what an earlier one has, however long the chain that makes them equal."""

from typing import NamedTuple

import numpy as np

from graphstore.ir.arrays import NONE, Groups, Ints, Mask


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
    label, context, commutes, until, first_nested, depth, region = (np.asarray(column).tolist() for column in nodes[:7])
    used, used_from = nodes.used.rows.tolist(), nodes.used.starts.tolist()
    defined, defined_from = nodes.defined.rows.tolist(), nodes.defined.starts.tolist()
    number = list(range(value_count))
    leaders, merged = list(range(len(label))), bytearray(len(label))

    def values_of(node: int) -> list[int]:
        values: list[int] = defined[defined_from[node] : defined_from[node + 1]]
        return values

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

    known: dict[tuple[object, ...], int] = {}
    for node in np.flatnonzero(nodes.context != NONE).tolist():
        operands = [number[value] for value in used[used_from[node] : used_from[node + 1]]]
        if commutes[node]:
            operands.sort()
        first = first_nested[node]
        key = (context[node], label[node], first < node and body(node), *operands)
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
    return np.array(leaders, dtype=np.int32)
