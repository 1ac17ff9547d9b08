"""Sorts kinds of ops into families that differ only in the sizes of their tensors, so that one of each is rendered.

The ops of a family agree in which of their shapes are equal, and that is all that a syntax sees of shapes.
"""

import numpy as np
import polars as pl

from graphstore.ir.arrays import (
    NONE,
    Groups,
    Ints,
    Mask,
    arange,
    distinct,
    firsts,
    intern,
    ints,
    lookup,
    mask_of,
    pair,
    rank_in_run,
    where,
)
from graphstore.ir.tables import SPELLING
from graphstore.syntax.custom import syntaxes
from graphstore.syntax.distinct import Kinds
from graphstore.syntax.holes import DIMENSIONS, PATTERNS, Hole
from graphstore.syntax.masks import is_varied, worth_sharing

_SHAPE = PATTERNS[Hole.SHAPE]


def shapes_of(types: pl.Series) -> pl.Series:
    """Such as `2x3x`, or null."""
    return types.str.extract(f"^tensor<({DIMENSIONS})")


def families(kinds: Kinds, *, wrapped: bool) -> tuple[Ints, Mask]:
    """By op: its family, told apart also by the op that it wraps if `wrapped`; and whether that has several kinds."""
    memos = kinds.tables.memos
    if (families, wrapped) not in memos:
        memos[families, wrapped] = _families(kinds, wrapped)
    found: tuple[Ints, Mask] = memos[families, wrapped]
    return found


def _families(kinds: Kinds, wrapped: bool) -> tuple[Ints, Mask]:
    kind = kinds.with_wrapped if wrapped else kinds.outline
    if not is_varied(kind.max(initial=0) + 1, len(kind)):
        return kind, np.zeros(len(kind), dtype=bool)
    samples = firsts(kind)
    inner = np.where(kinds.wraps[samples], samples + 1, NONE) if wrapped else np.full_like(samples, NONE)
    signature, shows_sizes = _typed_alike(kinds, samples, inner)
    untyped = [lookup(column, ops) for column in kinds.untyped for ops in (samples, inner)]
    terminator = lookup(kinds.untyped[0], np.where(inner == NONE, NONE, inner + 1))
    alone = shows_sizes | ~_may_have_kin(kinds, samples, inner)
    family = intern(signature, terminator, np.where(alone, samples, NONE), *untyped)
    shared = worth_sharing(family, kind)[family] & ~alone
    return intern(np.where(shared, family, len(samples) + arange(len(samples))))[kind], shared[kind]


def _typed_alike(kinds: Kinds, ops: Ints, inner: Ints) -> tuple[Ints, Mask]:
    """Equal numbers for ops whose types agree but for sizes; and whether any type has sizes that are no slot."""
    tables, wrappers = kinds.tables, where(inner != NONE)
    owners, values, roles = [], [], list[Ints]()
    for places, holders in ((arange(len(ops)), ops), (wrappers, inner[wrappers])):
        for lists in (tables.op_uses, tables.op_results):
            rows = lists.of(holders)
            values.append(ints(tables.uses, "value")[rows] if lists is tables.op_uses else rows)
            owners.append(np.repeat(places, lists.counts[holders]))
            roles.append(np.full(len(rows), len(roles), dtype=np.int32))
    owner = np.concatenate(owners)
    type, types = distinct(tables.values["type"].gather(np.concatenate(values)))
    shapes = shapes_of(types)
    spelled = types.is_in(tables.definitions.filter(pl.col("kind") == SPELLING)["name"].implode())
    fixed = (spelled | (types.str.count_matches(_SHAPE) > shapes.is_not_null())).to_numpy()

    slots = Groups.by_row(owner, len(ops))
    place = np.empty_like(owner)
    place[slots.rows] = arange(len(owner)) - slots.starts[owner[slots.rows]]
    keys = pair(owner, distinct(shapes.fill_null(""))[0][type])
    order = np.argsort(keys, kind="stable")
    first_equal = np.empty_like(place)
    first_equal[order] = place[order[arange(len(order)) - rank_in_run(keys[order])]]
    rest = distinct(types.str.replace(_SHAPE, "tensor<1x"))[0][type]
    signature = slots.intern([np.concatenate(roles), rest, first_equal])
    return signature, mask_of(owner[fixed[type]], len(ops))


def _may_have_kin(kinds: Kinds, ops: Ints, inner: Ints) -> Mask:
    """Whether all the sizes in each op's text are those of its operands and results."""
    tables = kinds.tables
    ids, values = kinds.attribute_values
    seen = where(kinds.attribute_tokens == NONE)
    sized = tables.attributes["name"].cat.starts_with('"').to_numpy().copy()
    sized[seen] |= values.gather(ids[seen]).str.contains(_SHAPE).to_numpy()
    odd = mask_of(ints(tables.attributes, "op")[sized], len(tables.ops)) | (tables.op_successors.counts > 0)
    odd |= tables.named(*(name for name, syntax in syntaxes().items() if syntax.printed_if))
    names, texts = distinct(tables.ops["name"])
    odd |= texts.str.contains(_SHAPE).to_numpy()[names]
    innermost = np.where(inner == NONE, ops, inner)
    plain = (tables.op_regions.counts[innermost] == 0) & (kinds.arguments.counts[ops] == 0)
    return np.asarray(plain & ~odd[ops] & ~odd[innermost])
