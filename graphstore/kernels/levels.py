import numpy as np

from graphstore.ir.arrays import Ints


def levels(count: int, users: Ints, producers: Ints) -> Ints:
    """For each node, the number of edges on the longest path that leads to it. Producers must come before users."""
    order = np.argsort(users, kind="stable")
    level = [0] * count
    for user, producer in zip(users[order].tolist(), producers[order].tolist(), strict=True):
        if level[user] <= level[producer]:
            level[user] = level[producer] + 1
    return np.array(level, dtype=np.int32)


def heights(count: int, users: Ints, producers: Ints) -> Ints:
    """The same for the longest path that starts from it."""
    return levels(count, count - 1 - producers, count - 1 - users)[::-1]
