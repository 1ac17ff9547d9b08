"""The names that values and blocks print with: their own, unless that would no longer read back."""

import numpy as np
import polars as pl

from graphstore.ir.arrays import NONE, Ints, Mask, codes, ints, lookup, mask_of, pair, where
from graphstore.ir.tables import TEXT, Tables
from graphstore.syntax.scopes import Scopes


def value_names(tables: Tables, printed: Mask, twins: tuple[Ints, Ints]) -> tuple[pl.Series, Ints]:
    """Each value's name and member, for those that are printed. Twins get the same name."""
    names, member = codes(tables.values["name"]), ints(tables.values, "member")
    ungrouped = _in_broken_groups(tables, names)
    member = np.where(ungrouped, 0, member)
    lacking = printed & ((names == NONE) | ungrouped)

    defined = where(printed & ~lacking & (member == 0))
    scopes = Scopes(tables, defined, names[defined])
    inner, outer = scopes.shadowing()
    harmless = scopes.comes_later(outer, inner) & ~_used_early(tables, defined[outer])
    clashing = mask_of(defined[np.concatenate([scopes.repeats(), inner[~harmless]])], len(names))
    if clashing.any():
        leader = lookup(tables.op_results.rows, _result_place(tables) - member)
        clashing |= (member > 0) & clashing[leader]
        member = np.where(clashing, 0, member)
    renamed, (first, second) = lacking | clashing, twins
    renamed[first] |= renamed[second] | (names[first] != names[second])
    renamed[second] = False
    texts = _with_fresh(tables.values["name"], where(renamed), tables, tables.value_owner, "%")
    return texts.scatter(second, texts.gather(first)) if renamed[first].any() else texts, member


def _result_place(tables: Tables) -> Ints:
    """By value: its place in `op_results.rows`."""
    op = ints(tables.values, "op")
    return np.where(op == NONE, NONE, tables.op_results.starts[op] + ints(tables.values, "index"))


def _in_broken_groups(tables: Tables, names: Ints) -> Mask:
    """The later members of groups such as `%x:2`, in ops where some no longer follow their first."""
    op, member = ints(tables.values, "op"), ints(tables.values, "member")
    later = where(member > 0)
    previous = tables.op_results.nth(op[later], ints(tables.values, "index")[later] - 1)
    broken = (op[later] == NONE) | (previous == NONE)
    broken |= (names[previous] != names[later]) | (member[previous] != member[later] - 1)
    return mask_of(later[np.isin(op[later], op[later[broken]])], len(names))


def _used_early(tables: Tables, values: Ints) -> Mask:
    """Whether the op that defines each value has a result used ahead of it, which an inner name would capture."""
    if not len(values):
        return np.zeros(0, dtype=bool)
    op = ints(tables.values, "op")
    producers, users = op[ints(tables.uses, "value")], ints(tables.uses, "op")
    early = (producers == NONE) | (users <= tables.layout.last[producers])
    return np.isin(op[values], producers[early])


def block_labels(tables: Tables, printed: Mask) -> pl.Series:
    labels, region = codes(tables.blocks["label"]), ints(tables.blocks, "region")
    blocks = where(printed)
    repeated = ~pl.Series(pair(region[blocks], labels[blocks])).is_first_distinct().to_numpy()
    # A first block is nobody's successor, so it can share MLIR's usual label with other regions' blocks.
    alone = tables.region_blocks.counts[region] == 1
    texts = tables.blocks["label"].clone().scatter(where(printed & alone & (labels == NONE)), "^bb0")
    lacking = blocks[((labels[blocks] == NONE) & ~alone[blocks]) | repeated]
    return _with_fresh(texts, lacking, tables, tables.block_owner, "^bb")


def _with_fresh(names: pl.Series, rows: Ints, tables: Tables, owners: Ints, prefix: str) -> pl.Series:
    """The names, with those rows numbered on from the highest number in use in their program."""
    assert names.dtype == TEXT
    texts = names.cast(pl.String)
    if not len(rows):
        return texts
    program = tables.layout.program[owners]
    numbers = texts.str.strip_prefix(prefix).str.to_integer(strict=False).fill_null(NONE).to_numpy()
    highest = np.full(len(tables.programs), NONE, dtype=np.int64)
    np.maximum.at(highest, program, np.where(numbers < 1 << 62, numbers, NONE))
    rows = rows[np.argsort(owners[rows], kind="stable")]
    fresh = pl.DataFrame({"program": program[rows], "after": highest[program[rows]]}).select(
        pl.lit(prefix) + (pl.col("after") + pl.int_range(1, pl.len() + 1).over("program")).cast(pl.String)
    )
    return texts.scatter(rows, fresh.to_series())
