"""Edits that can be read back at once, for a worklist whose every move depends on those before."""

from array import array
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import polars as pl

from graphstore.ir.arrays import NONE, Ints, Mask, arange, distinct, full, ints, mask_of, pair, run_starts, where
from graphstore.steps.attributes import set_attributes
from graphstore.steps.copying import insert
from graphstore.steps.editor import Editor
from graphstore.steps.operands import append_operands, set_operands
from graphstore.steps.placement import erase, move
from graphstore.steps.values import set_types
from graphstore.syntax import canonical

_NEW_OP = '%result = "$name"() $attributes : () -> $type'
_SIDES = {"start": 0, "before": 1, "itself": 2, "after": 3}


class EditBuffer:
    """A copy of a few of the tables' columns, to read and edit one op at a time. The tables change only in `commit`.

    Like MLIR, it keeps a value's uses in the order that they came about. At first that is the order of the text,
    or of `use_order`, which has a key for each use. An op that others are placed next to must itself stay put.
    """

    def __init__(self, editor: Editor, use_order: Ints | None = None) -> None:
        self._editor, self._tables = editor, editor.tables
        tables, nobody = editor.tables, len(editor.tables.ops)
        self.name = [*_texts(tables.ops["name"]), ""]
        self.block = _cells(ints(tables.ops, "block"), NONE)
        self.result = _cells(tables.op_results.nth(arange(nobody), 0), NONE)
        """By op: its first, or NONE."""
        self.type = _texts(tables.values["type"])
        self.producer = _cells(np.where(ints(tables.values, "op") == NONE, nobody, ints(tables.values, "op")))
        """That of a block's argument is a stand-in, whose name is empty."""

        # Uses are numbered op by op, and each value's are a doubly linked list that starts with the latest.
        rows = tables.op_uses.rows
        user, used = (ints(tables.uses, column)[rows] for column in ("op", "value"))
        self._first_use = _cells(tables.op_uses.starts, len(rows))
        self._user, self._used = _cells(user), _cells(used)
        age = tables.layout.pre[user] if use_order is None else use_order[rows]
        self._latest, self._earlier, self._later = map(_cells, _linked(used, age, len(tables.values)))

        self._anchor, self._side = _cells(arange(nobody + 1)), _cells(full(nobody + 1, _SIDES["itself"]))
        self._rank, self._clock = _cells(full(nobody + 1, 0)), 0
        self._attributes = cache(lambda name: dict(tables.attribute(name).rows()))
        self._attributes_set: list[tuple[int, str, str]] = []
        self._new_attributes: list[str] = []
        self._origins, self._retyped, self._erased = array("i"), array("i"), array("i")

    def operands(self, op: int) -> "array[int]":
        return self._used[self._first_use[op] : self._first_use[op + 1]]

    def users(self, value: int) -> list[int]:
        """Once for each use, the latest first."""
        users, use = [], self._latest[value]
        while use != NONE:
            users.append(self._user[use])
            use = self._earlier[use]
        return users

    def has_one_use(self, value: int) -> bool:
        return self._latest[value] != NONE and self._earlier[self._latest[value]] == NONE

    def attribute(self, op: int, name: str, default: str = "") -> str:
        text: str = self._attributes(name).get(op, default)
        return text

    def in_order(self, ops: Sequence[int]) -> list[int]:
        """Those not erased, in the order of the text, unless one stands next to an op that holds another."""
        kept = np.compress(~mask_of(np.array(self._erased), len(self.name))[ops], ops).astype(np.int32)
        anchors, sides, ranks = (np.array(column)[kept] for column in (self._anchor, self._side, self._rank))
        layout, at_start = self._tables.layout, sides == _SIDES["start"]
        places = layout.pre[anchors]
        places[at_start] = layout.block_pre[ints(self._tables.ops, "block")[anchors[at_start]]]
        ordered: list[int] = kept[np.lexsort((ranks, pair(places, sides)))].tolist()
        return ordered

    def make(self, name: str, operands: Sequence[int], type: str, origin: int, **attributes: str) -> int:
        """The one result of a new op, which stands just before its origin and has that op's location."""
        op, result = len(self.name), len(self.type)
        self.name.append(name)
        self.block.append(self.block[origin])
        self.result.append(result)
        self.type.append(type)
        self.producer.append(op)
        self._latest.append(NONE)
        for value in operands:
            self._user.append(op)
            self._used.append(value)
            self._earlier.append(NONE)
            self._later.append(NONE)
            self._link(len(self._used) - 1, value)
        self._first_use.append(len(self._used))
        self._clock += 1
        self._anchor.append(origin)
        self._side.append(_SIDES["before"])
        self._rank.append(self._clock)
        self._origins.append(origin)
        self._new_attributes.append(canonical.dictionary(attributes) if attributes else "")
        for key, text in attributes.items():
            self._attributes(key)[op] = text
        return result

    def place(self, op: int, side: str, anchor: int) -> None:
        """Puts the op right "before" or "after" the anchor, or at the "start" of the anchor's block."""
        self._clock += 1
        self.block[op], self._anchor[op], self._side[op] = self.block[anchor], anchor, _SIDES[side]
        self._rank[op] = self._clock if side == "before" else -self._clock

    def set_operand(self, op: int, index: int, value: int) -> None:
        use = self._first_use[op] + index
        self._unlink(use)
        self._link(use, value)

    def replace_uses(self, value: int, by: int) -> None:
        use, self._latest[value] = self._latest[value], NONE
        while use != NONE:
            earlier = self._earlier[use]
            self._link(use, by)
            use = earlier

    def set_type(self, value: int, type: str) -> None:
        self.type[value] = type
        self._retyped.append(value)

    def set_attributes(self, op: int, attributes: Mapping[str, str]) -> None:
        for name, text in attributes.items():
            self._attributes(name)[op] = text
            self._attributes_set.append((op, name, text))

    def erase(self, op: int) -> None:
        for use in range(self._first_use[op], self._first_use[op + 1]):
            self._unlink(use)
        self._erased.append(op)

    def _link(self, use: int, value: int) -> None:
        latest = self._latest[value]
        self._used[use], self._earlier[use], self._later[use], self._latest[value] = value, latest, NONE, use
        if latest != NONE:
            self._later[latest] = use

    def _unlink(self, use: int) -> None:
        earlier, later = self._earlier[use], self._later[use]
        if earlier != NONE:
            self._later[earlier] = later
        if later != NONE:
            self._earlier[later] = earlier
        else:
            self._latest[self._used[use]] = earlier

    def commit(self) -> None:
        """Makes all the edits, with one step for each kind. The buffer is then used up."""
        editor, old_ops = self._editor, len(self._tables.ops)
        kept = ~mask_of(np.asarray(self._erased), len(self.name))
        ops, values = self._insert_new(kept[old_ops + 1 :])

        user, used = np.asarray(self._user), np.asarray(self._used)
        index = arange(len(user)) - np.asarray(self._first_use)[user]
        uses = pl.DataFrame({"op": ops[user], "index": index, "value": values[used]})
        set_operands(editor, uses.filter(kept[user] & (user < old_ops)))
        append_operands(editor, uses.filter(kept[user] & (user > old_ops)))

        retyped = where(mask_of(np.asarray(self._retyped), len(values)) & kept[np.asarray(self.producer)])
        types = pl.Series([self.type[value] for value in retyped.tolist()], dtype=pl.String)
        set_types(editor, pl.DataFrame({"value": values[retyped], "type": types}))
        attributes = pl.DataFrame(self._attributes_set, {"op": int, "name": str, "value": str}, orient="row")
        set_attributes(editor, attributes.with_columns(op=ops[ints(attributes, "op")]))

        sides = np.asarray(self._side)
        places = pl.DataFrame({"op": ops, "anchor": np.asarray(self._anchor), "rank": np.asarray(self._rank)})
        places = places.with_columns(side=pl.Series(list(_SIDES)).gather(sides))
        places = places.filter(kept & (sides != _SIDES["itself"]))
        move(editor, places.filter(pl.col("side") != "start"))
        starting = places.filter(side="start")
        move(editor, starting.drop("anchor").with_columns(self._tables.ops["block"].gather(starting["anchor"])))
        erase(editor, where(~kept[:old_ops]))

    def _insert_new(self, kept: Mask) -> tuple[Ints, Ints]:
        """Returns the id in the tables of each of the buffer's ops, and of each of its values."""
        ops, values = arange(len(self.name)), arange(len(self.type))
        if kept.any():
            new_ops, new_values = slice(len(ops) - len(kept), None), slice(len(values) - len(kept), None)
            texts = {"name": self.name[new_ops], "type": self.type[new_values], "attributes": self._new_attributes}
            made = insert(
                self._editor, _NEW_OP, pl.DataFrame(texts | {"anchor": np.asarray(self._origins)}).filter(kept)
            )
            ops[new_ops][kept], values[new_values][kept] = made["op"], made["result"]
        return ops, values


def _cells(column: Ints, *more: int) -> "array[int]":
    """Python reads and appends to these as quickly as to a list, which would take ten times the memory."""
    cells = array("i", column.astype(np.int32).tobytes())
    cells.extend(more)
    return cells


def _texts(column: pl.Series) -> list[str]:
    ids, texts = distinct(column)
    listed: list[str] = np.array(texts.to_list(), dtype=object)[ids].tolist()
    return listed


def _linked(used: Ints, age: Ints, value_count: int) -> tuple[Ints, Ints, Ints]:
    """The latest use of each value, and the uses of the same value just before and after each use."""
    order = np.argsort(pair(used, age), kind="stable")
    follows = where(~run_starts(used[order]))
    latest, earlier, later = full(value_count), full(len(used)), full(len(used))
    earlier[order[follows]], later[order[follows - 1]] = order[follows - 1], order[follows]
    latest[used[later == NONE]] = where(later == NONE)
    return latest, earlier, later
