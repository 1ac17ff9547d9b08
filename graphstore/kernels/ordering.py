import heapq
from collections import defaultdict
from itertools import pairwise

import numpy as np

from graphstore.ir.arrays import Groups, Ints, arange, intern


def stable_topological_order(count: int, users: Ints, producers: Ints) -> Ints:
    """The nodes, producers first, in the order that sweeping over them again and again finds them ready.

    When a sweep finds none, the nodes left have a cycle, and the first of them goes next.
    """
    users, producers = users[users != producers], producers[users != producers]
    if (producers < users).all():
        return arange(count)
    edges = Groups.by_row(producers, count)
    starts, consumers = edges.starts.tolist(), users[edges.rows].tolist()
    waiting_for = np.bincount(users, minlength=count).tolist()
    placed = bytearray(count)
    order: list[int] = []
    this_sweep = [node for node, waiting in enumerate(waiting_for) if not waiting]
    next_sweep: list[int] = []
    first_unplaced = 0
    while len(order) < count:
        if not this_sweep:
            first_unplaced = placed.index(0, first_unplaced)
            this_sweep, next_sweep = sorted(next_sweep) or [first_unplaced], []
        node = heapq.heappop(this_sweep)
        placed[node] = True
        order.append(node)
        for user in consumers[starts[node] : starts[node + 1]]:
            waiting_for[user] -= 1
            if waiting_for[user] or placed[user]:
                continue
            if user > node:
                heapq.heappush(this_sweep, user)
            else:
                next_sweep.append(user)
    return np.array(order)


def clustered_order(sequences: Ints, colours: Ints, users: Ints, producers: Ints) -> Ints:
    """The nodes, producers first: next the first ready one of the last one's colour, or else the first ready one.

    `sequences` is ascending. No edge may join two sequences, and each starts afresh.
    """
    count = len(colours)
    followers, colour = lists(producers, users, count), intern(sequences, colours).tolist()
    waiting_for = np.bincount(users, minlength=count).tolist()
    ready = [node for node in range(count) if not waiting_for[node]]
    ready_by_colour: dict[int, list[int]] = defaultdict(list)
    for node in ready:
        ready_by_colour[colour[node]].append(node)
    order, placed = [], bytearray(count)
    while ready:
        first = heapq.heappop(ready)
        alike = [] if placed[first] else ready_by_colour[colour[first]]
        while alike:
            node = heapq.heappop(alike)
            placed[node] = True
            order.append(node)
            for user in followers[node]:
                waiting_for[user] -= 1
                if not waiting_for[user]:
                    heapq.heappush(ready, user)
                    heapq.heappush(ready_by_colour[colour[user]], user)
    return np.array(order, dtype=np.int32)


def lists(owners: Ints, items: Ints, count: int) -> list[list[int]]:
    """The items of each of `count` owners, for a Python loop to walk."""
    groups = Groups.by_row(owners, count)
    listed = items[groups.rows].tolist()
    return [listed[start:end] for start, end in pairwise(groups.starts.tolist())]
