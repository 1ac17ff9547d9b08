import numpy as np

from graphstore.ir.arrays import NONE, Ints


def levels(count: int, users: Ints, producers: Ints) -> Ints:
    """For each node, the number of edges on the longest path that leads to it. Producers must come before users."""
    return np.array(longest_paths([1] * count, users, producers)[0], dtype=np.int32) - 1


def heights(count: int, users: Ints, producers: Ints) -> Ints:
    """The same for the longest path that starts from it."""
    return levels(count, count - 1 - producers, count - 1 - users)[::-1]


def longest_paths(weights: list[int], users: Ints, producers: Ints) -> tuple[list[int], list[int]]:
    """For each node, the weight of the heaviest path that ends with it, and the node before it there, or NONE."""
    order = np.argsort(users, kind="stable")
    length, previous = weights.copy(), [NONE] * len(weights)
    for user, producer in zip(users[order].tolist(), producers[order].tolist(), strict=True):
        if (through := length[producer] + weights[user]) > length[user]:
            length[user], previous[user] = through, producer
    return length, previous
