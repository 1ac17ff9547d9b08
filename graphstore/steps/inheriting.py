"""The step that gives an op the attributes of another."""

import numpy as np
import polars as pl

from graphstore.ir.arrays import distinct, ints
from graphstore.steps.attributes import set_attributes
from graphstore.steps.editor import Editor
from graphstore.syntax import canonical


def copy_attributes(editor: Editor, copies: pl.DataFrame, only: str | None = None) -> None:
    """Gives each `op` the attributes of its `source`, or those whose name matches the regular expression `only`."""
    groups, sources = editor.tables.op_attributes, ints(copies, "source")
    attributes = editor.tables.attributes[groups.of(sources)]
    numbers, keys = distinct(attributes["name"])
    names = pl.Series([canonical.unquote(key) if key.startswith('"') else key for key in keys], dtype=pl.String)
    copied = attributes.with_columns(
        op=np.repeat(ints(copies, "op"), groups.counts[sources]), name=names.gather(numbers)
    )
    set_attributes(editor, copied if only is None else copied.filter(pl.col("name").str.contains(only)))
