from dataclasses import dataclass

import numpy as np
import rustworkx

from graphstore.ir.arrays import NONE, Ints, Mask, climb, full
from graphstore.kernels.components import digraph


@dataclass(frozen=True)
class Dominators:
    """The dominator tree of a flow graph with any number of entries."""

    parent: Ints
    depth: Ints

    @classmethod
    def of(cls, count: int, sources: Ints, targets: Ints, entries: Ints) -> "Dominators":
        graph = digraph(count + 1, np.append(full(len(entries), count), sources), np.append(entries, targets))
        immediate = rustworkx.immediate_dominators(graph, count)
        parent, depth = full(count + 1), full(count + 1)
        parent[list(immediate)] = list(immediate.values())
        depth[count] = 0
        # A search meets a node's dominators before the node.
        for _, node in rustworkx.dfs_edges(graph, count):
            depth[node] = depth[parent[node]] + 1
        return cls(parent, depth)

    def reached(self, nodes: Ints) -> Mask:
        return np.not_equal(self.depth[nodes], NONE)

    def dominates(self, upper: Ints, lower: Ints) -> Mask:
        """For pairs whose lower node is reached."""
        above = climb(self.parent, lower, self.depth[lower] - self.depth[upper])
        return np.equal(above, upper)
