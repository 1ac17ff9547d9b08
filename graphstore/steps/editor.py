"""The tables while steps change them."""

from collections import Counter

import numpy as np
import polars as pl

from graphstore.ir.arrays import Ints, arange, ints, lookup, mask_of, spans, where
from graphstore.ir.combine import compact
from graphstore.ir.tables import Tables

Ids = Ints | pl.Series


class Editor:
    """Also looks up the parts of ops that a query has found."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.changes: Counter[str] = Counter()

    def update(self, change: str, count: int, **frames: pl.DataFrame) -> None:
        """For steps alone: replaces tables, and counts the change for the pass's report."""
        self.tables = self.tables.replace(**frames)
        self.changes += {change: count}

    def operands(self, ops: Ids) -> pl.DataFrame:
        """The `op`, `index`, `value` and `type` of the ops' operands, in order."""
        uses = self.tables.uses[self.tables.op_uses.of(np.asarray(ops))]
        return uses.with_columns(self.tables.values["type"].gather(uses["value"]))

    def results(self, ops: Ids) -> pl.DataFrame:
        """The `op`, `index`, `value` and `type` of the ops' results, in order."""
        values = self.tables.op_results.of(np.asarray(ops))
        return self.tables.values.select("op", "index", "type")[values].with_columns(value=values)

    def bodies(self, ops: Ids, region: int = 0) -> pl.DataFrame:
        """Each `op` in the first block of a region of the ops, with that `holder`; in order, without terminators."""
        groups, blocks = self.tables.block_ops, self.tables.entry_block(np.asarray(ops), region)
        counts = np.maximum(lookup(groups.counts, blocks, 0) - 1, 0)
        inner = groups.rows[spans(groups.starts[blocks], counts)]
        return pl.DataFrame({"op": inner, "holder": np.repeat(ops, counts)}).cast(pl.Int32)

    def producers(self, values: Ids) -> Ints:
        """By value: the op that defines it, or NONE for an argument."""
        return lookup(ints(self.tables.values, "op"), np.asarray(values))

    def enclosing(self, ops: Ids, holders: Ids) -> Ints:
        """By op: the innermost of the holders that is it or holds it, or NONE."""
        nearest = self.tables.layout.nearest(mask_of(np.asarray(holders), len(self.tables.ops)))
        return np.take(nearest, ops)

    def use_counts(self) -> Ints:
        """For every value."""
        return np.bincount(ints(self.tables.uses, "value"), minlength=len(self.tables.values))

    def terminators(self, ops: Ids, region: int = 0) -> Ints:
        return self.tables.terminator(np.asarray(ops), region)

    def finish(self) -> Tables:
        """The tables, compact. Raises if the steps have left a use without its value."""
        tables, live = self.tables, self.tables.layout.live
        if len(dangling := where(~lookup(live, tables.value_owner, False)[ints(tables.uses, "value")])):
            op, index, lost = tables.uses.row(int(dangling[0]))
            name = tables.values.item(lost, "name") or f"its operand {index}"
            raise tables.error(op, f"still uses {name}, which was erased")
        self.tables = compact(tables)
        return self.tables


def appended(table: pl.DataFrame, new_rows: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([table, new_rows], rechunk=True)


def with_cells(table: pl.DataFrame, rows: Ints, **columns: Ints | pl.Series | int) -> pl.DataFrame:
    """The table, with some rows' cells changed."""
    changed = []
    for name, cells in columns.items():
        if isinstance(cells, pl.Series) and not cells.dtype.is_integer():
            sources = arange(len(table))
            sources[rows] = arange(len(rows)) + len(table)
            changed.append(pl.concat([table[name], cells.cast(table[name].dtype)]).gather(sources).rechunk())
        else:
            column = ints(table, name).copy()
            column[rows] = cells
            changed.append(pl.Series(name, column))
    return table.with_columns(changed)
