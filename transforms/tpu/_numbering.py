"""The names that MLIR's printer gives to values and blocks, which have none of their own there."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from graphstore.ir.arrays import NONE, Ints, Mask, arange, firsts, intern, ints, lookup, offsets, rank_in_run, where
from graphstore.ir.tables import TEXT, Tables
from graphstore.syntax import canonical

_INTEGER = re.compile(r"(-?\d+) : (?:index|([su]?i\d+))")


def numbered(tables: Tables, *, generic: bool) -> Tables:
    """Compact tables, with `%arg0`, `%0`, `%cst_1`, `^bb1` and so on in place of their own names."""
    op, block, index = (ints(tables.values, column) for column in ("op", "block", "index"))
    group, member = _result_groups(tables, generic)
    values = pl.DataFrame(
        {
            "value": arange(len(op)),
            "region": ints(tables.blocks, "region")[tables.value_block],
            "block": ints(tables.blocks, "index")[tables.value_block],
            "op": op,
            "index": index,
            "group": group,
            "is_entry": lookup(ints(tables.blocks, "index"), block) == 0,
        }
    )
    leaders = values.filter(member == 0).sort("region", "block", "op", "index")
    entry, named = leaders["is_entry"].to_numpy(), leaders["group"].is_not_null().to_numpy()
    regions, repeated = ints(leaders, "region"), _repeated(tables, leaders)
    number = np.zeros(len(leaders), dtype=np.int64)
    for counted in (entry, repeated, ~entry & ~named):
        number[counted] = _counted(tables, regions[counted], generic)
    names = leaders.with_columns(number=number, repeated=repeated).select(
        pl.when("is_entry")
        .then(pl.format("%arg{}", "number"))
        .when("repeated")
        .then(pl.format("%{}_{}", "group", "number"))
        .otherwise(pl.format("%{}", pl.coalesce("group", pl.col("number").cast(pl.String))))
        .cast(TEXT)
    )
    row = np.zeros(len(op), dtype=np.int32)
    row[ints(leaders, "value")] = arange(len(leaders))
    later = where(member > 0)
    row[later] = row[tables.op_results.at(op[later], index[later] - member[later])]
    return tables.replace(
        values=tables.values.with_columns(name=names.to_series().gather(row), member=pl.Series(member, dtype=pl.Int32)),
        blocks=tables.blocks.with_columns(label=pl.format("^bb{}", "index").cast(TEXT)),
    )


def _extents(tables: Tables) -> tuple[Ints, Ints]:
    """By region: its first op, and the one after its last."""
    layout = tables.layout
    entries = tables.region_blocks.nth(arange(len(tables.regions)), 0)
    return np.where(entries == NONE, layout.region_end, lookup(layout.block_pre, entries)), layout.region_end


def _counted(tables: Tables, regions: Ints, generic: bool) -> Ints:
    """Numbers for values in these sorted regions. A region counts on from the end of the one around it.

    In generic form no number comes twice: a region counts on from all that follow it in the text, too.
    """
    counts, owners = np.bincount(regions, minlength=len(tables.regions)), ints(tables.regions, "op")
    starts, ends = _extents(tables)
    if generic:
        program = tables.layout.program[owners]
        order = np.lexsort((tables.layout.depth[owners], -ends, program))
        before = offsets(counts[order])[:-1]
        first = np.empty_like(before)
        first[order] = before - before[arange(len(order)) - rank_in_run(program[order])]
    else:
        size = len(tables.ops) + 1
        first = np.cumsum(np.bincount(starts, counts, size) - np.bincount(ends, counts, size), dtype=np.int64)[owners]
    numbers: Ints = first[regions] + rank_in_run(regions)
    return numbers


def _repeated(tables: Tables, leaders: pl.DataFrame) -> Mask:
    """Whether each one's name came earlier in its region, or comes anywhere in a region around that."""
    starts, ends = (column[ints(leaders, "region")] for column in _extents(tables))
    named = leaders.select("group", start=starts, end=ends).with_row_index().drop_nulls("group")
    taken_until = pl.col("end").cum_max().shift().over("group")
    repeated = np.zeros(len(leaders), dtype=bool)
    repeated[ints(named.sort("start", maintain_order=True).filter(pl.col("start") < taken_until), "index")] = True
    return repeated


def _result_groups(tables: Tables, generic: bool) -> tuple[pl.Series, Ints]:
    """By value: the name of its group, if it has one, and its place in the group."""
    op, index = ints(tables.values, "op"), ints(tables.values, "index")
    group, member = pl.Series(dtype=pl.String).extend_constant(None, len(op)), np.where(op == NONE, 0, index)
    ops = where(tables.named(*_group_names()) & (not generic))
    if not len(ops):
        return group, member
    counts, names = tables.op_results.counts[ops], tables.ops["name"].gather(ops)
    constants = tables.attribute_of(np.where(tables.named("arith.constant")[ops], ops, NONE), "value")
    telling = constants.fill_null(tables.attribute_of(ops, "resultSegmentSizes")).fill_null("")
    kind = intern(names.to_physical().to_numpy(), counts, telling.cast(TEXT).to_physical().to_numpy())
    kinds = [_members(names[row], int(counts[row]), telling[row]) for row in firsts(kind).tolist()]
    members = pl.DataFrame([row for rows in kinds for row in rows], {"name": pl.String, "at": pl.Int32}, orient="row")
    results = tables.op_results.of(ops)
    members = members[np.repeat(offsets(counts[firsts(kind)])[kind], counts) + index[results]]
    member[results] = ints(members, "at")
    return group.scatter(results, members["name"]), member


def _members(op: str, count: int, attribute: str) -> list[tuple[str | None, int]]:
    groups = _group_names()[op]
    if op == "arith.constant" and (integer := _INTEGER.fullmatch(attribute)):
        groups = ["_".join(filter(None, (f"c{integer[1]}", integer[2])))]
    elif op == "arith.constant" and attribute in ("true", "false"):
        groups = [attribute]
    if attribute.startswith("array<"):
        sizes = [int(size) for size in canonical.dense_array_items(attribute)]
    else:
        variadic = sum(group.endswith("*") for group in groups)
        sizes = [(count - len(groups)) // variadic + 1 if group.endswith("*") else 1 for group in groups]
    if sum(sizes) != count or len(sizes) != len(groups) or min(sizes) < 0:
        return [(None, place) for place in range(count)]
    return [(group.rstrip("*"), place) for group, size in zip(groups, sizes, strict=True) for place in range(size)]


@cache
def _group_names() -> dict[str, list[str]]:
    listed = pl.read_csv(Path(__file__).with_name("result_names.tsv"), separator="\t", comment_prefix="#")
    return {op: groups.split() for op, groups in listed.rows()}
