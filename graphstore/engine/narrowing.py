"""The part of a large graph that one of our passes' queries can see, which is often all but nothing."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from graphstore.cypher.reach import reach_of
from graphstore.cypher.tokens import Cypher
from graphstore.derived.symbols import references
from graphstore.engine.views import Part
from graphstore.ir.arrays import NONE, ints
from graphstore.ir.tables import Tables

LEAST_OPS = 30_000
"""With fewer, a graph that serves all of a pass's queries loads faster than a part for each."""


def part_for(tables: Tables, query: Cypher, parameters: Mapping[str, Any]) -> Part | None:
    """None if it takes the whole."""
    if not query.vetted or len(tables.ops) < LEAST_OPS or (reach := reach_of(query, parameters)) is None:
        return None
    ops = tables.named(*reach.names).copy()
    for prefix in reach.prefixes:
        ops |= tables.ops["name"].cat.starts_with(prefix).to_numpy()
    ops[ints(tables.attributes.filter(pl.col("name").is_in(list(reach.attributes))), "op")] = True
    if reach.references:
        resolved = references(tables).filter(pl.col("target") != NONE)
        ops[ints(resolved, "op")] = ops[ints(resolved, "target")] = True
    return Part(ops & tables.layout.live, reach.only_their_parts)
