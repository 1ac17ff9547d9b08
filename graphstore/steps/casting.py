"""The steps that put a `tf.Cast` between a value and its users, where two types differ."""

import numpy as np
import polars as pl

from graphstore.ir.arrays import distinct, firsts, intern
from graphstore.steps.copying import insert
from graphstore.steps.editor import Editor
from graphstore.steps.operands import replace_uses, set_operands
from graphstore.steps.values import set_types
from graphstore.syntax.canonical import same_type

_CAST = '%cast = "tf.Cast"(%value) <{Truncate = false}> : ($value) -> $wanted'


def cast_operands(editor: Editor, operands: pl.DataFrame) -> None:
    """Casts the operand `index` of each `op`, which is `value`, to the type `wanted`."""
    if len(operands := _differing(editor, operands)):
        casts = insert(editor, _CAST, operands.select("value", "wanted", anchor="op"))
        set_operands(editor, operands.with_columns(value=casts["cast"]))


def cast_results(editor: Editor, results: pl.DataFrame) -> None:
    """Gives the result `value` of each `op` the type `wanted`. Its users get it cast back to the type that it had."""
    if len(results := _differing(editor, results)):
        casts = insert(editor, _CAST, results.select("value", wanted="type", anchor="op", side=pl.lit("after")))
        replace_uses(editor, results.select("value", by=casts["cast"]))
        set_operands(editor, casts.select("op", index=0, value=results["value"]))
        set_types(editor, results.select("value", type="wanted"))


def _differing(editor: Editor, values: pl.DataFrame) -> pl.DataFrame:
    values = values.with_columns(editor.tables.values["type"].gather(values["value"]))
    values = values.filter(pl.col("type").cast(pl.String) != pl.col("wanted").cast(pl.String))
    kinds = intern(*(distinct(values[column])[0] for column in ("type", "wanted")))
    same = np.array([same_type(*types) for types in values["type", "wanted"][firsts(kinds)].rows()], dtype=bool)
    return values.filter(~same[kinds])
