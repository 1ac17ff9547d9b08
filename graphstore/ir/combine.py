"""Whole-table operations: dropping what is erased, choosing programs, and joining sets of them."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from graphstore.ir.arrays import Ints, arange, ints, inverse, lookup, where
from graphstore.ir.tables import SCHEMAS, Tables, references
from graphstore.threads import mapped_ahead


def renumbered(table: str, frame: pl.DataFrame, new_ids: Mapping[str, Ints]) -> pl.DataFrame:
    """The rows, with the ids in them translated by `new_ids`, which has an array for some of the tables."""
    return frame.with_columns(
        pl.Series(column, lookup(new_ids[target], ints(frame, column)), pl.Int32)
        for column, target in references(table).items()
        if target in new_ids
    )


def compact(tables: Tables) -> Tables:
    """The same programs without erased rows, and with each op's id its place in preorder."""
    order = tables.layout.order
    if np.array_equal(order, arange(len(tables.ops))):
        return tables
    compacted, live = _keep(tables, arange(len(tables.programs)), order), tables.layout.live
    blocks, regions = where(live[tables.block_owner]), where(live[ints(tables.regions, "op")])
    return compacted.knowing(tables.layout.compacted(blocks, regions))


def select(tables: Tables, chosen: Sequence[int]) -> Tables:
    """Some programs of compact tables, in the order given."""
    programs = np.array(chosen, dtype=np.int32)
    if np.array_equal(programs, arange(len(tables.programs))):
        return tables
    layout = tables.layout
    ranges = [np.arange(root, layout.last[root] + 1) for root in layout.roots[programs]]
    return _keep(tables, programs, np.concatenate([arange(0), *ranges]))


def select_named(tables: Tables, names: Sequence[str]) -> Tables:
    places = {name: place for place, name in enumerate(tables.programs["name"])}
    return select(tables, [places[name] for name in names])


def owning_programs(tables: Tables, table: str) -> Ints:
    """For each row of a table."""
    if table == "definitions":
        return ints(tables.definitions, "program")
    owners = {"blocks": tables.block_owner, "values": tables.value_owner}
    return tables.layout.program[owners[table] if table in owners else ints(tables.frame(table), "op")]


def grouped(tables: Tables) -> Tables:
    """The same compact tables, with each program's rows together, as its ops are."""
    orders = {}
    for table in ("regions", "blocks", "values", "attributes", "definitions") if len(tables.programs) > 1 else ():
        programs = owning_programs(tables, table)
        if (programs[1:] < programs[:-1]).any():
            orders[table] = np.argsort(programs, kind="stable")
    if not orders:
        return tables
    new_ids = {table: inverse(order, len(order)) for table, order in orders.items()}
    frames = {
        table: tables.frame(table)[orders[table]] if table in orders else tables.frame(table) for table in SCHEMAS
    }
    return Tables.of({table: renumbered(table, frame, new_ids) for table, frame in frames.items()}, tables.texts)


def replace_programs(tables: Tables, new: Tables) -> Tables:
    """The tables with the new programs: each in the place of the one of its name, or else at the end."""
    old_names, new_names = (part.programs["name"].to_list() for part in (tables, new))
    if old_names == new_names:
        return new
    places = {name: place for place, name in enumerate([*old_names, *new_names])}
    return select(concatenate([tables, new]), list(places.values()))


def _keep(tables: Tables, programs: Ints, ops: Ints) -> Tables:
    new_ids = {"programs": inverse(programs, len(tables.programs)), "ops": inverse(ops, len(tables.ops))}
    kept_op = new_ids["ops"] >= 0
    kept = {
        "programs": programs,
        "ops": ops,
        "blocks": where(kept_op[tables.block_owner]),
        "values": where(lookup(kept_op, tables.value_owner, False)),
        "definitions": where(new_ids["programs"][ints(tables.definitions, "program")] >= 0),
    }
    for table in ("regions", "uses", "successors", "attributes"):
        kept[table] = where(kept_op[ints(tables.frame(table), "op")])
    for table in ("regions", "blocks", "values"):
        new_ids[table] = inverse(kept[table], len(tables.frame(table)))
    each = mapped_ahead(lambda table: renumbered(table, tables.frame(table)[kept[table]], new_ids), SCHEMAS)
    frames = dict(zip(SCHEMAS, each, strict=True))
    names = set(frames["programs"]["name"])
    return Tables.of(frames, {name: text for name, text in tables.texts.items() if name in names})


def concatenate(parts: Sequence[Tables]) -> Tables:
    """All the programs of the parts, in order."""
    parts = [part for part in parts if len(part.programs)]
    if len(parts) <= 1:
        return parts[0] if parts else Tables.empty()
    before = dict.fromkeys(SCHEMAS, 0)
    frames: dict[str, list[pl.DataFrame]] = {table: [] for table in SCHEMAS}
    for part in parts:
        new_ids = {table: arange(len(part.frame(table))) + before[table] for table in SCHEMAS}
        for table in SCHEMAS:
            frames[table].append(renumbered(table, part.frame(table), new_ids))
            before[table] += len(part.frame(table))
    texts = {name: text for part in parts for name, text in part.texts.items()}
    return Tables.of({table: pl.concat(frames[table], rechunk=True) for table in SCHEMAS}, texts)
