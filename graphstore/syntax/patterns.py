"""Texts with slots, and filling in many of them at once."""

from array import array
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from graphstore.ir.arrays import Ints, offsets, spans, where

_LITERAL = -1

Resolver = Callable[[Ints, Ints], Ints]
"""From subjects and slot indexes to the places of the slots' texts in a pool."""


class Slot(NamedTuple):
    kind: int
    index_: int = 0
    shift: int = 0
    """Added to the subject that the pattern is filled for."""


class Pool:
    """Every string that a slot may be filled with, in one array."""

    def __init__(self) -> None:
        self._parts: list[pa.Array] = []
        self._size = 0

    def add(self, texts: pl.Series) -> int:
        """Returns the place of the first of the texts."""
        self._parts.append(texts.cast(pl.String).fill_null("").rechunk().to_arrow())
        self._size += len(texts)
        return self._size - len(texts)

    @cached_property
    def texts(self) -> pa.Array:
        parts, self._parts = self._parts, []
        return pa.concat_arrays(parts)


class Patterns:
    def __init__(self) -> None:
        self._literals: dict[str, int] = {}
        self._pieces = array("i")
        """Three numbers each, as in a `Slot`."""
        self._counts: list[int] = []

    def add(self, parts: Iterable[str | Slot]) -> int:
        pieces: list[int] = []
        for part in parts:
            if not isinstance(part, str):
                pieces += part
            elif part:
                pieces += (_LITERAL, self._literals.setdefault(part, len(self._literals)), 0)
        self._pieces.fromlist(pieces)
        self._counts.append(len(pieces) // 3)
        return len(self._counts) - 1

    def filler(self, pool: Pool, resolvers: Mapping[int, Resolver]) -> Callable[[Ints, Ints], pa.Array]:
        """A function from pattern ids, each with a subject, to their texts. It completes the pool."""
        kinds, indexes, shifts = np.array(self._pieces, dtype=np.int32).reshape(-1, 3).T.copy()
        indexes[kinds == _LITERAL] += pool.add(pl.Series(list(self._literals), dtype=pl.String))
        kinds = kinds.astype(np.int8)
        in_use = where(np.bincount(kinds[kinds != _LITERAL]) > 0).tolist()
        counts = np.array(self._counts, dtype=np.int32)
        starts = offsets(counts)
        texts = pool.texts

        def fill(patterns: Ints, subjects: Ints) -> pa.Array:
            pieces = spans(starts[patterns], counts[patterns])
            piece_kinds, places = kinds[pieces], indexes[pieces]
            subjects = np.repeat(subjects, counts[patterns])
            for kind in in_use:
                slots = where(piece_kinds == kind)
                places[slots] = resolvers[kind](subjects[slots] + shifts[pieces[slots]], places[slots])
            # The pieces now lie end to end, so joining them is only a matter of dropping offsets.
            _, bounds, data = texts.take(places).buffers()
            joined = np.frombuffer(bounds, dtype=np.int64)[offsets(counts[patterns])]
            return pa.Array.from_buffers(pa.large_string(), len(patterns), [None, pa.py_buffer(joined), data])

        return fill
