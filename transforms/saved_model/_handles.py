"""Where resource handles come from, as far as TensorFlow's dataflow analysis follows them."""

from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from graphstore.derived.calls import CALLS, FUNCTION, first_argument
from graphstore.derived.resources import handle_mask
from graphstore.ir.arrays import NONE, Groups, Ints, Mask, arange, ints, lookup, mask_of, rank_in_run, where
from graphstore.ir.tables import Tables
from graphstore.kernels.gathering import gather_labels
from graphstore.kernels.reachability import reachable
from graphstore.passes import Context
from graphstore.transforms.general._symbols import HIDDEN

_USES, _DECIDED = "general/function-uses", "saved_model/decided-branches"
QUERIES = (_USES, _DECIDED, HIDDEN)


class _Flow(NamedTuple):
    """A number stands for a region: what it yields, or its arguments."""

    op: str
    source: int | Literal["operands"]
    target: int | Literal["results"]
    shift: int = 0
    """By how much a source's index is greater than its target's."""


_FLOWS = (
    _Flow("tf.Cast", "operands", "results"),
    *(_Flow("tf.WhileRegion", "operands", region) for region in (0, 1)),
    *(_Flow(op, region, "results") for op in ("tf.IfRegion", "scf.if") for region in (0, 1)),
    _Flow("scf.for", "operands", 0, 2),
    _Flow("scf.for", "operands", "results", 3),
    _Flow("scf.for", 0, 0, -1),
    _Flow("scf.for", 0, "results"),
    _Flow("scf.while", "operands", 0),
    _Flow("scf.while", 0, 1, 1),
    _Flow("scf.while", 0, "results", 1),
    _Flow("scf.while", 1, 0),
    _Flow("scf.execute_region", 0, "results"),
)


def with_sole_sources(ir: Context, accesses: pl.DataFrame, origins: pl.DataFrame) -> pl.DataFrame:
    """Each access whose `handle` just one origin's `value` flows to, in code that can run, with its `source`."""
    tables, uses, decided = ir.tables, ir.query(_USES), ir.query(_DECIDED)
    is_call = pl.col("name").is_in(list(CALLS))
    # Such a function may be called from anywhere, so its calls say nothing of its arguments.
    is_open = tables.named(FUNCTION) & ~mask_of(ints(ir.query(HIDDEN), "op"), len(tables.ops))
    is_open[ints(uses.filter(~is_call), "function")] = True
    uses = uses.with_columns(body=tables.entry_block(ints(uses, "function"))).filter(pl.col("body") != NONE)
    calls = uses.filter(is_call)
    branches = tables.successors.join(decided.cast(pl.Int32), on=["op", "index"], how="anti")
    runs = _running_blocks(tables, where(is_open), calls, branches, decided)

    entered = pl.concat([calls.filter(~is_open[ints(calls, "function")]), uses.filter(name="tf.While")])
    ops = ints(entered, "op")
    flows = [
        _paired(tables, ops, tables.block_arguments.only(ints(entered, "body")), first_argument(tables, ops)),
        _returned(ir, calls.filter(runs[ints(calls, "block")])),
        _branched(tables, branches),
        _passed_through_islands(ir),
        *(_within(ir, flow) for flow in _FLOWS if ir.has(flow.op)),
    ]
    edges, block = pl.concat(flows, how="vertical_relaxed"), ints(tables.ops, "block")
    edges = edges.filter(runs[block[ints(edges, "op")]] & handle_mask(tables)[ints(edges, "to")])
    origins = origins.filter(runs[tables.value_block[ints(origins, "value")]])
    reached = gather_labels(ints(edges, "to"), ints(edges, "value"), ints(origins, "value"), ints(origins, "source"))
    found = pl.DataFrame(list(reached), {"handle": pl.Int64, "source": pl.Int64}, orient="col")
    found = found.filter(pl.col("handle").is_unique(), pl.col("source") != NONE)
    return accesses.join(found, on="handle", maintain_order="left")


