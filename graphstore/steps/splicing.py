"""A step that inserts MLIR text with any number of inputs and outputs."""

from typing import NamedTuple

import polars as pl

from graphstore.ir.arrays import arange, ints
from graphstore.steps.copying import insert
from graphstore.steps.editor import Editor
from graphstore.steps.operands import replace_uses
from graphstore.steps.regions import inline_region


class Spliced(NamedTuple):
    ops: pl.DataFrame
    """The `row` and `op` of each block's own ops, in order."""
    values: pl.DataFrame
    """The `row`, `index` and `value` of what each block's terminator gave."""


def splice(editor: Editor, blocks: pl.DataFrame, arguments: pl.DataFrame) -> Spliced:
    """Puts the ops of each block, which is MLIR `text` from its label to its terminator, at its place.

    `arguments` has the `value` for each argument of the block in a `row`, in order. The terminators are left out.
    """
    holders = ints(insert(editor, '"spliced.block"() ({\n$text\n}) : () -> ()', blocks), "op")
    tables, rows = editor.tables, arange(len(blocks))
    bodies, terminators = tables.entry_block(holders), tables.terminator(holders)
    given = arguments.sort("row", maintain_order=True)["value"]
    replace_uses(editor, pl.DataFrame({"value": tables.block_arguments.of(bodies), "by": given}))
    ops = editor.bodies(holders).select("op", row=rows.repeat(tables.block_ops.counts[bodies] - 1))
    values = editor.operands(terminators).select("index", "value", row=rows.repeat(tables.op_uses.counts[terminators]))
    inline_region(editor, holders)
    return Spliced(ops, values)
