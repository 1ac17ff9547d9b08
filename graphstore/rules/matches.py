"""A rule's matches: checking them, and working out which of them may be applied together."""

import numpy as np
import polars as pl

from graphstore.derived.dataflow import uses_through_islands
from graphstore.errors import Error
from graphstore.ir.arrays import NONE, Groups, Ints, codes, ints, lookup, where
from graphstore.ir.tables import Tables
from graphstore.kernels.conflicts import Accesses
from graphstore.rules.footprint import Footprint
from graphstore.rules.rule import OP, VALUE, Rule

# Pairs of a match's row and a key.
_Pairs = tuple[Ints, Ints]


def ids_in(matches: pl.DataFrame, column: str) -> _Pairs:
    """The rows with an id in the column, and those ids. A row may list several, or name a template's value."""
    cells = matches.select(cell=column).with_row_index("row")
    if isinstance(cells["cell"].dtype, pl.List):
        cells = cells.explode("cell")
    cells = cells.drop_nulls() if cells["cell"].dtype.is_integer() else cells.clear().cast(pl.Int64)
    return ints(cells.cast(pl.Int64), "row"), ints(cells.cast(pl.Int64), "cell")


def check_ids(rule: Rule, tables: Tables, matches: pl.DataFrame) -> None:
    alive = {OP: tables.layout.live, VALUE: lookup(tables.layout.live, tables.value_owner, False)}
    for column, kind in rule.id_columns.items():
        type, ids = matches[column].dtype, ids_in(matches, column)[1]
        may_name = type == pl.String and kind == VALUE and column.startswith(("by", "operand")) and rule.template
        may_list = column.startswith("erase") and isinstance(type, pl.List) and type.inner.is_integer()
        is_empty = matches[column].null_count() == len(matches)
        in_range = (ids >= 0) & (ids < len(alive[kind]))
        if not (type.is_integer() or may_name or may_list or is_empty) or not (
            in_range.all() and alive[kind][ids].all()
        ):
            raise Error(f"{rule.query.file}: the column {column} must hold ids of {kind} nodes, such as n.id")


def subjects(rule: Rule, tables: Tables, matches: pl.DataFrame) -> Ints:
    """For each match, the op that its last step is about, or NONE if it has no step to make."""
    found = np.full(len(matches), NONE)
    for step in rule.steps:
        rows, ids = ids_in(matches, step.column)
        found[rows] = tables.value_owner[ids] if rule.id_columns[step.column] == VALUE else ids
    return found


def accesses(rule: Rule, footprint: Footprint, tables: Tables, matches: pl.DataFrame) -> tuple[Accesses, int]:
    """What each match reads and writes, and how many keys there are."""
    keys = 2 * max(len(tables.ops), len(tables.values))

    def keyed(column: str) -> _Pairs:
        rows, ids = ids_in(matches, column)
        return rows, ids * 2 + (rule.id_columns[column] == VALUE)

    changed: list[_Pairs] = []
    forwarded: list[_Pairs] = []
    for step in rule.steps:
        rows, ids = ids_in(matches, step.column)
        if step.kind == "replace":
            changed.append((rows, tables.value_owner[ids] * 2))
            by = matches[step.arguments["by"]].gather(rows)
            types = codes(tables.values["type"])
            same = types[ids] == lookup(types, by.fill_null(NONE).to_numpy()) if by.dtype.is_integer() else rows < 0
            forwarded.append((rows[same], ids[same] * 2 + 1))
            changed.append((rows[~same], ids[~same] * 2 + 1))
        else:
            changed.append((rows, ids * 2))
    erased = _joined([ids_in(matches, step.column) for step in rule.steps if step.kind == "erase"])
    result_rows, results = _spread(erased, tables.op_results)
    kept = np.isin(results * 2 + 1, _joined(forwarded)[1])
    changed += [(result_rows[~kept], results[~kept] * 2 + 1), _nested(tables, erased)]

    named = [keyed(column) for column in rule.id_columns]
    seen = [ids_in(matches, column) for column in footprint.seen]
    watches = [ids_in(matches, column) for column in footprint.watched]
    disturbs = [_around(tables, _joined(changed + forwarded), _joined(named))] if watches else []
    if not footprint.is_local:
        # Then any change in a program may matter to any match in it.
        whole = (
            np.arange(len(matches)),
            tables.layout.roots[tables.layout.program[subjects(rule, tables, matches)]] * 2,
        )
        watches, disturbs = [whole], [whole]
    kinds = (named + seen, changed + forwarded, changed, watches, disturbs)
    return Accesses(*(_grouped(_joined(pairs), len(matches)) for pairs in kinds)), keys


def _joined(pairs: list[_Pairs]) -> _Pairs:
    nothing = np.zeros(0, dtype=np.int64)
    rows, keys = (np.concatenate([nothing, *(pair[side] for pair in pairs)]) for side in (0, 1))
    return rows[keys >= 0], keys[keys >= 0]


def _grouped(pairs: _Pairs, count: int) -> Groups:
    groups = Groups.by_row(pairs[0], count)
    return Groups(groups.starts, pairs[1][groups.rows])


def _spread(pairs: _Pairs, groups: Groups) -> _Pairs:
    return np.repeat(pairs[0], groups.counts[pairs[1]]), groups.of(pairs[1])


def _nested(tables: Tables, ops: _Pairs) -> _Pairs:
    layout = tables.layout
    subtrees = [
        np.arange(layout.pre[op], layout.last[op] + 1) for op in ops[1][layout.last[ops[1]] > layout.pre[ops[1]]]
    ]
    rows = ops[0][layout.last[ops[1]] > layout.pre[ops[1]]]
    return _joined([(np.full(len(pre), row), layout.order[pre] * 2) for row, pre in zip(rows, subtrees, strict=True)])


def _around(tables: Tables, written: _Pairs, named: _Pairs) -> _Pairs:
    """The keys whose neighbourhood changes: what is written, what is next to that, and what gains a use."""
    uses = uses_through_islands(tables)
    user, used = ints(uses, "op"), ints(uses, "value")
    ops = (written[0][written[1] % 2 == 0], written[1][written[1] % 2 == 0] // 2)
    operand_rows, operand_uses = _spread(ops, Groups.by_row(user, len(tables.ops)))
    results = _spread(ops, tables.op_results)
    user_rows, result_uses = _spread(results, Groups.by_row(used, len(tables.values)))
    gaining = where(named[1] % 2 == 1)
    rows, values = _joined([(operand_rows, used[operand_uses]), results, (named[0][gaining], named[1][gaining] // 2)])
    producers = ints(tables.values, "op")[values]
    return _joined([written, (rows, values * 2 + 1), (rows, producers * 2), (user_rows, user[result_uses] * 2)])
