"""The step that puts a function's body in the place of a call."""

import polars as pl

from graphstore.ir.arrays import ints
from graphstore.steps.copying import insert
from graphstore.steps.editor import Editor
from graphstore.steps.operands import replace_uses, set_operands
from graphstore.steps.placement import erase
from graphstore.steps.regions import inline_region, move_regions

_CAST = '%cast = "tf.Cast"(%value) <{Truncate = false}> : ($value) -> $wanted'


def inline_calls(editor: Editor, calls: pl.DataFrame) -> None:
    """Replaces each call `op` by the one block of its `function`, which is erased: clone a function that must stay.

    A call has as many operands and results as its function. Where their types differ, a `tf.Cast` goes between.
    None of the functions may hold one of the calls.
    """
    tables, ops, functions = editor.tables, ints(calls, "op"), ints(calls, "function")
    arguments, returns = tables.block_arguments.of(tables.entry_block(functions)), editor.terminators(functions)
    _cast(editor, editor.operands(ops).with_columns(wanted=tables.values["type"].gather(arguments)))
    _cast(editor, editor.operands(returns).with_columns(wanted=editor.results(ops)["type"]))
    replace_uses(editor, editor.operands(ops).select(value=arguments, by="value"))
    move_regions(editor, calls.select(op="function", region=0, to="op"))
    inline_region(editor, ops)
    erase(editor, functions)


def _cast(editor: Editor, operands: pl.DataFrame) -> None:
    if len(operands := operands.filter(pl.col("type") != pl.col("wanted"))):
        casts = insert(editor, _CAST, operands.select("value", "wanted", anchor="op"))
        set_operands(editor, operands.with_columns(value=casts["cast"]))
