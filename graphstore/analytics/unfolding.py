"""Nests a copy of each callee in each of its calls, so that an analysis tells one call from another."""

from dataclasses import dataclass, replace

import numpy as np

from graphstore.analytics.calls import Calls
from graphstore.analytics.skeleton import Ops, Skeleton, owners
from graphstore.errors import Error
from graphstore.ir.arrays import NONE, Groups, Ints, arange, full, inverse, offsets, pair, where

_MOST_ADDED_OPS = 20_000_000


@dataclass(frozen=True)
class Unfolded:
    """Its ops are in the order that they run."""

    skeleton: Skeleton
    origin: Ints
    """By op: the one that it is a copy of."""
    entry: Ints
    """By op: the original function or module whose run it is part of."""


def unfolded(skeleton: Skeleton, calls: Calls, entries: Ints) -> Unfolded:
    ops, values = skeleton.ops, skeleton.values
    if not len(calls.site) and len(entries) == len(calls.units) and ops.is_function[ops.unit[values.op]].all():
        return Unfolded(skeleton, arange(len(ops)), ops.unit)

    # An op is as far from its function's start in every copy.
    members = Groups.by_row(ops.unit, len(ops))
    size = _sizes(ops, calls, members, entries)
    site, callee = owners(calls.by_site), calls.by_site.rows
    span = np.where(size[ops.unit] > 0, 1 + np.bincount(site, size[callee], len(ops)), 0).astype(np.int64)
    before = np.concatenate([[0], np.cumsum(span[members.rows])])
    place = inverse(members.rows, len(ops))
    unit_start = before[members.starts[ops.unit]]
    keys = pair(ops.unit, arange(len(ops)))[members.rows]
    offset = before[place] - unit_start
    last_offset = before[np.searchsorted(keys, pair(ops.unit, ops.last), "right")] - unit_start - 1
    block_offset = np.maximum(before[np.searchsorted(keys, pair(ops.unit, ops.block))] - unit_start, 0)

    units, starts, callers = _copies(ops, calls, entries, size, offset)
    copied, base = members.of(units), np.repeat(starts, members.counts[units])
    origin = full(len(copied))
    origin[base + offset[copied]] = copied
    base = arange(len(origin)) - offset[origin]
    parent = (base + offset[ops.parent[origin]]).astype(np.int32)
    parent[starts] = callers
    last, block = ((base + distance[origin]).astype(np.int32) for distance in (last_offset, block_offset))

    lists = values.lists.only(np.stack([2 * origin, 2 * origin + 1], axis=1).ravel())
    operands, successors = skeleton.operands.only(origin), skeleton.successors.only(origin)
    used = operands.rows
    used_list = 2 * (base[owners(operands)] + offset[values.op[used]]) + values.is_result[used]
    copy = Skeleton(
        Ops(ops.names, ops.name[origin], parent, last, block),
        replace(values, starts=lists.starts, type=values.type[lists.rows], id=values.id[lists.rows]),
        Groups(operands.starts, lists.starts[used_list] + values.index[used]),
        Groups(successors.starts, base[owners(successors)] + offset[successors.rows]),
    )
    return Unfolded(copy, origin, np.repeat(entries, size[entries]))


def _sizes(ops: Ops, calls: Calls, members: Groups, entries: Ints) -> Ints:
    """By unit: how many ops it unfolds to, or 0 if no entry reaches it."""
    callers, callees = ops.unit[owners(calls.by_site)], calls.by_site.rows
    order = np.argsort(calls.rank[callers], kind="stable")
    edges = list(zip(callers[order].tolist(), callees[order].tolist(), strict=True))
    reached = set(entries.tolist())
    for caller, callee in edges:
        if caller in reached:
            reached.add(callee)
    sizes = {unit: int(members.counts[unit]) for unit in reached}
    for caller, callee in reversed(edges):
        if caller in reached:
            sizes[caller] += sizes[callee]
    if sum(sizes[entry] for entry in entries.tolist()) > len(ops) + _MOST_ADDED_OPS:
        raise Error(f"the calls add over {_MOST_ADDED_OPS:,} ops to a run; choose a program, or a function further in")
    size = np.zeros(len(ops), dtype=np.int64)
    size[list(sizes)] = list(sizes.values())
    return size


def _copies(ops: Ops, calls: Calls, entries: Ints, size: Ints, offset: Ints) -> tuple[Ints, Ints, Ints]:
    """For each copy of a unit: the unit, where the copy starts, and where its call is."""
    inner: dict[int, list[tuple[int, int, int]]] = {}
    for site in where(calls.by_site.counts > 0).tolist():
        call = int(offset[site])
        start = call + 1
        for callee in calls.by_site[site].tolist():
            inner.setdefault(int(ops.unit[site]), []).append((callee, start, call))
            start += int(size[callee])
    copies = [
        (unit, start, NONE) for unit, start in zip(entries.tolist(), offsets(size[entries]).tolist(), strict=False)
    ]
    for unit, base, _ in copies:
        copies += [(callee, base + start, base + call) for callee, start, call in inner.get(unit, ())]
    units, starts, callers = np.array(copies, dtype=np.int32).reshape(-1, 3).T
    return units, starts, callers
