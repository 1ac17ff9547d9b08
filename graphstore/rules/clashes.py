"""Which matches of a rule may spoil each other, from the ops and values that each reads and writes.

The keys are those of `footprint`: twice an op's id, or one more than twice a value's.
"""

import numpy as np
import polars as pl

from graphstore.derived.dataflow import uses_through_islands
from graphstore.ir.arrays import NONE, Groups, arange, codes, ints, lookup, mask_of, pair, run_starts, spans
from graphstore.ir.tables import Tables
from graphstore.kernels.conflicts import Clash, Keyed
from graphstore.rules.footprint import Footprint
from graphstore.rules.matches import ids_in, subjects
from graphstore.rules.rule import VALUE, Rule


def clashes(rule: Rule, footprint: Footprint, tables: Tables, matches: pl.DataFrame) -> list[Clash]:
    """Without any, no match writes what an earlier one has read or written, so they can be made last to first."""
    named = Keyed.joined(
        [(_values if kind == VALUE else _ops)(ids_in(matches, column)) for column, kind in rule.id_columns.items()]
    )
    read = Keyed.joined([named, _keys_in(matches, footprint.seen)])
    destroyed, forwarded = _written(rule, tables, matches)
    written = Keyed.joined([destroyed, forwarded])
    found = [Clash(written, Keyed.joined([read, written])), Clash(read, destroyed)]
    if not footprint.is_local:
        # Then any change in a program may matter to any match in it.
        programs = Keyed(arange(len(matches)), tables.layout.program[subjects(rule, tables, matches)])
        found.append(Clash(programs, programs))
    elif footprint.watched:
        watched, disturbed = _keys_in(matches, footprint.watched), _around(tables, written, named)
        found += [Clash(watched, disturbed), Clash(disturbed, watched)]
    return found


def _written(rule: Rule, tables: Tables, matches: pl.DataFrame) -> tuple[Keyed, Keyed]:
    """What is destroyed for whoever read it, and the values that are only forwarded to others of their type."""
    destroyed, forwards, types = [], [], codes(tables.values["type"])
    for step in rule.steps:
        subject = ids_in(matches, step.column)
        if step.kind == "replace":
            by = matches[step.arguments["by"]].gather(subject.edits)
            new = by.fill_null(NONE).to_numpy() if by.dtype.is_integer() else np.full(len(by), NONE)
            same = types[subject.keys] == lookup(types, new)
            destroyed += [_ops(Keyed(subject.edits, tables.value_owner[subject.keys])), _values(subject.only(~same))]
            forwards.append(subject.only(same))
        else:
            destroyed.append(_ops(subject))
    forwarded = Keyed.joined(forwards)
    erased = Keyed.joined([ids_in(matches, step.column) for step in rule.steps if step.kind == "erase"])
    results = _spread(erased, tables.op_results)
    lost = results.only(~mask_of(forwarded.keys, len(types))[results.keys])
    return _distinct(Keyed.joined([*destroyed, _values(lost), _ops(_nested(tables, erased))])), _values(forwarded)


def _around(tables: Tables, written: Keyed, named: Keyed) -> Keyed:
    """The keys whose neighbourhood changes: what is written, what is next to that, and what gains a use."""
    uses = uses_through_islands(tables)
    user, used = ints(uses, "op"), ints(uses, "value")
    ops = _ids(written, remainder=0)
    operands = _spread(ops, Groups.by_row(user, len(tables.ops)))
    results = _spread(ops, tables.op_results)
    users = _spread(results, Groups.by_row(used, len(tables.values)))
    values = Keyed.joined([Keyed(operands.edits, used[operands.keys]), results, _ids(named, remainder=1)])
    neighbours = [Keyed(values.edits, ints(tables.values, "op")[values.keys]), Keyed(users.edits, user[users.keys])]
    return Keyed.joined([written, _values(values), *(_ops(part.only(part.keys != NONE)) for part in neighbours)])


def _nested(tables: Tables, ops: Keyed) -> Keyed:
    layout = tables.layout
    counts = layout.last[ops.keys] - layout.pre[ops.keys]
    return Keyed(np.repeat(ops.edits, counts), layout.order[spans(layout.pre[ops.keys] + 1, counts)])


def _keys_in(matches: pl.DataFrame, columns: list[str]) -> Keyed:
    found = Keyed.joined([ids_in(matches, column) for column in columns])
    return found.only(found.keys != NONE)


def _ops(ids: Keyed) -> Keyed:
    return Keyed(ids.edits, ids.keys * 2)


def _values(ids: Keyed) -> Keyed:
    return Keyed(ids.edits, ids.keys * 2 + 1)


def _ids(keyed: Keyed, remainder: int) -> Keyed:
    """Those of the ops, or with a remainder of 1 of the values."""
    edits, keys = keyed.only(keyed.keys & 1 == remainder)
    return Keyed(edits, keys >> 1)


def _spread(owners: Keyed, groups: Groups) -> Keyed:
    return Keyed(np.repeat(owners.edits, groups.counts[owners.keys]), groups.of(owners.keys))


def _distinct(keyed: Keyed) -> Keyed:
    pairs = np.sort(pair(*keyed))
    pairs = pairs[run_starts(pairs)]
    return Keyed((pairs >> 32).astype(np.int32), pairs.astype(np.int32))
