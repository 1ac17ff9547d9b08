"""What a pass runs with: the IR to query and edit, and the part of it that the pass was asked to run on."""

from contextlib import closing
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
import polars as pl

from graphstore import queries
from graphstore.cypher.tokens import Cypher
from graphstore.engine.graph import Graph
from graphstore.engine.narrowing import part_for
from graphstore.engine.needs import Needs, needs_of
from graphstore.engine.views import Part
from graphstore.ir.arrays import Ints, Mask, ints, inverse, mask_of, where
from graphstore.ir.tables import Tables
from graphstore.kernels.nesting import nesting_depths
from graphstore.reports import Match
from graphstore.steps import Editor


class Context(Editor):
    def __init__(self, graph: Graph, anchors: Ints) -> None:
        super().__init__(graph.tables)
        self.anchors = anchors
        """The ops that the pass runs on."""
        self.matches: list[Match] = []
        """For the report to list."""
        self._graph = self._whole_graph = graph
        self._narrowed_to: tuple[str, ...] = ()
        self._expected = Needs()

    def expect(self, *names: str | Cypher) -> None:
        """Names the queries that come next, so that one load of the graph serves them all."""
        needs = reduce(or_, (needs_of(_cypher(name)) for name in names))
        self._expected = Needs(frozenset(), needs.properties, needs.attribute_names)

    def narrow(self, *op_names: str) -> None:
        """From here on, queries see only the ops of these names. That is much less to load.

        Their patterns must give each edge a direction.
        """
        self._graph.close()
        self._narrowed_to = op_names
        self._graph = Graph(self.tables, Part(self._named_now()))

    def widen(self) -> None:
        """Undoes `narrow`."""
        self.close()
        self._graph, self._narrowed_to = self._whole_graph, ()

    def _named_now(self) -> Mask:
        live = self.tables.layout.live
        return live & self.tables.named(*self._narrowed_to) if self._narrowed_to else live

    def close(self) -> None:
        if self._narrowed_to:
            self._graph.follow(Tables.empty())

    def query(self, name: str | Cypher, **parameters: Any) -> pl.DataFrame:
        """Runs a query from the `queries` folder, or any other, on the IR as the steps so far have left it."""
        cypher = _cypher(name)
        if self._narrowed_to and self._graph.tables is not self.tables:
            self.narrow(*self._narrowed_to)
        self._graph.follow(self.tables)
        if not self._graph.has(needs_of(cypher)) and (part := part_for(self.tables, cypher, parameters)):
            return self._query_part(part, cypher, parameters)
        return self._graph.query(cypher, parameters, self._expected).frame()

    def _query_part(self, part: Part, cypher: Cypher, parameters: dict[str, Any]) -> pl.DataFrame:
        with closing(Graph(self.tables, part._replace(ops=part.ops & self._named_now()))) as graph:
            return graph.query(cypher, parameters).frame()

    def find(self, name: str | Cypher, **parameters: Any) -> pl.DataFrame:
        """The query's rows whose `op` the pass runs on, or is nested in one that it does; in the text's order."""
        found = self.query(name, **parameters)
        ops, layout = ints(found, "op"), self.tables.layout
        rows = where(layout.within(self.anchors)[ops])
        return found[rows[np.argsort(layout.pre[ops[rows]], kind="stable")]]

    def dependencies(self, ops: Ints) -> tuple[Ints, Ints]:
        """The DEPENDS_ON edges among the ops, as users and producers, each numbered by its place in `ops`."""
        return self._edges_among(ops, "general/dependencies")

    def effect_order(self, ops: Ints, closed: tuple[str, ...] = ()) -> tuple[Ints, Ints]:
        """Likewise the FOLLOWS edges within each block, as later and earlier ops.

        In the regions of the ops named in `closed`, only the effects on handles count.
        """
        return self._edges_among(ops, "general/effect-order", closed)

    def _edges_among(self, ops: Ints, name: str, closed: tuple[str, ...] = ()) -> tuple[Ints, Ints]:
        self._graph.close()
        edges = self._query_part(Part(mask_of(ops, len(self.tables.ops)), closed=closed), queries.named(name), {})
        sources, targets = inverse(ops, len(self.tables.ops))[edges.to_numpy().T]
        return sources, targets

    def anchor_of(self, ops: Ints) -> Ints:
        """For each op, the innermost that the pass runs on and that is it or holds it."""
        return np.take(self.tables.layout.nearest(mask_of(self.anchors, len(self.tables.ops))), ops)

    def has(self, *op_names: str) -> bool:
        """Whether the pass runs on any op of these names. It costs no query."""
        named = self.tables.named(*op_names)
        return bool(named.any() and (named & self.tables.layout.within(self.anchors)).any())

    def innermost_first(self, found: pl.DataFrame) -> list[pl.DataFrame]:
        """The rows in batches, in none of which one `op` holds another. Mostly there is one batch."""
        ops, layout = ints(found, "op"), self.tables.layout
        depths = nesting_depths(layout.pre[ops], layout.last[ops])
        return [found.filter(depths == depth) for depth in range(depths.max(initial=-1), -1, -1)]


def _cypher(name: str | Cypher) -> Cypher:
    return queries.named(name) if isinstance(name, str) else name
