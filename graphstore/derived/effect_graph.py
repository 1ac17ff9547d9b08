"""Resource aliasing and side effects as the graph shows them: Resource, HANDLE_OF, ACCESSES and FOLLOWS."""

import numpy as np
import polars as pl

from graphstore.derived.accesses import APART, UNKNOWN, SideEffects
from graphstore.derived.effect_order import predecessors, regions_around
from graphstore.ir.arrays import NONE, Ints, ints, inverse, lookup, one_of, pair
from graphstore.ir.tables import Tables

_MOST_EDGES_PER_ACCESS = 64


class EffectGraph:
    def __init__(self, tables: Tables, closed: tuple[str, ...] = ()) -> None:
        self._tables = tables
        effects = SideEffects(tables, closed)
        self._known, self._accesses, handles = effects.resources, effects.accesses, effects.handles

        unknown = tables.programs.select(op="root", kind=pl.lit(UNKNOWN), name=pl.lit(""), fresh=False)
        resources = pl.concat([self._known, unknown])
        programs = tables.layout.program[ints(resources, "op")]
        order = np.argsort(programs, kind="stable")
        self._node_of = inverse(order, len(order))
        self.resources = resources.with_columns(program=tables.programs["name"].gather(programs))[order]
        owners = tables.value_owner[ints(handles, "value")]
        self.handle_of = pl.DataFrame({"from": handles["value"], "to": self._nodes(handles, owners)})
        ops, writes = ints(self._accesses, "op"), self._accesses["writes"]
        self.accesses = pl.DataFrame({"from": ops, "to": self._nodes(self._accesses, ops), "writes": writes})

    def _nodes(self, found: pl.DataFrame, ops: Ints) -> Ints:
        resources = ints(found, "resource")
        unknown = len(self._known) + self._tables.layout.program[ops]
        return self._node_of[np.where(resources == NONE, unknown, resources)]

    def follows(self) -> pl.DataFrame:
        """A read of the unknown resource can follow the writers of all the others.

        Where a region has very many of both, those reads count as writes, which orders no less and stays linear.
        """
        tables, accesses, count = self._tables, self._accesses, len(self._tables.regions)
        resources, writes = ints(accesses, "resource"), accesses["writes"].to_numpy()
        regions = regions_around(tables, ints(accesses, "op"))
        reads_any = (resources == NONE) & ~writes
        if reads_any.any():
            touched = np.bincount(np.unique(pair(regions, resources + 1)) >> 32, minlength=count)
            most = np.bincount(regions, minlength=count) * _MOST_EDGES_PER_ACCESS
            writes = writes | (reads_any & (np.bincount(regions[reads_any], minlength=count) * touched > most)[regions])
        apart = lookup(one_of(self._known["kind"], *APART), resources, False)
        edges = predecessors(tables, accesses.with_columns(writes=writes, apart=apart))
        return edges.rename({"op": "from", "earlier": "to"})
