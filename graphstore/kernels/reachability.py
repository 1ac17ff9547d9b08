import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from graphstore.ir.arrays import Ints, Mask, full, mask_of


def reachable(count: int, sources: Ints, targets: Ints, roots: Ints) -> Mask:
    """For each of `count` nodes, whether edges lead to it from a root. A root reaches itself."""
    # One more node, with an edge to every root, makes it a single search.
    ends = (
        np.concatenate([sources, full(len(roots), count)], dtype=np.int32),
        np.concatenate([targets, roots], dtype=np.int32),
    )
    graph = csr_array((np.ones(len(ends[0])), ends), shape=(count + 1, count + 1))
    return mask_of(breadth_first_order(graph, count, return_predecessors=False), count + 1)[:count]
