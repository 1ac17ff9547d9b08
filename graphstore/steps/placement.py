"""Steps that take ops out of their blocks and put them elsewhere."""

import numpy as np
import polars as pl

from graphstore.ir.arrays import NONE, Ints, arange, full, ints, mask_of, one_of, pair, rank_in_run, where
from graphstore.steps.editor import Editor, Ids, with_cells

_END = (1 << 31) - 1


def erase(editor: Editor, ops: Ids) -> None:
    """Erases the ops and all that is nested in them. By the end of the pass, nothing else may use their results."""
    before = editor.tables
    ops = where(mask_of(np.asarray(ops), len(before.ops)) & before.layout.live)
    if not len(ops):
        return
    if len(roots := ops[before.layout.parent[ops] == NONE]):
        raise before.error(roots[0], "is the whole program, and can't be erased")
    erased = before.layout.within(ops)
    edges = {
        name: before.frame(name).filter(~erased[ints(before.frame(name), "op")])
        for name in ("uses", "successors", "attributes")
    }
    none = arange(0)
    editor.update("ops erased", int(erased.sum()), ops=_arranged(editor, ops, none, none, none), **edges)


def move(editor: Editor, moves: pl.DataFrame) -> None:
    """Moves each `op` to its place. An anchor that moves too marks the place where it was."""
    if not len(moves):
        return
    before = editor.tables
    place(editor, moves, "ops moved")
    ops = ints(moves, "op")
    if before.op_regions.counts[ops].any() and len(lost := ops[~editor.tables.layout.live[ops]]):
        raise before.error(lost[0], "can't be moved into its own region, or into an erased one")


def place(editor: Editor, places: pl.DataFrame, change: str) -> None:
    if "rank" in places.columns:
        places = places.sort("rank", maintain_order=True)
    ops = ints(places, "op")
    if np.bincount(ops).max() > 1:
        raise editor.tables.error(int(np.bincount(ops).argmax()), "can't go to two places at once")
    blocks, slots = _slots(editor, places)
    editor.update(change, len(ops), ops=_arranged(editor, ops, ops, blocks, slots))


def _slots(editor: Editor, places: pl.DataFrame) -> tuple[Ints, Ints]:
    """Each place as a block and a key in it, where the op now at position p has the key 3p + 2."""
    tables = editor.tables
    side = places["side"] if "side" in places.columns else pl.Series([None], dtype=pl.String)
    sides = ("before", "after") if "anchor" in places.columns else ("end", "start")
    if len(unknown := side.drop_nulls().filter(~side.drop_nulls().is_in(sides))):
        raise ValueError(f"the side {unknown[0]!r} is not one of {sides}")
    if "anchor" not in places.columns:
        return ints(places, "block"), np.where(one_of(side, "start"), 0, full(len(places), _END))
    anchors = ints(places, "anchor")
    blocks = ints(tables.ops, "block")[anchors]
    if len(nowhere := anchors[blocks == NONE]):
        raise ValueError(f"op {nowhere[0]} stands in no block, so nothing can go next to it")
    return blocks, ints(tables.ops, "position")[anchors] * 3 + np.where(one_of(side, "after"), 3, 1)


def _arranged(editor: Editor, leaving: Ints, arriving: Ints, blocks: Ints, slots: Ints) -> pl.DataFrame:
    """The ops table, with the positions of the blocks concerned counted anew."""
    tables = editor.tables
    block, position = ints(tables.ops, "block"), ints(tables.ops, "position")
    concerned = mask_of(np.concatenate([block[leaving], blocks]), len(tables.blocks) + 1)[:-1]
    staying = tables.block_ops.of(where(concerned))
    staying = staying[~mask_of(leaving, len(block))[staying]]
    ops, blocks = np.concatenate([staying, arriving]), np.concatenate([block[staying], blocks])
    order = np.argsort(pair(blocks, np.concatenate([position[staying] * 3 + 2, slots])), kind="stable")
    detached = with_cells(tables.ops, leaving, block=NONE)
    return with_cells(detached, ops[order], block=blocks[order], position=rank_in_run(blocks[order]))
