import numpy as np

from graphstore.ir.arrays import Ints, arange


def nesting_depths(pre: Ints, last: Ints) -> Ints:
    """For each subtree, given by its span in preorder, how many of the others hold it."""
    depths = np.empty_like(arange(len(pre)))
    order = np.argsort(pre)
    depths[order] = arange(len(pre)) - np.searchsorted(np.sort(last), pre[order])
    return depths
