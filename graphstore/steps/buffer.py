"""Edits that can be read back at once, for a worklist whose every move depends on those before."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from graphstore.ir.arrays import NONE, Groups, Ints, Texts, arange, ints, pair
from graphstore.steps.attributes import set_attributes
from graphstore.steps.copying import insert
from graphstore.steps.editor import Editor
from graphstore.steps.operands import append_operands, set_operands
from graphstore.steps.placement import erase, move
from graphstore.steps.values import set_types
from graphstore.syntax import canonical

K = TypeVar("K")
V = TypeVar("V")

_NEW_OP = '%result = "$name"() $attributes : () -> $type'
_SIDES = ("start", "before", "itself", "after")


class _OnDemand(dict[K, V]):
    def __init__(self, fetch: Callable[[K], V]) -> None:
        self._fetch = fetch

    def __missing__(self, key: K) -> V:
        found = self[key] = self._fetch(key)
        return found


class _Made(NamedTuple):
    attributes: str
    origin: int


def _rows(groups: Groups, column: Ints | None = None) -> Callable[[int], list[int]]:
    starts, rows = groups.starts.data, (groups.rows if column is None else column[groups.rows]).data
    return lambda owner: rows[starts[owner] : starts[owner + 1]].tolist()


class EditBuffer:
    """Reads from the tables only the ops and values that are asked for, and changes them only in `commit`.

    Like MLIR, it keeps a value's uses in the order that they came about. At first that is the order of the text,
    or of `use_order`, which has a key for each use. An op that others are placed next to must itself stay put.
    """

    def __init__(self, editor: Editor, use_order: Ints | None = None) -> None:
        self._editor, tables = editor, editor.tables
        self._tables = tables
        user, index, used = (ints(tables.uses, column) for column in ("op", "index", "value"))
        order = np.argsort(pair(tables.layout.pre[user], index) if use_order is None else use_order)
        by_value = Groups.by_row(used[order], len(tables.values))
        users, indices = _rows(by_value, user[order]), _rows(by_value, index[order])

        self.name = _OnDemand(Texts(tables.ops["name"]).__getitem__)
        self.block = _OnDemand[int, int](ints(tables.ops, "block").item)
        self.operands = _OnDemand(_rows(tables.op_uses, used))
        self.results = _OnDemand(_rows(tables.op_results))
        self.type = _OnDemand(Texts(tables.values["type"]).__getitem__)
        self.producer = _OnDemand[int, int](ints(tables.values, "op").item)
        """NONE for a block's argument, and that op's name is empty."""
        self.name[NONE] = ""
        self.erased: set[int] = set()
        self.made: dict[int, _Made] = {}
        self._uses = _OnDemand[int, dict[tuple[int, int], None]](
            lambda value: dict.fromkeys(zip(users(value), indices(value), strict=True))
        )
        self._attributes = _OnDemand[str, dict[int, str]](lambda name: dict(tables.attribute(name).rows()))
        self._attributes_set: list[tuple[int, str, str]] = []
        self._operands_set: dict[tuple[int, int], int] = {}
        self._types_set: dict[int, str] = {}
        self._places: dict[int, tuple[int, int, int]] = {}
        self._clock = 0

    def users(self, value: int) -> list[int]:
        """Once for each use, the latest first."""
        return [op for op, _ in reversed(self._uses[value])]

    def use_count(self, value: int) -> int:
        return len(self._uses[value])

    def attribute(self, op: int, name: str, default: str = "") -> str:
        return self._attributes[name].get(op, default)

    def position(self, op: int) -> tuple[int, int, int]:
        """Sorts ops in the order of the text, unless one stands next to an op that holds the other."""
        anchor, side, rank = self._places.get(op) or (op, _SIDES.index("itself"), 0)
        layout = self._tables.layout
        return (layout.pre if side else layout.block_pre).item(anchor), side, rank

    def make(self, name: str, operands: Sequence[int], type: str, origin: int, **attributes: str) -> int:
        """The one result of a new op, which stands just before its origin and has that op's location."""
        op, result = len(self._tables.ops) + len(self.made), len(self._tables.values) + len(self.made)
        self.made[op] = _Made(canonical.dictionary(attributes) if attributes else "", origin)
        self.name[op], self.operands[op], self.results[op] = name, list(operands), [result]
        self.type[result], self.producer[result], self._uses[result] = type, op, {}
        for index, value in enumerate(operands):
            self._uses[value][op, index] = None
        for key, text in attributes.items():
            self._attributes[key][op] = text
        self.place(op, "before", origin)
        return result

    def place(self, op: int, side: str, anchor: int) -> None:
        """Puts the op right "before" or "after" the anchor, or at the "start" of the anchor's block."""
        self._clock += 1
        self.block[op] = self.block[anchor]
        rank = self._clock if side == "before" else -self._clock
        self._places[op] = (self.block[anchor] if side == "start" else anchor, _SIDES.index(side), rank)

    def set_operand(self, op: int, index: int, value: int) -> None:
        operands, use = self.operands[op], (op, index)
        del self._uses[operands[index]][use]
        self._uses[value][use] = None
        operands[index] = self._operands_set[use] = value

    def replace_uses(self, value: int, by: int) -> None:
        for op, index in reversed([*self._uses[value]]):
            self.set_operand(op, index, by)

    def set_type(self, value: int, type: str) -> None:
        self.type[value] = self._types_set[value] = type

    def set_attributes(self, op: int, attributes: Mapping[str, str]) -> None:
        for name, text in attributes.items():
            self._attributes[name][op] = text
            self._attributes_set.append((op, name, text))

    def erase(self, op: int) -> None:
        for index, value in enumerate(self.operands[op]):
            del self._uses[value][op, index]
        self.erased.add(op)

    def commit(self) -> None:
        """Makes all the edits, with one step for each kind. The buffer is then used up."""
        editor, first_new = self._editor, len(self._tables.ops)
        ops, values = arange(first_new + len(self.made)), arange(len(self._tables.values) + len(self.made))

        def frame(rows: Sequence[tuple[int | str, ...]], **columns: type) -> pl.DataFrame:
            edits = pl.DataFrame(rows, columns, orient="row")
            ids = {name: ids for name, ids in (("op", ops), ("value", values)) if columns.get(name) is int}
            return edits.with_columns(pl.Series(name, real[ints(edits, name)]) for name, real in ids.items())

        if new := [op for op in self.made if op not in self.erased]:
            rows = [(self.name[op], self.type[self.results[op][0]], *self.made[op]) for op in new]
            made = insert(editor, _NEW_OP, frame(rows, name=str, type=str, attributes=str, anchor=int))
            ops[new], values[[self.results[op][0] for op in new]] = made["op"], made["result"]
            append_operands(
                editor, frame([(op, value) for op in new for value in self.operands[op]], op=int, value=int)
            )
        used = [(*use, value) for use, value in self._operands_set.items() if use[0] < first_new]
        set_operands(editor, frame([use for use in used if use[0] not in self.erased], op=int, index=int, value=int))
        typed = [entry for entry in self._types_set.items() if self.producer[entry[0]] not in self.erased]
        set_types(editor, frame(typed, value=int, type=str))
        set_attributes(editor, frame([*self._attributes_set], op=int, name=str, value=str))
        placed = [(op, *place) for op, place in self._places.items() if op not in self.erased]
        places = frame(placed, op=int, anchor=int, side=int, rank=int)
        places = places.with_columns(side=pl.Series(_SIDES).gather(places["side"]))
        move(editor, places.filter(pl.col("side") != "start"))
        move(editor, places.filter(side="start").rename({"anchor": "block"}))
        erase(editor, np.array([op for op in self.erased if op < first_new], dtype=np.int32))
