import heapq

import numpy as np

from graphstore.ir.arrays import Groups, Ints, arange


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
