import numpy as np

from graphstore.ir.arrays import Groups, Ints, where


def depth_first_order(count: int, users: Ints, producers: Ints) -> Ints:
    """The nodes, producers first, each followed at once by those that it makes ready, in the order of its edges.

    Nodes on a cycle, or after one, are left out.
    """
    edges = Groups.by_row(producers, count)
    starts, consumers = edges.starts.tolist(), users[edges.rows].tolist()
    waiting = np.bincount(users, minlength=count)
    ready, waiting_for = where(waiting == 0)[::-1].tolist(), waiting.tolist()
    order = []
    while ready:
        node = ready.pop()
        order.append(node)
        for user in reversed(consumers[starts[node] : starts[node + 1]]):
            waiting_for[user] -= 1
            if not waiting_for[user]:
                ready.append(user)
    return np.array(order, dtype=np.int32)
