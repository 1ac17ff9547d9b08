"""What ops may do besides computing their results. An op without facts may do anything."""

from enum import IntFlag
from functools import partial

import numpy as np
import polars as pl

from graphstore.derived.symbols import references
from graphstore.facts import Trait, facts_of, ops_with, registered_ops
from graphstore.ir.arrays import NONE, Ints, Mask, each_distinct, full, ints, mask_of, offsets, where
from graphstore.ir.tables import Tables
from graphstore.kernels.reachability import reachable


class Effect(IntFlag):
    READ = 1
    ALLOCATE = 2
    """It makes the resource that it returns."""
    WRITE = 4
    """Or anything else that can be seen from outside, or is unknown."""


_RECURSIVE = 8
_CUSTOM_CALLS = ("stablehlo.custom_call", "mhlo.custom_call")


def _declared(name: str) -> int:
    flags = 0
    for entry in facts_of(name).effects:
        if entry == "recursive":
            flags |= _RECURSIVE
        elif entry.startswith("Read:"):
            flags |= Effect.READ
        else:
            flags |= Effect.ALLOCATE if entry.startswith("Allocate:") and "@result" in entry else Effect.WRITE
    return flags


def _own(tables: Tables) -> Ints:
    """The facts, corrected for the ops whose effects depend on an attribute."""
    flags = each_distinct(tables.ops["name"], _declared).astype(np.int8)

    def having(attribute: str, condition: pl.Expr) -> Mask:
        return mask_of(ints(tables.attribute(attribute).filter(condition), "op"), len(flags))

    if (calls := tables.named(*_CUSTOM_CALLS)).any():
        flags[calls & having("has_side_effect", pl.col("value") == "false")] = 0
        # Left out, it is false for StableHLO and unknown for MHLO.
        flags[tables.named(_CUSTOM_CALLS[0]) & ~having("has_side_effect", pl.lit(True))] = 0
    if (modules := tables.named("tf.XlaCallModule")).any():
        flags[modules & having("function_list", pl.col("value") != "[]")] = Effect.WRITE
    return flags


def effects(tables: Tables, *, through_calls: bool = False) -> Ints:
    """By op: its `Effect` flags, with those of the ops in its regions if its facts say `recursive`.

    MLIR takes a call's facts at their word. With `through_calls`, a `func.call` has just the effects of its
    callee's body, and any other op that names a function has them besides its own. Likewise an executor graph
    and its nodes then have just the effects of what they hold.
    """
    own, layout = _own(tables), tables.layout
    is_open = own & _RECURSIVE != 0
    users = targets = where(is_open)[:0]
    if through_calls:
        found = references(tables)
        users, targets = ints(found, "op"), ints(found, "target")
        has_body = tables.named("func.func") & layout.holding(where(tables.named("func.return")))
        known = (targets != NONE) & has_body[targets]
        users, targets = users[known], targets[known]
        own[users[tables.named("func.call")[users]]] = 0
        own[has_body] = 0
        executor = tables.named(*(name for name in registered_ops() if name.startswith("tf_executor.")))
        own[executor] = 0
        is_open |= has_body | executor
    flags = own & ~_RECURSIVE
    inner = where((layout.parent != NONE) & is_open[layout.parent])
    givers, takers = np.concatenate([inner, targets]), np.concatenate([layout.parent[inner], users])
    for effect in Effect:
        if len(origins := givers[own[givers] & effect != 0]):
            flags[reachable(len(own), givers, takers, origins)] |= effect
    if through_calls:
        flags[has_body] = Effect.WRITE
    return flags


def writes_before(tables: Tables, readers: Ints) -> Ints:
    """For each op that reads, a count that grows along the text with every op that may change what it reads."""
    names, layout = tables.ops["name"], tables.layout
    writers = _own(tables) & Effect.WRITE != 0
    counts = full(len(readers), 0)
    for resource in {resource for name in names.gather(readers).unique() for resource in _resources(name, "Read")}:
        spared = each_distinct(names, partial(_spares, resource))
        before = offsets((writers & ~spared)[layout.order].view(np.int8))
        reading = each_distinct(names.gather(readers), partial(_reads, resource))
        counts += before[layout.pre[readers]] * reading
    return counts


def _resources(name: str, *kinds: str) -> set[str]:
    entries = (entry.partition("@")[0].partition(":") for entry in facts_of(name).effects)
    return {resource for kind, _, resource in entries if kind in kinds}


def _reads(resource: str, name: str) -> bool:
    return resource in _resources(name, "Read")


def _spares(resource: str, name: str) -> bool:
    """Whether the facts say what the op changes, and it is something else."""
    changed = _resources(name, "Write", "Free")
    return bool(changed) and resource not in changed


def effect_free(tables: Tables) -> Mask:
    """By op: whether it only computes its results."""
    return ~effects(tables).astype(bool)


def removable(tables: Tables, flags: Ints | None = None) -> Mask:
    """By op: whether it can go once nothing uses it. Reading and allocating don't keep an op; being a symbol does."""
    flags = effects(tables) if flags is None else flags
    kept = tables.named(*ops_with(Trait.TERMINATOR)) | mask_of(ints(tables.attribute("sym_name"), "op"), len(flags))
    can_go: Mask = (flags & Effect.WRITE == 0) & ~kept & tables.layout.live
    return can_go


def trivially_dead(tables: Tables, flags: Ints | None = None) -> Mask:
    """By op: whether it is `removable`, and nothing uses its results."""
    producers = ints(tables.values, "op")[ints(tables.uses, "value")]
    return removable(tables, flags) & ~mask_of(producers[producers != NONE], len(tables.ops))
