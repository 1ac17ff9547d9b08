"""The rows that copies of ops add to the tables, which `clone` and `insert` then put in place."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from graphstore.ir.arrays import NONE, Groups, Ints, arange, find, full, ints, lookup, offsets, pair, spans
from graphstore.ir.tables import Tables


class Clones(NamedTuple):
    """Each frame has the `copy`, the `original` id and the `clone`'s id, nested ones included."""

    ops: pl.DataFrame
    values: pl.DataFrame


class Duplicates(NamedTuple):
    frames: dict[str, pl.DataFrame]
    """By table: the rows to append."""
    roots: Ints
    """The ids of the outermost ops, which stand in no block yet."""
    clones: Clones


class _Rows(NamedTuple):
    """Rows of one table, each for one copy, with the new id of the op, region or block that owns it."""

    copies: Ints
    originals: Ints
    owners: Ints


class _Renumbering:
    """The id that stands for each original in each copy."""

    def __init__(self, copies: Ints, originals: Ints, ids: Ints) -> None:
        self.copies, self.originals, self.ids = copies, originals, ids

    @classmethod
    def after(cls, table: pl.DataFrame, copies: Ints, originals: Ints) -> "_Renumbering":
        return cls(copies, originals, arange(len(originals)) + len(table))

    def parts(self, groups: Groups) -> _Rows:
        counts = groups.counts[self.originals]
        return _Rows(np.repeat(self.copies, counts), groups.of(self.originals), np.repeat(self.ids, counts))

    def translate(self, copies: Ints, originals: Ints, others: Ints) -> Ints:
        """The ids for these originals, or where there is none, those in `others`."""
        keys, ids = self._sorted
        places = find(keys, pair(copies, originals))
        return np.where(places == NONE, others, lookup(ids, places)).astype(np.int32, copy=False)

    @cached_property
    def _sorted(self) -> tuple[Ints, Ints]:
        keys = pair(self.copies, self.originals)
        order = np.argsort(keys, kind="stable")
        return keys[order], self.ids[order]

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame({"copy": self.copies, "original": self.originals, "clone": self.ids})


def duplicates(source: Tables, target: Tables, roots: pl.DataFrame, substitutions: pl.DataFrame | None) -> Duplicates:
    """Of each `op` of the source for its `copy`, numbered to follow the target's rows. See `clone`."""
    layout, pre = source.layout, source.layout.pre[ints(roots, "op")]
    sizes = layout.last[ints(roots, "op")] - pre + 1
    ops = _Renumbering.after(target.ops, np.repeat(ints(roots, "copy"), sizes), layout.order[spans(pre, sizes)])
    regions = ops.parts(source.op_regions)
    blocks = _Renumbering.after(target.regions, regions.copies, regions.originals).parts(source.region_blocks)
    new_blocks = _Renumbering.after(target.blocks, blocks.copies, blocks.originals)
    results, arguments = ops.parts(source.op_results), new_blocks.parts(source.block_arguments)
    values = _Renumbering.after(
        target.values, np.append(results.copies, arguments.copies), np.append(results.originals, arguments.originals)
    )
    uses, successors, attributes = map(ops.parts, (source.op_uses, source.op_successors, source.op_attributes))

    originals = ints(source.uses, "value")[uses.originals]
    used = values.translate(uses.copies, originals, originals)
    if substitutions is not None:
        given = _Renumbering(*(ints(substitutions, column) for column in ("copy", "value", "by")))
        used = given.translate(uses.copies, originals, used)
    jumps, homes = ints(source.successors, "block")[successors.originals], ints(source.ops, "block")[ops.originals]
    homes, outermost = new_blocks.translate(ops.copies, homes, homes), offsets(sizes)[:-1]
    homes[outermost] = NONE
    frames = {
        "ops": source.ops[ops.originals].with_columns(block=homes),
        "regions": source.regions[regions.originals].with_columns(op=regions.owners),
        "blocks": source.blocks[blocks.originals].with_columns(region=blocks.owners),
        "values": source.values[values.originals].with_columns(
            op=np.append(results.owners, full(len(arguments.owners))),
            block=np.append(full(len(results.owners)), arguments.owners),
        ),
        "uses": source.uses[uses.originals].with_columns(op=uses.owners, value=used),
        "successors": source.successors[successors.originals].with_columns(
            op=successors.owners, block=new_blocks.translate(successors.copies, jumps, jumps)
        ),
        "attributes": source.attributes[attributes.originals].with_columns(op=attributes.owners),
    }
    return Duplicates(frames, ops.ids[outermost], Clones(ops.frame(), values.frame()))
