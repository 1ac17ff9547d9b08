"""Which nodes of a graph join each TPU cluster, and the order of the nodes once those are merged."""

import heapq
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from graphstore.ir.arrays import NONE, Groups, Ints, Mask, full, mask_of, where
from graphstore.kernels.reachability import reachable


class Side(NamedTuple):
    """A direction in which a cluster grows: edges from each of `nodes` to one of `neighbours`."""

    nodes: Ints
    neighbours: Ints
    is_adapter: Mask
    """By node: whether it only carries values into a cluster, or out of one."""

    def touches_adapter(self) -> Mask:
        """By node: whether it is an adapter, or has one for a neighbour."""
        return self.is_adapter | mask_of(self.nodes[self.is_adapter[self.neighbours]], len(self.is_adapter))


def claim_adapters(cluster: Ints, free: Mask, sides: tuple[Side, Side]) -> tuple[Ints, int]:
    """Gives each `free` adapter to the first cluster that reaches it through free adapters of one side.

    Returns each node's claimant or NONE, and an adapter that touches two clusters or NONE.
    """
    count, walks = len(cluster), []
    for nodes, neighbours, is_adapter in sides:
        # The least and the greatest cluster on the inner side of each adapter.
        named, low, high = cluster[nodes] != NONE, full(count, np.iinfo(np.int32).max), full(count)
        np.minimum.at(low, neighbours[named], cluster[nodes[named]])
        np.maximum.at(high, neighbours[named], cluster[nodes[named]])
        walks.append((_lists(nodes[is_adapter[neighbours]], neighbours[is_adapter[neighbours]]), low, high))

    claimant, seen = full(count), set()
    seeds = where((cluster != NONE) & (sides[0].touches_adapter() | sides[1].touches_adapter()))
    for seed, name in zip(seeds.tolist(), cluster[seeds].tolist(), strict=True):
        if seed in seen:
            continue
        seen.add(seed)
        for adapters, low, high in walks:
            pending = [seed]
            while pending:
                for adapter in adapters.get(pending.pop(), ()):
                    if low[adapter] < name or high[adapter] > name:
                        return claimant, adapter
                    if free[adapter] and adapter not in seen:
                        seen.add(adapter)
                        claimant[adapter] = name
                        pending.append(adapter)
    return claimant, NONE


def release(claimant: Ints, cluster: Ints, loose: Mask, nodes: Ints, neighbours: Ints) -> Ints:
    """The claims, less those on `loose` nodes that have a neighbour outside their cluster, or come to have one."""
    edges = (loose & (claimant != NONE))[nodes]
    nodes, neighbours = nodes[edges], neighbours[edges]
    by_claim = cluster[neighbours] == NONE
    strays = nodes[np.where(by_claim, claimant[neighbours], cluster[neighbours]) != claimant[nodes]]
    return np.where(reachable(len(cluster), neighbours[by_claim], nodes[by_claim], strays), NONE, claimant)


class Merges(NamedTuple):
    members: Ints
    roots: Ints
    """For each member, the one whose place and control edges the merged node takes."""
    order: Ints
    """All the nodes that are left, where a root stands for its members."""
    cyclic: int
    """The root of a cluster that depends on itself through other nodes, or NONE."""


def merge_clusters(
    cluster: Ints, claimant: Ints, callers: tuple[Ints, Ints], data: tuple[Ints, Ints], control: tuple[Ints, Ints]
) -> Merges:
    """Merges cluster after cluster at its first node, then moves what it depends on ahead of it.

    `callers` pairs clusters with nodes that join them if they come later than that first node. The edges are
    from user to producer.
    """
    count = len(cluster)
    named, claimed = (_lists(names[names != NONE], where(names != NONE)) for names in (cluster, claimant))
    calling, waits = _lists(*callers), _lists(*control)
    edges = Groups.by_row(data[0], count)
    starts, producers = edges.starts.tolist(), data[1][edges.rows].tolist()
    slots, place, leader = list(range(count)), list(range(count)), list(range(count))
    merged: dict[int, list[int]] = {}
    taken: set[int] = set()

    def inputs(node: int) -> set[int]:
        used = [
            other for member in merged.get(node, (node,)) for other in producers[starts[member] : starts[member + 1]]
        ]
        return {leader[other] for other in used + waits.get(node, [])}

    cyclic, names, start = NONE, cluster.tolist(), 0
    while start < count:
        root = slots[start]
        if root == NONE or root in taken or (name := names[root]) not in named:
            start += 1
            continue
        later = [node for node in named[name] + calling.get(name, []) if place[node] >= start]
        members = sorted({*later, *claimed.get(name, ())} - taken, key=place.__getitem__)
        if len(members) < 2:
            start += 1
            continue
        end = place[members[-1]] + 1
        for member in members:
            leader[member], slots[place[member]] = root, NONE
        slots[start], merged[root] = root, members
        taken.update(members)
        span = [node for node in slots[start:end] if node != NONE]
        ordered = _earliest_first(span, [inputs(node) for node in span])
        if len(ordered) < len(span):
            cyclic = root
            break
        slots[start:end] = [NONE] * (end - start - len(ordered)) + ordered
        for slot, node in enumerate(ordered, end - len(ordered)):
            place[node] = slot
    joined = np.array([member for members in merged.values() for member in members], dtype=np.int32)
    return Merges(
        joined, np.array(leader)[joined], np.array([node for node in slots if node != NONE], dtype=np.int32), cyclic
    )


def _earliest_first(nodes: list[int], inputs: list[set[int]]) -> list[int]:
    """The nodes in topological order, always taking the earliest that is ready. Those behind a cycle are missing."""
    rank, waiting = {node: index for index, node in enumerate(nodes)}, [0] * len(nodes)
    users = defaultdict(list)
    for index, producers in enumerate(inputs):
        for producer in producers:
            if rank.get(producer, index) != index:
                users[producer].append(index)
                waiting[index] += 1
    ready, ordered = [index for index, count in enumerate(waiting) if not count], []
    while ready:
        ordered.append(nodes[heapq.heappop(ready)])
        for user in users.get(ordered[-1], ()):
            waiting[user] -= 1
            if not waiting[user]:
                heapq.heappush(ready, user)
    return ordered


def _lists(keys: Ints, items: Ints) -> dict[int, list[int]]:
    lists = defaultdict(list)
    for key, item in zip(keys.tolist(), items.tolist(), strict=True):
        lists[key].append(item)
    return dict(lists)
