"""The values that regions use from outside."""

import numpy as np
import polars as pl

from graphstore.ir.arrays import ints, spans
from graphstore.steps.editor import Editor, Ids, with_cells
from graphstore.steps.values import add_arguments


def captured_uses(editor: Editor, ops: Ids) -> pl.DataFrame:
    """Each `use`, in a `region` of an `op`, of a `value` from outside. As in MLIR, nested users come first."""
    tables, layout, ops = editor.tables, editor.tables.layout, np.asarray(ops)
    sizes = layout.last[ops] - layout.pre[ops]
    users, holders = layout.order[spans(layout.pre[ops] + 1, sizes)], np.repeat(np.arange(len(ops)), sizes)
    postorder = np.lexsort((layout.post[users], holders))
    users = users[postorder]
    uses, holders = tables.op_uses.of(users), ops[np.repeat(holders, tables.op_uses.counts[users])]
    values = ints(tables.uses, "value")[uses]
    outer = ~layout.contains(holders, tables.block_owner[tables.value_block[values]])
    uses, holders = uses[outer], holders[outer]
    children = layout.ancestor_at(ints(tables.uses, "op")[uses], layout.depth[holders] + 1)
    regions = ints(tables.regions, "index")[ints(tables.blocks, "region")[ints(tables.ops, "block")[children]]]
    return pl.DataFrame({"op": holders, "region": regions, "use": uses, "value": values[outer]}).cast(pl.Int32)


def captures(editor: Editor, ops: Ids) -> pl.DataFrame:
    """The `op`, `value` and `type` of what the ops' regions use from outside, once each, in the order of first use."""
    return _distinct(editor, captured_uses(editor, ops))


def _distinct(editor: Editor, uses: pl.DataFrame) -> pl.DataFrame:
    values = uses.select("op", "value").unique(maintain_order=True)
    return values.with_columns(editor.tables.values["type"].gather(values["value"]))


def isolate(editor: Editor, ops: Ids) -> pl.DataFrame:
    """Gives every region of each op one more argument for each of the op's `captures`, to use in its place.

    Returns the captures, for the caller to pass in. None of the ops may hold another.
    """
    uses = captured_uses(editor, ops)
    values = _distinct(editor, uses)
    arguments = values.join(regions_of(editor, ops), on="op", maintain_order="left")
    blocks = editor.tables.entry_block(ints(arguments, "op"), ints(arguments, "region"))
    arguments = arguments.with_columns(block=blocks).filter(pl.col("block") >= 0)
    arguments = arguments.with_columns(by=add_arguments(editor, arguments))
    redirect(editor, uses.join(arguments, on=["op", "region", "value"]))
    return values


def redirect(editor: Editor, uses: pl.DataFrame) -> None:
    """Makes each `use` that `captured_uses` gave one of the value `by`."""
    if len(uses):
        table = with_cells(editor.tables.uses, ints(uses, "use"), value=ints(uses, "by"))
        editor.update("uses replaced", len(uses), uses=table)


def regions_of(editor: Editor, ops: Ids) -> pl.DataFrame:
    """The `op` and the number (`region`) of the ops' regions, in order."""
    regions = editor.tables.op_regions.of(np.asarray(ops))
    return editor.tables.regions[regions].rename({"index": "region"})
