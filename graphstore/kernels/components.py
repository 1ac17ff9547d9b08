import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from graphstore.ir.arrays import Ints


def strong_components(count: int, sources: Ints, targets: Ints) -> Ints:
    """For each node, a number from 0 that it shares with just the nodes that are on a cycle with it."""
    graph = csr_array((np.ones(len(sources)), (sources, targets)), shape=(count, count))
    components: Ints = connected_components(graph, connection="strong")[1]
    return components
