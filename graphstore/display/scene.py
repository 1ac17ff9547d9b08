"""Which ops a drawing shows, and the edges among them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from graphstore.errors import Error

Ask = Callable[..., pl.DataFrame]
"""Runs a query, as `Store.query` does."""

_OPS = """MATCH (o:Op) WHERE o.name <> 'tf_executor.yield'
RETURN o.id AS id, o.name AS name, o.program AS program, o.func AS func, o.scope AS scope, o.parent AS parent,
       o.pre AS pre, o.last AS last"""
_EDGES = "MATCH (a:Op)-[:{}]->(b:Op) RETURN a.id AS source, b.id AS target"

ISLAND = "tf_executor.island"
_IS_FRAME = (pl.col("name") == "builtin.module") | pl.col("name").str.ends_with(".func")
_RETURNS = r"(?i)\.(return|yield|fetch|condition)$"


@dataclass(frozen=True)
class Scene:
    ops: pl.DataFrame
    """Those shown, in the order of the text. Each is `marked` if the rest are there because of it."""
    edges: pl.DataFrame
    """With `source`, `target` and `kind`."""
    holders: pl.DataFrame
    """The ops that have others in them, shown or not."""


def scene_of(ask: Ask, chosen: pl.Series | None, seeds: pl.Series | None, *, program: str | None, around: int) -> Scene:
    """The chosen ops, or all, and those up to `around` edges from them. A slice has `seeds`."""
    everything = ask(_OPS)
    if program is not None and program not in everything["program"]:
        raise Error(f"there is no program '{program}'")
    ops = everything if program is None else everything.filter(program=program)
    edges = _edges(ask, ops)
    # An island is only a wrapper, unless a control edge needs it as an end.
    is_end = pl.col("id").is_in(pl.concat([edges["source"], edges["target"]]).implode())
    is_wrapper = _IS_FRAME | ((pl.col("name") == ISLAND) & ~is_end)
    shown = ops.filter(~is_wrapper).with_columns(marked=False)
    if chosen is not None:
        asked = pl.concat([chosen, _inside(shown, ops.filter(pl.col("id").is_in(chosen.implode()), is_wrapper))])
        shown = shown.filter(pl.col("id").is_in(_near(asked, edges, around).implode()))
        marked = seeds if seeds is not None else asked if around else asked.clear()
        shown = shown.with_columns(marked=pl.col("id").is_in(marked.implode()))
    among = edges.filter(pl.all_horizontal(pl.col("source", "target").is_in(shown["id"].implode())))
    return Scene(shown.sort("pre"), among, ops.filter(pl.col("last") > pl.col("pre")))


def _edges(ask: Ask, ops: pl.DataFrame) -> pl.DataFrame:
    returning = ops.filter(pl.col("name").str.contains(_RETURNS)).select(source="id", target="parent")
    calls = ask(_EDGES.format("REFERS_TO")).select(site="source", target="target")
    by_kind = {
        "data": ask(_EDGES.format("FEEDS")),
        "control": ask(_EDGES.format("CONTROLS")),
        "returns": pl.concat([returning, returning.join(calls, on="target").select("source", target="site")]),
    }
    return pl.concat(edges.with_columns(kind=pl.lit(kind)) for kind, edges in by_kind.items())


def _inside(ops: pl.DataFrame, wrappers: pl.DataFrame) -> pl.Series:
    pre = ops["pre"].to_numpy()
    opened = np.searchsorted(np.sort(wrappers["pre"].to_numpy()), pre)
    closed = np.searchsorted(np.sort(wrappers["last"].to_numpy()), pre)
    return ops["id"].filter(opened > closed)


def _near(ops: pl.Series, edges: pl.DataFrame, hops: int) -> pl.Series:
    for _ in range(hops):
        touching = edges.filter(pl.any_horizontal(pl.col("source", "target").is_in(ops.implode())))
        ops = pl.concat([ops, touching["source"], touching["target"]]).unique()
    return ops
