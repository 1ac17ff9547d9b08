import numpy as np

from graphstore.ir.arrays import Ints, Mask, arange, pair, run_starts


def coarsen(mergeable: Mask, users: Ints, producers: Ints) -> tuple[Ints, Ints]:
    """Merges the nodes of a topologically numbered graph, without making a cycle, until none can be.

    A sweep backwards merges each group into its nearest consumer, and a sweep forwards into its nearest
    producer, if both are mergeable. Returns the node that each node's group stands at, and all the nodes
    in an order that is valid within each group.
    """
    count = len(mergeable)
    group, order = arange(count), arange(count)
    idle_sweeps, backwards = 0, True
    while idle_sweeps < 2:
        if backwards:
            # Numbered from the end, a consumer is a producer.
            merged = count - 1 - _into_nearest(mergeable[::-1], count - 1 - producers, count - 1 - users)[::-1]
        else:
            merged = _into_nearest(mergeable, users, producers)
        idle_sweeps = idle_sweeps + 1 if np.array_equal(merged[group], group) else 0
        if not idle_sweeps:
            order = order[np.argsort(group[order], kind="stable")]
            group, users, producers = merged[group], merged[users], merged[producers]
            users, producers = users[users != producers], producers[users != producers]
        backwards = not backwards
    return group, order


def _into_nearest(mergeable: Mask, nodes: Ints, earlier: Ints) -> Ints:
    """Where each node goes when, first to last, each joins the latest group that it has an edge to."""
    edges = np.sort(pair(nodes, earlier)[mergeable[nodes]])
    edges = edges[run_starts(edges)]
    ends_node = np.append(run_starts(edges >> 32)[1:], True)[: len(edges)]
    group, can_merge, nearest = arange(len(mergeable)).data, mergeable.tolist(), -1
    for node, other, last in zip((edges >> 32).data, (edges & 0xFFFFFFFF).data, ends_node.data, strict=True):
        if group[other] > nearest:
            nearest = group[other]
        if last:
            if can_merge[nearest]:
                group[node] = nearest
            nearest = -1
    return np.asarray(group)
