"""Finds the regions of control-flow ops that only call a function, which can then stand for the region."""

import numpy as np
import polars as pl

from graphstore.derived.forwarding import forwards, operand_lists, same_lists
from graphstore.ir.arrays import NONE, Groups, Ints, Mask, arange, follow, ints, lookup, offsets, rank_in_run
from graphstore.ir.tables import Tables
from graphstore.passes import Context

IF, CASE, WHILE, GENERATOR = "tf.IfRegion", "tf.CaseRegion", "tf.WhileRegion", "tf.GeneratorDatasetRegion"


def calling_regions(ir: Context, ops: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The `op`, `region` and `symbol` of each such region; and each `value` that an If (`op`) passes to its calls.

    Both regions of an If or a While must be calls, with the same arguments but for casts of shape.
    """
    tables = ir.tables
    calls = ir.find("forms/region-calls").filter(pl.col("op").is_in(ops.implode()))
    calls = calls.with_columns(
        region=ints(tables.regions, "index")[ints(tables.blocks, "region")[ints(calls, "block")]]
    )
    calls = calls.filter(_is_yielded(tables, calls))

    uncast, preludes = arange(len(tables.values)), np.zeros(len(tables.blocks), int)
    if len(calls) and ir.has("tf.Cast"):
        casts = ir.query("forms/casts")
        preludes = np.bincount(ints(casts.filter(~pl.col("truncates")), "block"), minlength=len(preludes))
        of_shape = casts.filter("keeps_dtype")
        uncast[ints(of_shape, "output")] = ints(of_shape, "input")
        uncast = follow(uncast)
    calls = calls.filter(pl.col("position") == preludes[ints(calls, "block")])

    generators = calls.filter(name=GENERATOR, position=0)
    own_arguments = tables.block_arguments.only(ints(generators, "block"))
    generators = generators.filter(same_lists(own_arguments, operand_lists(tables, ints(generators, "call"))))

    pairs = calls.filter(pl.col("name") != GENERATOR).filter(pl.col("op").is_duplicated())
    first, second = (_arguments(tables, pairs.filter(region=region), uncast) for region in (0, 1))
    matched = pairs.filter(region=0).filter(same_lists(first, second))
    passed = ir.operands(matched.filter(name=IF)["call"])
    passed = passed.select(op=tables.layout.parent[ints(passed, "op")], value=uncast[ints(passed, "value")])
    regions = pl.concat([generators, pairs.join(matched, on="op", how="semi")])
    return regions.select("op", "region", "symbol"), passed


def _is_yielded(tables: Tables, calls: pl.DataFrame) -> Mask:
    """Whether each call's results are what its region yields next.

    A While's condition may go through a ToBool, or be followed by the region's arguments.
    """
    call, blocks, position = (ints(calls, column) for column in ("call", "block", "position"))
    following, end = tables.block_ops.nth(blocks, position + 1), tables.block_ops.last(blocks)
    is_condition = ((calls["name"] == WHILE) & (calls["region"] == 0)).to_numpy()
    converts = tables.named("tf.ToBool")[following] & (tables.block_ops.counts[blocks] == position + 3)
    converts &= is_condition & forwards(tables, following, end)

    yielded = operand_lists(tables, end)
    later = rank_in_run(np.repeat(arange(len(end)), yielded.counts)) > 0
    rest = Groups(offsets(np.maximum(yielded.counts - 1, 0)), yielded.rows[later])
    passes_on = same_lists(rest, tables.block_arguments.only(blocks)) & (tables.op_results.counts[call] == 1)
    passes_on &= is_condition & (following == end) & (tables.operand(end, 0) == tables.op_results.nth(call, 0))
    is_yielded: Mask = passes_on | (forwards(tables, call, following) & (converts | (following == end)))
    return is_yielded


def _arguments(tables: Tables, calls: pl.DataFrame, uncast: Ints) -> Groups:
    """What two calls must agree in: an If's values, and the numbers of a While's block arguments."""
    operands = operand_lists(tables, ints(calls, "call"))
    values, theirs = uncast[operands.rows], calls[np.repeat(arange(len(calls)), operands.counts)]
    is_own = lookup(ints(tables.values, "block"), values) == ints(theirs, "block")
    # Any other operand of a While's call gets a number that its partner can't have.
    numbers = np.where(is_own, ints(tables.values, "index")[values], NONE - ints(theirs, "region"))
    return Groups(operands.starts, np.where(theirs["name"] == WHILE, numbers, values))
