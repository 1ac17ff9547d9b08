"""What the passes that reorder blocks share."""

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.derived.calls import FUNCTION
from graphstore.ir.arrays import Ints, Mask, ints, run_starts, where
from graphstore.passes import Context

FUNCTION_OPS = "general/function-ops"


def body_ops(ir: Context, functions: Ints) -> pl.DataFrame:
    """The `op`, `block` and `dialect` of all that is nested in the functions, block by block and in order."""
    found, layout = ir.find(FUNCTION_OPS), ir.tables.layout
    return found.filter(layout.within(functions)[layout.parent[ints(found, "op")]]).sort("block", maintain_order=True)


def functions_in_reach(ir: Context) -> Ints:
    return where(ir.tables.named(FUNCTION) & ir.tables.layout.within(ir.anchors))


def is_last(blocks: Ints) -> Mask:
    """For ops listed block by block, whether each ends its block."""
    return np.roll(run_starts(blocks), -1)


def reorder(ir: Context, ops: Ints, order: Ints) -> None:
    """Sorts the ops within their blocks as `order`, a list of places in `ops`, has them."""
    blocks = ints(ir.tables.ops, "block")[ops]
    moved = ops[order[np.argsort(blocks[order], kind="stable")]]
    steps.move(ir, pl.DataFrame({"op": moved, "anchor": ops}).filter(moved != ops))


def ordered_edges(blocks: Ints, *edges: tuple[Ints, Ints]) -> tuple[Ints, Ints]:
    """The edges together, as users and producers, and more that keep each block's last op last.

    A block that uses a value ahead of its definition, as a graph region may, gets a chain that keeps it as it is.
    """
    users, producers = (np.concatenate(ends) for ends in zip(*edges, strict=True))
    fixed = np.isin(blocks, blocks[users[users <= producers]])
    ends, others = where(is_last(blocks)), where(~is_last(blocks))
    kept = ~fixed[users]
    following = np.where(fixed[others], others + 1, ends[np.searchsorted(ends, others)])
    return np.concatenate([users[kept], following]), np.concatenate([producers[kept], others])
