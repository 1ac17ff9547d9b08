from itertools import chain

import numpy as np
import rustworkx

from graphstore.ir.arrays import Ints, arange, full


def strong_components(count: int, sources: Ints, targets: Ints) -> Ints:
    """For each node, a number from 0 that it shares with just the nodes that are on a cycle with it."""
    groups = rustworkx.strongly_connected_components(digraph(count, sources, targets))
    components = full(count)
    components[list(chain.from_iterable(groups))] = np.repeat(arange(len(groups)), list(map(len, groups)))
    return components


def digraph(count: int, sources: Ints, targets: Ints) -> "rustworkx.PyDiGraph[None, None]":
    graph: rustworkx.PyDiGraph[None, None] = rustworkx.PyDiGraph()
    graph.add_nodes_from([None] * count)
    graph.extend_from_edge_list(list(zip(sources.tolist(), targets.tolist(), strict=True)))
    return graph
