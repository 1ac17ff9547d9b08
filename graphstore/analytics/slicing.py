"""The ops that some ops depend on, or that depend on them."""

import numpy as np
import polars as pl

from graphstore.analytics import roles
from graphstore.analytics.calls import Calls
from graphstore.analytics.flow import Flow, joined
from graphstore.analytics.reading import Reader
from graphstore.analytics.unfolding import unfolded
from graphstore.engine.numbering import Numbering
from graphstore.errors import Error
from graphstore.ir.arrays import Ints, Mask, mask_of, where
from graphstore.kernels.reachability import reachable


def seed_ops(ids: Ints, numbering: Numbering, count: int) -> Ints:
    seeds = numbering.rows(ids)
    if len(odd := ids[(seeds < 0) | (seeds >= count)]):
        raise Error(f"the query returned {odd[0]}, which is no op's id")
    return np.sort(seeds)


def slice_rows(reader: Reader, ids: Ints, *, forward: bool, control: bool) -> pl.DataFrame:
    seeds = seed_ops(ids, reader.numbering, len(reader.ops))
    ops, calls, is_seed = reader.ops, Calls(reader), mask_of(seeds, len(reader.ops))
    starts = calls.units[~mask_of(calls.by_site.rows, len(ops))[calls.units]]
    run = unfolded(reader.skeleton, calls, starts)
    reached = _reached(Flow(run.skeleton), is_seed[run.origin], forward, control)
    is_plumbing = ops.named(roles.MODULE, roles.ISLAND, roles.YIELD, roles.GRAPH) | ops.is_function
    rows = where((mask_of(run.origin[reached], len(ops)) & ~is_plumbing) | is_seed)
    return pl.DataFrame({"program": reader.program_of(rows), "seed": is_seed[rows]}).hstack(reader.described(rows))


def _reached(flow: Flow, is_seed: Mask, forward: bool, control: bool) -> Mask:
    """By op: whether it, or something that it holds, is in the slice. A seed stands for all that it holds."""
    ops, values = flow.skeleton.ops, flow.skeleton.values
    starts = where(is_seed | ops.within(is_seed))
    sources, targets = joined(flow.onward(control=control), flow.looping())
    if forward:
        # What a terminator gives is its holder's results.
        holders, ends, _ = flow.exits
        touched = values.results(np.append(starts, holders[is_seed[ends]])).rows
    else:
        touched = flow.skeleton.operands.of(starts)
        touched = touched[control | ~values.is_token[touched]]
        sources, targets = targets, sources
    reached = reachable(len(flow), sources, targets, np.append(starts, touched + len(ops)))
    # A value that is only passed through an op puts that op in the slice too.
    passed = mask_of(values.op[reached[len(ops) :] & values.is_result], len(ops))
    return ops.holding(reached[: len(ops)] | passed)
