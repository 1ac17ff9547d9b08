"""How many bytes are alive at once, and orders of nodes that keep them few.

Finding the best order is NP-hard, so a few greedy ones compete.
"""

import heapq
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import numpy.typing as npt

from graphstore.ir.arrays import NONE, Ints, arange, inverse, run_starts, where
from graphstore.kernels.levels import heights
from graphstore.kernels.ordering import lists

Bytes = npt.NDArray[np.float64]


@dataclass(frozen=True)
class Buffers:
    """The values of some sequences of nodes. Each lives from its maker, or from the start, to its last reader."""

    sequence: Ints
    """By node, ascending."""
    size: Bytes
    maker: Ints
    """NONE for one that its sequence is given."""
    read: Ints
    reader: Ints
    """With `read`: each buffer and each node that reads it, once."""

    @cached_property
    def made(self) -> Bytes:
        return self.by_node(self.maker, self.size)

    def by_node(self, nodes: Ints, sizes: Bytes) -> Bytes:
        return np.bincount(nodes + 1, sizes, len(self.sequence) + 1)[1:].astype(np.float64)

    def peaks(self, order: Ints, *, given_stay: bool) -> Bytes:
        """For each sequence, the most bytes alive at once beyond those that it starts with."""
        time = inverse(order, len(order))
        end = np.where(self.maker == NONE, NONE, time[self.maker])
        np.maximum.at(end, self.read, time[self.reader])
        freed = self.by_node(end, self.size * (self.maker != NONE) if given_stay else self.size)
        made, starts = self.made[order], run_starts(self.sequence)
        before = np.cumsum(made - freed) - (made - freed)
        return np.maximum.reduceat(before + made, where(starts)) - before[starts]


def running_totals(starts: Ints, ends: Ints, sizes: Bytes, count: int) -> Bytes:
    """For each of `count` times, the sum of the sizes of the spans that include it."""
    return np.cumsum(np.bincount(starts, sizes, count + 1) - np.bincount(ends + 1, sizes, count + 1), dtype=float)[:-1]


def held_over_loops(starts: Ints, ends: Ints, firsts: Ints, lasts: Ints) -> Ints:
    """The spans' ends, where one that reaches into a loop from before its first time lasts until its last."""
    order = np.argsort(firsts)
    low, high = (np.searchsorted(firsts[order], times, "right") for times in (starts, ends))
    ends, latest, width = ends.copy(), lasts[order], 1
    # `latest` is the last time of any of `width` loops in a row. Two such rows cover those that start in a span.
    while len(pending := where(high - low >= width)):
        ends[pending] = np.max([ends[pending], latest[low[pending]], latest[high[pending] - width]], axis=0)
        latest, width = np.maximum(latest[:-width], latest[width:]), 2 * width
    return ends


def frugal_order(buffers: Buffers, users: Ints, producers: Ints) -> Ints:
    """The nodes, producers first. A sequence changes only if that lowers its peak.

    Whether given buffers can be freed is up to the caller of the code, so neither way may the peak rise.
    """
    count, sequence = len(buffers.sequence), np.cumsum(run_starts(buffers.sequence)) - 1
    best = arange(count)
    limits = lowest = np.stack([buffers.peaks(best, given_stay=stay) for stay in (False, True)])
    latest = inverse(np.argsort(-heights(count, users, producers), kind="stable"), count)
    only_made = replace(buffers, size=buffers.size * (buffers.maker != NONE))
    for counted, ranks in ((buffers, arange(count)), (only_made, arange(count)), (only_made, latest)):
        order = _greedy(counted, users, producers, ranks)
        order = order[np.argsort(sequence[order], kind="stable")]
        peaks = np.stack([buffers.peaks(order, given_stay=stay) for stay in (False, True)])
        better = (peaks <= limits).all(axis=0) & (peaks.sum(axis=0) < lowest.sum(axis=0))
        best, lowest = np.where(better[sequence], order, best), np.where(better, peaks, lowest)
    return best


def _greedy(buffers: Buffers, users: Ints, producers: Ints, ranks: Ints) -> Ints:
    """Takes ready nodes by rank, but first any that frees as much as it makes."""
    count = len(ranks)
    followers, reads = lists(producers, users, count), lists(buffers.reader, buffers.read, count)
    readers = np.bincount(buffers.read, minlength=len(buffers.size))
    alone = readers[buffers.read] == 1
    growth = (buffers.made - buffers.by_node(buffers.reader[alone], buffers.size[buffers.read[alone]])).tolist()
    # Once one reader of a buffer is left, the sum of those left says which.
    reader_sum = np.bincount(buffers.read, buffers.reader, len(buffers.size)).astype(np.int64).tolist()
    readers_left, size, rank = readers.tolist(), buffers.size.tolist(), ranks.tolist()
    by_rank, waiting_for = np.argsort(ranks).tolist(), np.bincount(users, minlength=count).tolist()

    ready = sorted(rank[node] - count * (growth[node] <= 0) for node in range(count) if not waiting_for[node])
    order, placed = [], bytearray(count)
    while ready:
        node = by_rank[heapq.heappop(ready)]  # An urgent node's rank is lowered by `count`, and wraps round here.
        if placed[node]:
            continue
        placed[node] = True
        order.append(node)
        for buffer in reads[node]:
            readers_left[buffer] -= 1
            reader_sum[buffer] -= node
            if readers_left[buffer] == 1:
                last = reader_sum[buffer]
                growth[last] -= size[buffer]
                if growth[last] <= 0 and not waiting_for[last]:
                    heapq.heappush(ready, rank[last] - count)
        for user in followers[node]:
            waiting_for[user] -= 1
            if not waiting_for[user]:
                heapq.heappush(ready, rank[user] - count * (growth[user] <= 0))
    return np.array(order, dtype=np.int32)
