"""Steps that put ops into a region and take them out of one. To merge regions, wrap their ops and inline those."""

import numpy as np
import polars as pl

from graphstore.ir.arrays import NONE, Ints, Mask, full, ints, lookup, mask_of, rank_in_run, where
from graphstore.steps.copying import insert
from graphstore.steps.editor import Editor, Ids, with_cells
from graphstore.steps.operands import append_operands, replace_uses
from graphstore.steps.placement import erase, move
from graphstore.steps.values import add_results


def wrap(editor: Editor, members: pl.DataFrame, *, yield_unused: bool = False) -> None:
    """Moves each `op` into its `holder`, ahead of the terminator, in the order of `rank` or of the rows.

    The holder yields those of their results that are used outside it, or with `yield_unused` all.
    """
    if "rank" in members.columns:
        members = members.sort("rank", maintain_order=True)
    move(editor, members.select("op", anchor=editor.terminators(members["holder"])))
    tables = editor.tables
    results = editor.results(members["op"])
    holders = np.repeat(ints(members, "holder"), tables.op_results.counts[ints(members, "op")])
    results = results.select("value", op=holders)
    yield_values(editor, results if yield_unused else results.filter(_used_outside(editor, results)))


def _used_outside(editor: Editor, values: pl.DataFrame) -> Mask:
    tables = editor.tables
    holder = full(len(tables.values))
    holder[ints(values, "value")] = ints(values, "op")
    used, user = ints(tables.uses, "value"), ints(tables.uses, "op")
    uses = where(holder[used] != NONE)
    outside = uses[~tables.layout.contains(holder[used[uses]], user[uses])]
    return mask_of(used[outside], len(tables.values))[ints(values, "value")]


def yield_values(editor: Editor, values: pl.DataFrame) -> Ints:
    """Makes each `value` one more result of the `op` whose region defines it, which its users outside now use.

    The results follow those that the terminator already gives, so an island's control stays last.
    """
    tables, ops = editor.tables, ints(values, "op")
    terminators, inner = editor.terminators(ops), tables.values[ints(values, "value")]
    results = add_results(editor, inner.select("type", op=ops, index=tables.op_uses.counts[terminators]))
    replace_uses(editor, values.select("value", by=results, outside="op"))
    append_operands(editor, values.select("value", op=terminators))
    return results


def inline_region(editor: Editor, ops: Ids, region: int = 0) -> None:
    """Replaces each op by the ops in the one block of its region, and its results by what that block yields.

    The block's arguments, and any results beyond those yielded, must be replaced by the end of the pass.
    None of the ops may hold another.
    """
    tables, ops = editor.tables, np.asarray(ops)
    tables.refuse(
        ops[lookup(tables.region_blocks.counts, tables.op_regions.nth(ops, region)) != 1],
        "can be inlined only if its region is one block",
    )
    terminators, results = editor.terminators(ops, region), editor.results(ops)
    yielded = tables.operand(np.repeat(terminators, tables.op_results.counts[ops]), ints(results, "index"))
    replace_uses(editor, results.select("value", by=yielded).filter(yielded != NONE))
    move(editor, editor.bodies(ops, region).rename({"holder": "anchor"}))
    erase(editor, ops)


def move_regions(editor: Editor, moves: pl.DataFrame) -> None:
    """Takes the `region` of that number from each `op`, and makes it the last region of the op `to`."""
    if not len(moves):
        return
    tables, givers, takers = editor.tables, ints(moves, "op"), ints(moves, "to")
    moved = tables.op_regions.nth(givers, ints(moves, "region"))
    tables.refuse(moves.filter(moved == NONE), "has no region {region}")
    staying = tables.op_regions.of(np.union1d(givers, takers))
    staying = staying[~mask_of(moved, len(tables.regions))[staying]]
    regions, owners = np.append(staying, moved), np.append(ints(tables.regions, "op")[staying], takers)
    order = np.argsort(owners, kind="stable")
    table = with_cells(tables.regions, regions[order], op=owners[order], index=rank_in_run(owners[order]))
    editor.update("regions moved", len(moves), regions=table)


def erase_regions(editor: Editor, regions: pl.DataFrame) -> None:
    """Takes the `region` of that number from each `op`, and erases what is in it."""
    if len(regions):
        holder = insert(editor, '"erased.regions"() : () -> ()', regions.head(1).select(anchor="op"))["op"]
        move_regions(editor, regions.with_columns(to=holder[0]))
        erase(editor, holder)
