"""Pairs the nodes of two versions of a graph, which are numbered as one graph with the first version's nodes first."""

from collections import defaultdict, deque
from collections.abc import Sequence

import numpy as np

from graphstore.ir.arrays import NONE, Groups, Ints, full, intern, where

_FIRST_ROUNDS = 3


def digests(own: Ints, targets: Ints, sources: Ints, ports: Ints) -> Ints:
    """For each node, a hash of its `own` number and all that leads to it. A node's edges come after its sources'."""
    digest = (hashes := own.astype(np.int64)).data
    for target, source, port in zip(targets.data, sources.data, ports.data, strict=True):
        digest[target] += hash((digest[source], port)) >> 24
    return hashes


class Matching:
    """A *colour* gives each node a number from 0. Only nodes of one colour are paired."""

    def __init__(self, first_count: int, count: int, nodes: Ints, neighbours: Ints, ports: Ints) -> None:
        """Each edge leads from one of `nodes` to a neighbour. Its port says how, and is the same in both versions."""
        self.partner = full(count)
        self._second = first_count
        self._edges = nodes, neighbours, ports

    def pair_unique(self, colour: Ints) -> None:
        """Pairs the free nodes that are the only ones of their colour in each version."""
        free = where(self.partner == NONE)
        self._pair_unique(free, colour[free])

    def _pair_unique(self, nodes: Ints, keys: Ints) -> None:
        is_first, size = nodes < self._second, keys.max(initial=0) + 1
        sides = [(nodes[side], keys[side]) for side in (is_first, ~is_first)]
        is_unique = np.logical_and(*(np.bincount(keys, minlength=size) == 1 for _, keys in sides))
        chosen = full(2 * size).reshape(2, size)
        for row, (members, keys) in zip(chosen, sides, strict=True):
            row[keys] = members
        first, second = chosen[:, is_unique]
        # Where several keys offer a node, one of them wins.
        self.partner[first] = second
        first, second = first[self.partner[first] == second], second[self.partner[first] == second]
        self.partner[second] = first
        self.partner[first[self.partner[second] != first]] = NONE

    def _open_edges(self) -> tuple[Ints, Ints, Ints]:
        is_open = self.partner[self._edges[1]] == NONE
        nodes, neighbours, ports = (column[is_open] for column in self._edges)
        self._edges = nodes, neighbours, ports
        return self._edges

    def pair_neighbours(self, colour: Ints) -> None:
        """Goes a few edges out from all pairs at once, which leaves `grow` little to do in most graphs."""
        for _ in range(_FIRST_ROUNDS):
            nodes, neighbours, ports = self._open_edges()
            rows = where(self.partner[nodes] != NONE)
            pairs = np.minimum(nodes[rows], self.partner[nodes[rows]])
            self._pair_unique(neighbours[rows], intern(pairs, ports[rows], colour[neighbours[rows]]))

    def grow(self, colours: Sequence[Ints], guess_by: Ints | None = None) -> None:
        """Pairs the neighbours of pairs, where a port and one of the colours leave no doubt, and then theirs.

        Then it pairs free nodes of one colour of `guess_by` in their order, and grows from each such pair too.
        """
        nodes, neighbours, ports = self._open_edges()
        edges = Groups.by_row(nodes, len(self.partner))
        starts, ends, partner = edges.starts.data, neighbours[edges.rows].data, self.partner.data
        keys = [intern(ports, colour[neighbours])[edges.rows].data for colour in colours]

        def sole_free_neighbours(node: int, key: Sequence[int]) -> dict[int, int]:
            found: dict[int, int] = {}
            for edge in range(starts[node], starts[node + 1]):
                if partner[ends[edge]] == NONE:
                    found[key[edge]] = NONE if key[edge] in found else ends[edge]
            return found

        def grow_from(queue: list[int]) -> None:
            for node in queue:
                for key in keys:
                    if not (ours := sole_free_neighbours(node, key)):
                        break
                    for shared, second in sole_free_neighbours(partner[node], key).items():
                        first = ours.get(shared, NONE)
                        if NONE not in (first, second) and partner[first] == partner[second] == NONE:
                            partner[first], partner[second] = second, first
                            queue.append(first)

        grow_from(where(((self.partner != NONE) & (edges.counts > 0))[: self._second]).tolist())
        if guess_by is None:
            return
        free, waiting = where(self.partner == NONE), defaultdict[int, deque[int]](deque)
        for node, colour in zip(free[::-1].tolist(), guess_by[free][::-1].tolist(), strict=True):
            if node >= self._second:
                waiting[colour].appendleft(node)
        for node in free[free < self._second].tolist():
            rivals = waiting.get(int(guess_by[node]))
            while rivals and partner[node] == NONE:
                if partner[second := rivals.popleft()] == NONE:
                    partner[node], partner[second] = second, node
                    grow_from([node])
