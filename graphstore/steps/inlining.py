"""The step that puts a function's body in the place of a call."""

import numpy as np
import polars as pl

from graphstore.ir.arrays import Ints, arange, ints, lookup, offsets, pair, rank_in_run
from graphstore.ir.tables import rows
from graphstore.steps.attributes import rename, strip_attributes
from graphstore.steps.casting import cast_operands
from graphstore.steps.copying import clone
from graphstore.steps.editor import Editor, appended, with_cells
from graphstore.steps.operands import replace_uses
from graphstore.steps.placement import erase, move
from graphstore.steps.regions import inline_region, move_regions
from graphstore.steps.values import add_arguments


def copy_functions(editor: Editor, functions: Ints) -> Ints:
    """A copy of each function, next to it and under the same name, for `inline_calls` to use up."""
    made = clone(editor, pl.DataFrame({"op": functions, "anchor": functions, "copy": arange(len(functions))})).ops
    return ints(made.filter(ints(made, "original") == functions[ints(made, "copy")]), "clone")


def inline_calls(editor: Editor, calls: pl.DataFrame, *, cast: bool = True) -> None:
    """Replaces each call `op` by the body of its `function`, which is erased: copy a function that must stay.

    A call has as many operands and results as its function. Where their types differ, a `tf.Cast` goes between,
    unless `cast` is false. A body of several blocks must have the call's very types, and splits the call's block.
    None of the functions may hold one of the calls.
    """
    tables = editor.tables
    branching = tables.region_blocks.counts[tables.op_regions.nth(ints(calls, "function"), 0)] > 1
    if not branching.all():
        _inline_block(editor, calls.filter(~branching), cast)
    if branching.any():
        _inline_blocks(editor, calls.filter(branching))
    erase(editor, calls["function"])


def _inline_block(editor: Editor, calls: pl.DataFrame, cast: bool) -> None:
    tables, ops, functions = editor.tables, ints(calls, "op"), ints(calls, "function")
    arguments, returns = tables.block_arguments.of(tables.entry_block(functions)), editor.terminators(functions)
    if cast:
        cast_operands(editor, editor.operands(ops).with_columns(wanted=tables.values["type"].gather(arguments)))
        cast_operands(editor, editor.operands(returns).with_columns(wanted=editor.results(ops)["type"]))
    replace_uses(editor, editor.operands(ops).select(value=arguments, by="value"))
    move_regions(editor, calls.select(op="function", region=0, to="op"))
    inline_region(editor, ops)


def _inline_blocks(editor: Editor, calls: pl.DataFrame) -> None:
    """The function's first block continues the call's, and its returns branch to a new block with the rest."""
    tables = editor.tables
    block, position = ints(tables.ops, "block"), ints(tables.ops, "position")
    places = pair(block, position)
    calls = calls[np.argsort(places[ints(calls, "op")])]
    ops, regions = ints(calls, "op"), tables.op_regions.nth(ints(calls, "function"), 0)
    entries, rests = tables.region_blocks.nth(regions, 0), _splice_blocks(editor, block[ops], regions)

    neighbours = tables.block_ops.of(np.unique(block[ops]))
    after = np.searchsorted(places[ops], places[neighbours]) - 1
    follows = lookup(block[ops], after) == block[neighbours]
    move(editor, pl.DataFrame({"op": neighbours[follows], "block": rests[after[follows]]}))
    anchors = np.repeat(ops, tables.block_ops.counts[entries])
    move(editor, pl.DataFrame({"op": tables.block_ops.of(entries), "anchor": anchors}))

    ends = tables.block_ops.last(tables.region_blocks.of(regions))
    returns = pl.DataFrame({"op": ends, "block": np.repeat(rests, tables.region_blocks.counts[regions])})
    returns = returns.filter(tables.named("func.return")[ends])
    strip_attributes(editor, returns["op"])
    rename(editor, returns.select("op", name=pl.lit("cf.br")))
    targets = rows("successors", op=returns["op"], index=0, block=returns["block"])
    editor.update("branches added", len(targets), successors=appended(editor.tables.successors, targets))

    results = editor.results(ops)
    received = add_arguments(editor, results.select("type", block=np.repeat(rests, tables.op_results.counts[ops])))
    replace_uses(editor, editor.operands(ops).select(value=tables.block_arguments.of(entries), by="value"))
    replace_uses(editor, results.select("value", by=received))
    erase(editor, ops)


def _splice_blocks(editor: Editor, blocks: Ints, regions: Ints) -> Ints:
    """Puts after each block all but the first of a region's blocks, and then a new one, which is returned."""
    tables = editor.tables
    region, index = ints(tables.blocks, "region"), ints(tables.blocks, "index")
    new = arange(len(blocks)) + len(region)
    # Shifting the list by one drops each region's first block, and leaves a place after its last.
    spliced, counts = np.roll(tables.region_blocks.of(regions), -1), tables.region_blocks.counts[regions]
    spliced[offsets(counts)[1:] - 1] = new
    staying = tables.region_blocks.of(np.unique(region[blocks]))
    behind = np.concatenate([staying, np.repeat(blocks, counts)])
    order = np.argsort(pair(region[behind], index[behind]), kind="stable")
    listed, owners = np.concatenate([staying, spliced])[order], region[behind[order]]
    table = appended(tables.blocks, rows("blocks", region=region[blocks], index=0, label=None))
    table = with_cells(table, listed, region=owners, index=rank_in_run(owners))
    editor.update("blocks split", len(new), blocks=table)
    return new
