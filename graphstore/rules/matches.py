"""The ids in a rule's matches."""

import numpy as np
import polars as pl

from graphstore.errors import Error
from graphstore.ir.arrays import NONE, Ints, ints, lookup
from graphstore.ir.tables import Tables
from graphstore.kernels.conflicts import Keyed
from graphstore.rules.rule import OP, VALUE, Rule


def ids_in(matches: pl.DataFrame, column: str) -> Keyed:
    """The rows with an id in the column, and those ids. A row may list several, or name a template's value."""
    cells = matches.select(cell=column).with_row_index("row")
    if isinstance(cells["cell"].dtype, pl.List):
        cells = cells.explode("cell")
    cells = cells.drop_nulls() if cells["cell"].dtype.is_integer() else cells.clear().cast(pl.Int64)
    return Keyed(ints(cells, "row").view(np.int32), cells["cell"].cast(pl.Int64).to_numpy())


def check_ids(rule: Rule, tables: Tables, matches: pl.DataFrame) -> None:
    alive = {OP: tables.layout.live, VALUE: lookup(tables.layout.live, tables.value_owner, False)}
    for column, kind in rule.id_columns.items():
        type, ids = matches[column].dtype, ids_in(matches, column).keys
        may_name = type == pl.String and kind == VALUE and column.startswith(("by", "operand")) and rule.template
        may_list = column.startswith("erase") and isinstance(type, pl.List) and type.inner.is_integer()
        is_empty = matches[column].null_count() == len(matches)
        in_range = (ids >= 0) & (ids < len(alive[kind]))
        are_alive = in_range.all() and alive[kind][ids].all()
        if not (are_alive and (type.is_integer() or may_name or may_list or is_empty)):
            raise Error(f"{rule.query.file}: the column {column} must hold ids of {kind} nodes, such as n.id")


def subjects(rule: Rule, tables: Tables, matches: pl.DataFrame) -> Ints:
    """For each match, the op that its last step is about, or NONE if it has no step to make."""
    found = np.full(len(matches), NONE)
    for step in rule.steps:
        rows, ids = ids_in(matches, step.column)
        found[rows] = tables.value_owner[ids] if rule.id_columns[step.column] == VALUE else ids
    return found
