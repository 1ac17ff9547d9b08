import numpy as np

from graphstore.ir.arrays import Groups, Ints, arange


def nesting_depths(pre: Ints, last: Ints) -> Ints:
    """For each subtree, given by its span in preorder, how many of the others hold it."""
    depths = np.empty_like(arange(len(pre)))
    order = np.argsort(pre)
    depths[order] = arange(len(pre)) - np.searchsorted(np.sort(last), pre[order])
    return depths


def preorder(parent: Ints) -> tuple[Ints, Ints]:
    """Each node's place in preorder, and the greatest place in its subtree. A root's parent is `len(parent)`."""
    children = Groups.by_row(parent, len(parent) + 1)
    pre, last = np.empty_like(parent), np.empty_like(parent)
    place, pending = 0, children[len(parent)].tolist()
    while pending:
        node = pending.pop()
        if node < 0:
            last[~node] = place - 1
        else:
            pre[node], place = place, place + 1
            pending += [~node, *children[node].tolist()]
    return pre, last
