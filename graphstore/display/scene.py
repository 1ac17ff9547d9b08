"""Which ops a drawing shows, and the edges among them."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore.analytics import fetching
from graphstore.analytics.reading import Reader
from graphstore.analytics.roles import ISLAND, MODULE, YIELD
from graphstore.display.reading import CONTROLS
from graphstore.errors import Error
from graphstore.ir.arrays import Ints, Mask, arange, ints, mask_of, where

Ask = Callable[..., pl.DataFrame]
"""Runs a query, as `Store.query` does."""

_RETURNS = re.compile(r"\.(return|yield|fetch|condition)$", re.IGNORECASE)


@dataclass(frozen=True)
class Scene:
    reader: Reader
    ops: pl.DataFrame
    """Those shown, in the order of the text. Each is `marked` if the rest are there because of it."""
    edges: pl.DataFrame
    """With `source`, `target` and `kind`."""


def described(reader: Reader, ops: Ints) -> pl.DataFrame:
    """Here an op's `id` is its number, as in the edges."""
    found = reader.described(ops).with_columns(id=pl.Series(ops, dtype=pl.Int64), program=reader.program_of(ops))
    return found.with_columns(pl.col("func", "scope").fill_null(""))


def scene_of(
    fetcher: fetching.Fetcher, chosen: pl.Series | None, seeds: pl.Series | None, *, program: str | None, around: int
) -> Scene:
    """The chosen ops, or all, and those up to `around` edges from them. A slice has `seeds`."""
    reader = Reader(fetcher)
    ops, edges = reader.ops, _edges(reader)
    sources, targets = ints(edges, "source"), ints(edges, "target")
    # An island is only a wrapper, unless a control edge needs it as an end.
    is_end = mask_of(np.append(sources, targets), len(ops))
    is_wrapper = ops.is_function | ops.named(MODULE) | (ops.named(ISLAND) & ~is_end)
    shown, marked = ~is_wrapper & ~ops.named(YIELD), np.zeros(len(ops), dtype=bool)
    if program is not None:
        if program not in reader.programs:
            raise Error(f"there is no program '{program}'")
        shown &= reader.program_numbers(arange(len(ops))) == reader.programs.index_of(program)
    if chosen is not None:
        asked = _among(reader, chosen)
        near = asked = asked | ops.within(asked & is_wrapper)
        for _ in range(around):
            near = near | mask_of(np.append(targets[near[sources]], sources[near[targets]]), len(ops))
        shown &= near
        marked = asked & (around > 0) if seeds is None else _among(reader, seeds)
    rows = described(reader, where(shown)).with_columns(marked=marked[shown])
    return Scene(reader, rows, edges.filter(shown[sources] & shown[targets]))


def _among(reader: Reader, ids: pl.Series) -> Mask:
    ops, count = reader.numbering.rows(ids.to_numpy()), len(reader.ops)
    return mask_of(ops[(ops >= 0) & (ops < count)], count)


def _edges(reader: Reader) -> pl.DataFrame:
    def between_ops(query: str) -> pl.DataFrame:
        found = reader.fetch(query)
        return _ends(reader.ops_at(found, "producer"), reader.ops_at(found, "consumer"))

    ends = where(reader.ops.called(lambda name: name != YIELD and bool(_RETURNS.search(name))))
    returning, calls = _ends(ends, reader.ops.parent[ends]), reader.fetch(fetching.REFERENCES)
    to_calls = returning.join(calls, left_on="target", right_on="function").select("source", target="op")
    by_kind = {
        "data": between_ops(fetching.FEEDS),
        "control": between_ops(CONTROLS),
        "returns": pl.concat([returning, to_calls]),
    }
    kinds = pl.Enum(list(by_kind))
    return pl.concat(edges.with_columns(kind=pl.lit(kind, kinds)) for kind, edges in by_kind.items())


def _ends(sources: Ints, targets: Ints) -> pl.DataFrame:
    return pl.DataFrame({"source": sources, "target": targets}).cast(pl.Int64)
