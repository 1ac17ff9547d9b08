"""Which ops of a block form clusters, and the block's order once each cluster is one op.

Nodes are numbered in the order of the text, and an edge runs from a user to an earlier producer of its block.
"""

from dataclasses import dataclass

import numpy as np

from graphstore.ir.arrays import NONE, Ints, Mask, arange, full, inverse, lookup, mask_of, where
from graphstore.kernels.components import strong_components
from graphstore.kernels.ordering import clustered_order, lists

Edges = tuple[Ints, Ints]


def last_members(cluster: Ints) -> Ints:
    """By node: the last node of its cluster, or itself if its cluster is NONE."""
    members, last = where(cluster != NONE), full(cluster.max(initial=0) + 1)
    np.maximum.at(last, cluster[members], members)
    return np.where(cluster == NONE, arange(len(cluster)), lookup(last, cluster))


def keepable(leader: Ints, data: Edges, control: Edges) -> Mask:
    """By control edge: whether it can hold once each node is merged into its leader.

    An op that must both follow and precede a cluster can't do both, and stays ahead of it.
    """
    users, producers = leader[control[0]], leader[control[1]]
    kept, between_clusters = np.ones(len(users), dtype=bool), np.bincount(leader)[users] > 1
    # Giving up the order of two clusters may already break the cycle, and spare the single ops on it.
    for suspects in ((users < producers) & between_clusters, users < producers):
        if suspects.any():
            ends = np.append(leader[data[0]], users[kept]), np.append(leader[data[1]], producers[kept])
            component = strong_components(len(leader), *ends)
            kept &= ~suspects | (component[users] != component[producers])
    return kept


def merged_order(leader: Ints, edges: Edges) -> tuple[Ints, int]:
    """The leaders in order, except that each is held back until just after what its nodes use.

    Also returns the leader of a cluster that uses its own results through other nodes, or NONE.
    """
    leaders = where(leader == arange(len(leader)))
    rank = inverse(leaders, len(leader))[leader]
    users, producers = rank[edges[0]], rank[edges[1]]
    if (producers <= users).all():
        return leaders, NONE
    # Only leaders that lie between an op and a later one that it uses can move.
    late = producers > users
    reach = full(len(leaders))
    np.maximum.at(reach, users[late], producers[late])
    movable = where(np.maximum.accumulate(reach) >= arange(len(leaders)))
    users, producers = (inverse(movable, len(leaders))[ends] for ends in (users, producers))
    among = (users != producers) & (users != NONE) & (producers != NONE)
    users, producers, alike = users[among], producers[among], full(len(movable), 0)
    order = clustered_order(alike, alike, users, producers)
    if len(order) < len(movable):
        component = strong_components(len(movable), users, producers)
        cyclic = producers[(component[users] == component[producers]) & (users < producers)]
        return leaders, int(leaders[movable[cyclic[0]]])
    leaders[movable] = leaders[movable[order]]
    return leaders, NONE


class _Bits:
    """A bit for each open cluster. Bits are used again, so a mask is good only with the time when it was made."""

    def __init__(self) -> None:
        self.now = 0
        self._taken = 0
        # From each time, a later one, and the bits that were freed in between.
        self._later, self._freed = [0], [0]

    def take(self) -> int:
        lowest_free = ~self._taken & (self._taken + 1)
        self._taken |= lowest_free
        return lowest_free

    def free(self, bit: int) -> None:
        self._taken ^= bit
        self.now += 1
        self._later[-1:], self._freed[-1:] = [self.now, self.now], [bit, 0]

    def current(self, mask: int, time: int) -> int:
        """The mask, without the bits that were freed since that time."""
        later, freed = self._later, self._freed
        while mask and time != self.now:
            freed[time] |= freed[later[time]]
            later[time] = later[later[time]]
            mask &= ~freed[time]
            time = later[time]
        return mask


@dataclass(slots=True)
class _Device:
    first: int = NONE
    last: int = NONE
    bit: int = 0
    """These three are of its open cluster."""
    needs: int = 0
    """The open clusters that any of its nodes depends on, as of `time`."""
    time: int = 0


def device_clusters(device: Ints, operands: Edges, dependencies: Edges, control: Edges) -> Ints:
    """By node: the first node of its cluster, or NONE if its device is.

    A node joins the latest cluster of its device, unless it must wait for the effects of a node after that cluster,
    or one of its `operands` depends on the cluster by way of other nodes or of another device's latest cluster.
    """
    count, devices, bits = len(device), device.tolist(), _Bits()
    waits_for = full(count)
    np.maximum.at(waits_for, *control)
    inputs, producers = lists(*operands, count), lists(*dependencies, count)
    is_final = mask_of(last_members(device), count).tolist()
    states = [_Device() for _ in range(device.max(initial=NONE) + 1)]
    cluster, needs, times = [NONE] * count, [0] * count, [0] * count

    def leads_back(producer: int, own: _Device) -> int:
        other = states[devices[producer]] if devices[producer] != NONE else None
        if other is not None and producer >= other.first:
            return other is not own and bits.current(other.needs & own.bit, other.time)
        return bits.current(needs[producer] & own.bit, times[producer])

    for node, (number, waits) in enumerate(zip(devices, waits_for.tolist(), strict=True)):
        own, mask = states[number] if number != NONE else None, 0
        if own is not None:
            if own.bit and (waits > own.last or any(leads_back(producer, own) for producer in inputs[node])):
                bits.free(own.bit)
                own.bit = 0
            if not own.bit:
                own.first, own.bit = node, bits.take()
            own.last, cluster[node], mask = node, own.first, own.bit
        for producer in producers[node]:
            mask |= bits.current(needs[producer], times[producer])
        needs[node], times[node] = mask, bits.now
        if own is not None:
            own.needs, own.time = mask | bits.current(own.needs, own.time), bits.now
            if is_final[node]:
                bits.free(own.bit)
    return np.array(cluster, dtype=np.int32)