def _running_blocks(
    tables: Tables, open: Ints, calls: pl.DataFrame, branches: pl.DataFrame, decided: pl.DataFrame
) -> Mask:
    block = ints(tables.ops, "block")
    regions = tables.regions.with_columns(entry=tables.region_blocks.nth(arange(len(tables.regions)), 0))
    regions = regions.join(decided.cast(pl.Int32), on=["op", "index"], how="anti").filter(pl.col("entry") != NONE)
    holders, entries = ints(regions, "op"), ints(regions, "entry")
    nested = ~tables.named(FUNCTION)[holders] & (block[holders] != NONE)
    sources = np.concatenate([block[holders[nested]], ints(calls, "block"), block[ints(branches, "op")]])
    targets = np.concatenate([entries[nested], ints(calls, "body"), ints(branches, "block")])
    roots = entries[np.isin(holders, open) | (block[holders] == NONE)]
    return reachable(len(tables.blocks), sources, targets, roots)


def _paired(tables: Tables, ops: Ints, targets: Groups, shift: Ints | int = 0) -> pl.DataFrame:
    """Each `op` with each operand `value` and the value that it goes `to`: the one at its index in the op's targets."""
    rows = np.repeat(arange(len(ops)), targets.counts)
    values = tables.operand(ops[rows], rank_in_run(rows) + np.broadcast_to(shift, len(ops))[rows])
    return pl.DataFrame({"op": ops[rows], "value": values, "to": targets.rows}).filter(values != NONE)


def _within(ir: Context, flow: _Flow) -> pl.DataFrame:
    tables = ir.tables
    ops = where(tables.named(flow.op) & tables.layout.live)
    for region in (end for end in (flow.source, flow.target) if isinstance(end, int)):
        ops = ops[lookup(tables.region_blocks.counts, tables.op_regions.nth(ops, region)) == 1]
    givers = ops if flow.source == "operands" else ir.terminators(ops, flow.source)
    if flow.target == "results":
        return _paired(tables, givers, tables.op_results.only(ops), flow.shift)
    return _paired(tables, givers, tables.block_arguments.only(tables.entry_block(ops, flow.target)), flow.shift)


def _returned(ir: Context, calls: pl.DataFrame) -> pl.DataFrame:
    tables = ir.tables
    returns = where(tables.named("func.return") & tables.layout.live)
    ends = calls.join(
        pl.DataFrame({"end": returns, "function": tables.layout.parent[returns]}).cast(pl.Int64), on="function"
    )
    return _paired(tables, ints(ends, "end"), tables.op_results.only(ints(ends, "op")))


def _branched(tables: Tables, taken: pl.DataFrame) -> pl.DataFrame:
    """A branch's last operands are its successors' arguments."""
    branches = tables.successors.with_columns(count=tables.block_arguments.counts[ints(tables.successors, "block")])
    branches = branches.sort("index").with_columns(left=pl.col("count").cum_sum(reverse=True).over("op"))
    branches = branches.join(taken, on=["op", "block"], how="semi")
    branches = branches.filter(tables.named("cf.br", "cf.cond_br", "cf.switch")[ints(branches, "op")])
    ops = ints(branches, "op")
    skipped = tables.op_uses.counts[ops] - ints(branches, "left")
    return _paired(tables, ops, tables.block_arguments.only(ints(branches, "block")), skipped)


def _passed_through_islands(ir: Context) -> pl.DataFrame:
    """An island or a graph is looked at before what it holds, so it passes on only handles from outside it."""
    tables = ir.tables
    holders = where(tables.named("tf_executor.island", "tf_executor.graph") & tables.layout.live)
    edges = _paired(tables, ir.terminators(holders), tables.op_results.only(holders))
    return edges.filter(~tables.layout.contains(*(tables.value_owner[ints(edges, end)] for end in ("to", "value"))))
