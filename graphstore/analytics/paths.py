"""The longest chain of dependent ops, and how many ops could run side by side."""

import numpy as np
import polars as pl

from graphstore.analytics.execution import Execution
from graphstore.analytics.flops import own_flops
from graphstore.analytics.frames import whole
from graphstore.analytics.runs import unfolded_runs
from graphstore.analytics.skeleton import times
from graphstore.ir.arrays import (
    NONE,
    Ints,
    Mask,
    arange,
    follow,
    inverse,
    mask_of,
    pair,
    rank_in_run,
    run_starts,
    where,
)
from graphstore.kernels.levels import longest_paths
from graphstore.kernels.ordering import stable_topological_order


def critical_path(run: Execution, by: str) -> pl.DataFrame:
    nodes, users, producers = _ordered_graph(run)
    steps = where(_is_step(run, nodes))
    weights = np.zeros(len(nodes), dtype=object)
    weights[steps] = 1
    if by == "flops":
        repeated = unfolded_runs(run.reader, run.calls, run.unfolded)
        flops = times(own_flops(run.reader, run.calls)[run.unfolded.origin], repeated)
        # Of two chains with equal FLOPs, the one with more ops is longer.
        weights[steps] = [int(count) * len(nodes) + 1 for count in np.nan_to_num(flops[nodes[steps]]).tolist()]
    lengths, previous = longest_paths(weights.tolist(), users, producers)

    ends = steps[np.lexsort((-np.array(lengths, dtype=float)[steps], run.entry[nodes[steps]]))]
    chains = []
    for node in ends[run_starts(run.entry[nodes[ends]])][::-1].tolist():
        while node != NONE:
            chains.append(node)
            node = previous[node]
    path = nodes[chains[::-1]]
    path = path[_is_step(run, path)]
    columns = {"step": pl.Series(rank_in_run(run.entry[path]) + 1, dtype=pl.Int64)}
    if by == "flops":
        unknown = np.bincount(run.entry[np.isnan(flops)], minlength=len(run.entries))[run.entry[path]]
        costs = {"runs": repeated[path], "flops": flops[path], "known_flops": np.nan_to_num(flops[path])}
        columns |= {name: whole(amounts) for name, amounts in costs.items()} | {"uncosted": pl.Series(unknown)}
        total = pl.col("known_flops").cum_sum().over(pl.Series(run.entry[path]))
        return run.rows(path, **columns).with_columns(total)
    return run.rows(path, **columns)


def widths(run: Execution) -> pl.DataFrame:
    nodes, users, producers = _ordered_graph(run)
    is_step = _is_step(run, nodes)
    level = np.array(longest_paths(is_step.astype(int).tolist(), users, producers)[0], dtype=np.int64)[is_step]
    ops = nodes[is_step]
    _, first, width = np.unique(pair(run.entry[ops], level), return_index=True, return_counts=True)
    return run.rows(ops[first], level=level[first], width=width)


def _is_step(run: Execution, nodes: Ints) -> Mask:
    return np.append(run.is_step, False)[np.minimum(nodes, len(run.ops))]


def _ordered_graph(run: Execution) -> tuple[Ints, Ints, Ints]:
    """The steps and the nodes where chains meet, producers first; and the users and producers of the edges."""
    flow = run.flow
    sources, targets = flow.onward()
    is_step = mask_of(where(run.is_step), len(flow))
    # Most nodes have no length, and lead nowhere, start nowhere, or just pass on what one other node gives.
    kept = (is_step | mask_of(sources, len(flow)))[targets] & (is_step | mask_of(targets, len(flow)))[sources]
    sources, targets = sources[kept], targets[kept]
    passes = (~is_step & (np.bincount(targets, minlength=len(flow)) == 1))[targets]
    stand_in = arange(len(flow))
    stand_in[targets[passes]] = sources[passes]
    sources, targets = follow(stand_in)[sources[~passes]], targets[~passes]

    nodes = where(is_step | mask_of(sources, len(flow)) | mask_of(targets, len(flow)))
    nodes = nodes[np.argsort(flow.time[nodes], kind="stable")]
    place = inverse(nodes, len(flow))
    nodes = nodes[stable_topological_order(len(nodes), place[targets], place[sources])]
    place = inverse(nodes, len(flow))
    users, producers = place[targets], place[sources]
    return nodes, users[producers < users], producers[producers < users]
