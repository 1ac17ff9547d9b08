"""Integer-array idioms that the tables are worked with. An id is a row number, and NONE is no row."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import polars as pl
import pyarrow as pa

Ints: TypeAlias = npt.NDArray[np.signedinteger[Any]]
Mask: TypeAlias = npt.NDArray[np.bool_]

NONE = -1
_FEW = 16


def ints(frame: pl.DataFrame, column: str) -> Ints:
    return frame.get_column(column).to_numpy()


def codes(texts: pl.Series) -> Ints:
    """Equal numbers for equal texts of a categorical column, and NONE for null."""
    physical = texts.to_physical()
    if physical.dtype == pl.UInt32 and not physical.null_count():
        return physical.to_numpy().view(np.int32)
    return physical.cast(pl.Int32).fill_null(NONE).to_numpy()


def one_of(texts: pl.Series, *wanted: str) -> Mask:
    # Passes ask this hundreds of times, and for a few texts, comparing codes is many times faster than `is_in`.
    if not isinstance(texts.dtype, pl.Categorical) or len(wanted) > _FEW:
        return texts.is_in(wanted).fill_null(False).to_numpy()
    found, numbers = np.zeros(len(texts), dtype=bool), codes(texts)
    for text in wanted:
        with suppress(KeyError):
            found |= numbers == texts.dtype.categories[text]
    return found


def arange(count: int) -> Ints:
    return np.arange(count, dtype=np.int32)


def full(count: int, value: int = NONE) -> Ints:
    return np.full(count, value, dtype=np.int32)


def where(mask: Mask) -> Ints:
    return np.flatnonzero(mask)


def mask_of(rows: Ints, count: int) -> Mask:
    mask = np.zeros(count, dtype=bool)
    mask[rows] = True
    return mask


def lookup(column: npt.NDArray[Any], rows: Ints, missing: int = NONE) -> npt.NDArray[Any]:
    """`column[rows]`, with `missing` where a row is NONE."""
    if not len(column):
        return np.full(len(rows), missing, dtype=column.dtype)
    found = column.take(rows)
    np.putmask(found, rows < 0, missing)
    return found


def gather(texts: pl.Series, rows: Ints) -> pl.Series:
    """`texts[rows]`, with null where a row is NONE."""
    if len(rows) and rows.min() < 0:
        return texts.gather(pl.Series(rows).set(pl.Series(rows < 0), None))
    return texts.gather(rows)


def inverse(rows: Ints, count: int) -> Ints:
    """For each of `count` rows, its place in `rows`, or NONE."""
    places = full(count)
    places[rows] = arange(len(rows))
    return places


def offsets(counts: Ints) -> Ints:
    """Where each run starts when runs of these lengths are laid end to end, and last the total."""
    starts = np.zeros(len(counts) + 1, dtype=np.int32)
    np.cumsum(counts, out=starts[1:])
    return starts


def spans(starts: Ints, counts: Ints) -> Ints:
    """The ranges `start, ..., start + count - 1`, end to end."""
    laid = offsets(counts)
    result = np.repeat(starts - laid[:-1], counts)
    result += arange(laid[-1])
    return result


def run_starts(keys: Ints) -> Mask:
    """Whether each key differs from the one before it."""
    starts = np.ones(len(keys), dtype=bool)
    np.not_equal(keys[1:], keys[:-1], out=starts[1:])
    return starts


def rank_in_run(keys: Ints) -> Ints:
    """0, 1, 2, ... along each run of equal keys."""
    places = arange(len(keys))
    return places - np.maximum.accumulate(places * run_starts(keys))


def pair(high: Ints, low: Ints) -> Ints:
    """One sortable key from two 32-bit columns."""
    keys = high.astype(np.int64)
    keys <<= 32
    keys += low
    return keys


def find(sorted_keys: Ints, keys: Ints) -> Ints:
    """The place of each key among `sorted_keys`, or NONE."""
    if not len(sorted_keys):
        return full(len(keys))
    places = np.searchsorted(sorted_keys, keys)
    np.minimum(places, len(sorted_keys) - 1, out=places)
    places[sorted_keys[places] != keys] = NONE
    return places


def follow(successor: Ints) -> Ints:
    """Where each chain of pointers ends, at a row that points to itself. On a cycle: some row of it."""
    for _ in range(len(successor).bit_length()):
        further = successor[successor]
        if np.array_equal(further, successor):
            break
        successor = further
    return successor


def climb(parent: Ints, nodes: Ints, steps: Ints) -> Ints:
    """The ancestor that many steps above each node of a tree; the node itself for none or fewer."""
    nodes, steps = nodes.copy(), np.maximum(steps, 0)
    for bit in range(int(steps.max(initial=0)).bit_length()):
        if bit:
            parent = parent[parent]
        moving = where(steps & (1 << bit) != 0)
        nodes[moving] = parent[nodes[moving]]
    return nodes


def intern(*columns: Ints) -> Ints:
    """Numbers the distinct rows of the columns from 0, in order of appearance."""
    if len(columns) <= 2:
        return _encode(pa.array(pair(*columns) if len(columns) == 2 else columns[0]))
    rows = np.stack(columns, axis=1, dtype=np.int32)
    width = pa.binary(rows.itemsize * len(columns))
    return _encode(pa.Array.from_buffers(width, len(rows), [None, pa.py_buffer(rows)]))


def firsts(ids: Ints) -> Ints:
    """The row where each number that `intern` gave first appears."""
    return where(run_starts(np.maximum.accumulate(ids)))


def _encode(array: pa.Array) -> Ints:
    ids: Ints = array.dictionary_encode("encode").indices.to_numpy()
    return ids


def distinct(texts: pl.Series) -> tuple[Ints, pl.Series]:
    """The distinct strings of a column, in order of appearance, and each row's place among them."""
    if texts.dtype == pl.String:
        ids = _encode(texts.rechunk().to_arrow(compat_level=pl.CompatLevel.newest()))
    else:
        ids = intern(codes(texts))
    return ids, texts.gather(firsts(ids)).cast(pl.String)


