"""How blocks end and branch, where ops may stand, and that symbols are unique."""

import numpy as np
import polars as pl

from graphstore.derived.symbols import symbols
from graphstore.facts import Trait, facts_of, ops_with, registered_ops
from graphstore.ir.arrays import NONE, Mask, Texts, arange, firsts, intern, ints, lookup, where
from graphstore.ir.tables import Tables


def having(tables: Tables, trait: Trait) -> Mask:
    if trait is Trait.UNREGISTERED:
        return ~tables.named(*registered_ops())
    return tables.named(*ops_with(trait))


def check_blocks(tables: Tables) -> None:
    region_op, owner = ints(tables.regions, "op"), tables.block_owner
    block_count = tables.region_blocks.counts
    tables.refuse(
        region_op[having(tables, Trait.SINGLE_BLOCK)[region_op] & (block_count > 1)],
        "can have only one block in each region",
    )

    last = tables.block_ops.last(arange(len(tables.blocks)))
    is_terminator, unknown = having(tables, Trait.TERMINATOR), having(tables, Trait.UNREGISTERED)
    misplaced = is_terminator | (tables.op_successors.counts > 0)
    misplaced[last[last != NONE]] = False
    tables.refuse(where(misplaced), "ends a block, but more ops follow it")

    exempt = (having(tables, Trait.NO_TERMINATOR) | unknown)[owner] & (block_count[ints(tables.blocks, "region")] == 1)
    tables.refuse(owner[~exempt & (last == NONE)], "has an empty block, which needs at least a terminator")
    tables.refuse(
        last[~exempt & ~lookup(is_terminator | unknown, last, True)],
        "is the last op of its block, but is no terminator",
    )

    _check_successors(tables)
    _check_parents(tables)


def _check_successors(tables: Tables) -> None:
    op, target = ints(tables.successors, "op"), ints(tables.successors, "block")
    region = ints(tables.blocks, "region")
    tables.refuse(
        op[region[target] != region[ints(tables.ops, "block")[op]]],
        "branches to a block of another region",
    )
    tables.refuse(op[ints(tables.blocks, "index")[target] == 0], "branches to the first block of its region")


def _check_parents(tables: Tables) -> None:
    names, parent = Texts(tables.ops["name"]), tables.layout.parent
    for op in firsts(intern(names.codes, lookup(names.codes, parent))).tolist():
        allowed = facts_of(names[op]).parents
        if allowed and names[parent[op]] not in allowed:
            raise tables.error(op, f"can stand only directly in {' or '.join(map(repr, allowed))}")


def check_symbols(tables: Tables) -> None:
    defined = symbols(tables)
    in_table = having(tables, Trait.SYMBOL_TABLE)[ints(defined, "table")]
    repeated = defined.filter(np.asarray(in_table)).sort("op").filter(~pl.struct("table", "name").is_first_distinct())
    if len(repeated):
        raise tables.error(repeated.item(0, "op"), f"defines the symbol {repeated.item(0, 'name')} a second time")
