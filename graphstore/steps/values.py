"""Steps that change results and block arguments."""

import numpy as np
import polars as pl

from graphstore.ir.arrays import NONE, Groups, Ints, arange, codes, ints, mask_of, pair, rank_in_run, where
from graphstore.ir.tables import rows
from graphstore.steps.attributes import respelled
from graphstore.steps.editor import Editor, Ids, appended, with_cells


def add_results(editor: Editor, results: pl.DataFrame) -> Ints:
    """Gives each `op` a result of `type`, ahead of its present result `index` or else last. Returns the values.

    A `name` column, such as `%x`, names them.
    """
    return _add(editor, results, "op", editor.tables.op_results, ints(results, "op"))


def add_arguments(editor: Editor, arguments: pl.DataFrame) -> Ints:
    """The same as `add_results`, for the arguments of each `block`."""
    tables = editor.tables
    return _add(editor, arguments, "block", tables.block_arguments, tables.block_owner[ints(arguments, "block")])


def _add(editor: Editor, new: pl.DataFrame, owner: str, present: Groups, ops: Ints) -> Ints:
    tables = editor.tables
    added = arange(len(new)) + len(tables.values)
    if not len(new):
        return added
    owners = ints(new, owner)
    ahead_of = ints(new, "index") if "index" in new.columns else present.counts[owners]
    columns = {"op": NONE, "block": NONE, owner: owners, "name": new.get_column("name", default=None)}
    types = respelled(tables, ops, new["type"])
    values = appended(tables.values, rows("values", **columns, index=0, type=types, member=0, location=None))
    old = present.of(where(mask_of(owners, len(present.counts))))
    keys = np.concatenate([ints(values, "index")[old] * 2 + 1, ahead_of * 2])
    counted = _counted_anew(values, owner, np.concatenate([old, added]), keys)
    editor.update("results added" if owner == "op" else "arguments added", len(new), values=counted)
    return added


def erase_values(editor: Editor, values: Ids) -> None:
    """Erases results or block arguments. By the end of the pass, nothing may use them."""
    erased = where(mask_of(np.asarray(values), len(editor.tables.values)))
    if len(erased):
        table = with_cells(editor.tables.values, erased, op=NONE, block=NONE)
        for owner in ("op", "block"):
            owners = ints(table, owner)
            siblings = where(np.isin(owners, ints(editor.tables.values, owner)[erased]) & (owners != NONE))
            table = _counted_anew(table, owner, siblings, ints(table, "index")[siblings])
        editor.update("values erased", len(erased), values=table)


def _counted_anew(table: pl.DataFrame, owner: str, values: Ints, keys: Ints) -> pl.DataFrame:
    values = values[np.argsort(pair(ints(table, owner)[values], keys), kind="stable")]
    return with_cells(table, values, index=rank_in_run(ints(table, owner)[values]))


def set_types(editor: Editor, types: pl.DataFrame) -> None:
    """Gives each `value` the `type`, which is MLIR text."""
    tables, values = editor.tables, ints(types, "value")
    new = respelled(tables, tables.value_owner[values], types["type"])
    if changed := np.count_nonzero(codes(tables.values["type"])[values] != codes(new)):
        editor.update("types set", int(changed), values=with_cells(tables.values, values, type=new))