def each_distinct(texts: pl.Series, function: Callable[[str], Any]) -> npt.NDArray[Any]:
    """`function` of every row, called once for each distinct text."""
    ids, unique = distinct(texts)
    return np.array([function(text) for text in unique] or [False])[ids]


class Texts:
    """Quick access from Python to a few rows of a categorical column."""

    def __init__(self, column: pl.Series) -> None:
        self.codes = codes(column)
        self._column = column
        self._decoded: dict[int, str] = {}

    def __getitem__(self, row: int) -> str:
        return self._decode(int(self.codes[row]), row)

    def at(self, rows: Ints) -> list[str]:
        found = self.codes[rows].tolist()
        texts = {code: self._decode(code, row) for code, row in dict(zip(found, rows.tolist(), strict=True)).items()}
        return [texts[code] for code in found]

    def _decode(self, code: int, row: int) -> str:
        if code not in self._decoded:
            self._decoded[code] = self._column[int(row)]
        return self._decoded[code]


@dataclass(frozen=True)
class Groups:
    """The rows of one table, listed for each of their owners in another: an op's operands, say."""

    starts: Ints
    rows: Ints

    @classmethod
    def by_index(cls, owner: Ints, index: Ints, owners: int) -> "Groups":
        """From rows that count 0, 1, 2, ... within their owner. A row whose owner is NONE is left out."""
        rows = arange(len(owner))
        if len(owner) and owner.min() < 0:
            rows = rows[owner >= 0]
            owner, index = owner[rows], index[rows]
        starts = offsets(np.bincount(owner, minlength=owners))
        ordered = np.empty_like(rows)
        ordered[starts[owner] + index] = rows
        return cls(starts, ordered)

    @classmethod
    def by_row(cls, owner: Ints, owners: int) -> "Groups":
        """From rows that keep their order within their owner."""
        return cls(offsets(np.bincount(owner, minlength=owners)), np.argsort(owner, kind="stable"))

    @cached_property
    def counts(self) -> Ints:
        return np.diff(self.starts)

    def __getitem__(self, owner: int) -> Ints:
        return self.rows[self.starts[owner] : self.starts[owner + 1]]

    def of(self, owners: Ints) -> Ints:
        """All the rows of these owners, end to end."""
        return self.rows[spans(self.starts[owners], self.counts[owners])]

    def only(self, owners: Ints) -> "Groups":
        """The lists of these owners, which are numbered anew."""
        return Groups(offsets(self.counts[owners]), self.of(owners))

    def at(self, owners: Ints, index: Ints) -> Ints:
        """Each owner's row at `index`, which it must have."""
        return np.take(self.rows, self.starts[owners] + index)

    def nth(self, owners: Ints, index: Ints | int) -> Ints:
        """Each owner's row at `index`, or NONE where it has none."""
        present = (index >= 0) & (index < self.counts[owners])
        return lookup(self.rows, np.where(present, self.starts[owners] + index, NONE))

    def last(self, owners: Ints) -> Ints:
        return self.nth(owners, self.counts[owners] - 1)

    def intern(self, columns: Sequence[Ints]) -> Ints:
        """Equal numbers for owners whose lists of rows agree in all the columns."""
        items = np.stack([column[self.rows] for column in columns], axis=1, dtype=np.int32)
        bounds = self.starts.astype(np.int64)
        bounds *= items.itemsize * len(columns)
        buffers = [None, pa.py_buffer(bounds), pa.py_buffer(items)]
        return _encode(pa.Array.from_buffers(pa.large_binary(), len(bounds) - 1, buffers))
