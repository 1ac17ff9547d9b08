"""How often each op runs in one run of its program."""

import math
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from graphstore.analytics import roles
from graphstore.analytics.calls import Calls
from graphstore.analytics.flow import Flow
from graphstore.analytics.reading import Reader
from graphstore.analytics.skeleton import Amounts, Ops, times
from graphstore.analytics.trips import Trips
from graphstore.analytics.unfolding import Unfolded
from graphstore.ir.arrays import NONE, Ints, Mask, arange, find, ints, lookup, mask_of, pair, where
from graphstore.kernels.reachability import reachable


@dataclass(frozen=True)
class Repeats:
    """Each `body`, a block or a function, that runs a `factor` of times for each run of a `site`.

    Each branch of a choice has 1. The blocks of wrappers and the first blocks of functions are left out.
    """

    site: Ints
    body: Ints
    factor: Amounts
    in_cycle: Mask
    """By op: whether it is in a loop of TensorFlow 1's kind, whose trip count is never known."""


def repeats(reader: Reader, calls: Calls) -> Repeats:
    ops = reader.ops
    is_once = ops.named(*roles.WRAPPERS, "tf_device.parallel_execute") | ops.is_function
    is_target = mask_of(reader.successors.rows, len(ops))
    blocks = where((ops.block == arange(len(ops))) & (~lookup(is_once, ops.parent, True) | is_target))
    site, body = np.append(ops.parent[blocks], calls.site), np.append(blocks, calls.callee)
    understood = np.append(~is_target[blocks], calls.is_understood)
    factor = np.where(ops.named(*roles.CALLS, *roles.CHOICES, *roles.REDUCERS)[site], 1, np.nan)

    if len(rows := where(ops.named(*roles.WHILES, *roles.FORS)[site])):
        loops, first, which = np.unique(site[rows], return_index=True, return_inverse=True)
        factor[rows] = np.array(list(map(Trips(reader, calls).of, loops.tolist())))[which]
        factor[rows[first]] += ops.named(*roles.WHILES)[loops]
    if len(replicas := reader.attributes(["tf_device.replicate"], "n").sort("op")):
        places = find(ints(replicas, "op"), site)
        factor[places != NONE] = ints(replicas, "int")[places[places != NONE]]
    return Repeats(site, body, np.where(understood, factor, np.nan), _in_cycles(reader))


def _in_cycles(reader: Reader) -> Mask:
    ops = reader.ops
    if not ops.has(roles.LOOP_SINK):
        return np.zeros(len(ops), dtype=bool)
    flow = Flow(reader.skeleton)
    sources, targets = flow.onward()
    enters, exits = (mask_of(where(ops.named(f"tf_executor.{name}")), len(flow)) for name in ("Enter", "Exit"))
    starts = np.append(where(enters), where(ops.named(roles.LOOP_SOURCE)))
    after = reachable(len(flow), sources[~exits[sources]], targets[~exits[sources]], starts)
    # What follows an inner loop is still in the outer one, if it leads to that one's next iteration.
    sinks = where(ops.named(roles.LOOP_SINK))
    before = reachable(len(flow), targets[~enters[targets]], sources[~enters[targets]], sinks)
    return (after | before)[: len(ops)]


def runs(reader: Reader, calls: Calls, flops: Amounts) -> Amounts:
    """By op. Of a choice's branches only the costliest runs, as in XLA's analysis."""
    ops, found = reader.ops, repeats(reader, calls)
    is_body = mask_of(found.body[~ops.is_function[found.body]], len(ops))
    starts = ops.nearest((is_body[ops.block] & ~ops.is_function) | (ops.unit == arange(len(ops))))
    body = np.where(ops.is_function[starts], starts, ops.block[starts])
    local = np.where(found.in_cycle, np.nan, 1)

    # Outermost first: by function, and within it in the order of the text.
    order = np.argsort(pair(calls.rank[ops.unit[found.site]], found.site), kind="stable")
    site = found.site[order]
    bodies = np.concatenate([body, found.body])
    number = (np.cumsum(mask_of(bodies, len(ops))) - 1)[bodies]
    outer, inner = number[site].tolist(), number[len(ops) :][order].tolist()
    factor = times(found.factor[order], local[site]).tolist()
    cost = np.bincount(number[: len(ops)], times(flops, local), number.max(initial=0) + 1).tolist()
    is_choice = ops.named(*roles.CHOICES)[site].tolist()
    for _, group in groupby(reversed(range(len(site))), site.tolist().__getitem__):
        rows = list(group)
        if is_choice[rows[0]]:
            costs = [cost[inner[row]] for row in rows]
            taken = rows[max(reversed(range(len(rows))), key=costs.__getitem__)]
            for row in rows:
                factor[row] = math.nan if math.isnan(sum(costs)) else _times(factor[row], row == taken)
        for row in rows:
            cost[outer[row]] += _times(factor[row], cost[inner[row]])

    count = np.zeros(len(cost))
    count[number[calls.entries]] = 1
    count[number[calls.callee[calls.is_recursive]]] = np.nan
    counts = count.tolist()
    for source, target, repeated in zip(outer, inner, factor, strict=True):
        counts[target] += _times(counts[source], repeated)
    return times(np.array(counts)[number[: len(ops)]], local)


def _times(first: float, second: float) -> float:
    return first * second if first and second else 0


def unfolded_runs(reader: Reader, calls: Calls, unfolded: Unfolded) -> Amounts:
    """By op of the unfolded run, if every branch that it is in is taken."""
    found, ops, origin = repeats(reader, calls), unfolded.skeleton.ops, unfolded.origin
    keys = pair(found.site, found.body)
    order = np.argsort(keys)
    held = where(ops.parent != NONE)
    rows = find(keys[order], pair(origin[ops.parent[held]], origin[ops.block[held]]))
    factor = np.ones(len(ops))
    factor[held] = np.append(found.factor[order], 1)[rows]
    cyclic = np.where(found.in_cycle[origin], np.nan, 1)
    return _down_the_tree(ops, times(factor, cyclic))


def _down_the_tree(ops: Ops, factor: Amounts) -> Amounts:
    """For each op, the product of its factor and those of the ops that hold it."""
    if (factor == 1).all():
        return factor
    above = ops.parent.copy()
    while len(pending := where(above != NONE)):
        factor[pending] = times(factor[pending], factor[above[pending]])
        above[pending] = above[above[pending]]
    return factor
