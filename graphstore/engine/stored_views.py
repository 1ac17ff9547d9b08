"""The graph's tables with the ids that they have in a store file, where those aren't row numbers."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self

import numpy as np
import polars as pl

from graphstore.engine.extents import LABELS, Extent
from graphstore.engine.numbering import Numbering
from graphstore.engine.schema import EDGES, NODES
from graphstore.engine.views import Views
from graphstore.ir.arrays import Ints, arange, ints, offsets
from graphstore.ir.combine import owning_programs

_TABLES = {"Value": "values", "Block": "blocks", "Region": "regions", "Attr": "attributes", "Definition": "definitions"}


class StoredViews(Views):
    _extents: Sequence[Extent] = ()

    def within(self, extents: Sequence[Extent]) -> Self:
        """Takes an extent for each program of the tables, which must be `grouped`."""
        self._extents = extents
        return self

    def extents_from(self, program_ids: Sequence[int], next_ids: Mapping[str, int]) -> list[Extent]:
        """Extents for the programs that follow each other, from these ids on."""
        bounds = {label: (offsets(self._counts(label)) + next_ids[label]).tolist() for label in LABELS}
        return [
            {label: (bounds[label][row], bounds[label][row + 1]) for label in LABELS} | {"Program": (id, id + 1)}
            for row, id in enumerate(program_ids)
        ]

    def _counts(self, label: str) -> Ints:
        tables = self._tables
        if label in _TABLES:
            programs = owning_programs(tables, _TABLES[label])
        elif label == "Resource":
            programs = tables.layout.program[ints(self._effects().resources, "op")]
        else:
            programs = tables.layout.program if label == "Op" else arange(len(tables.programs))
        return np.bincount(programs, minlength=len(tables.programs))

    def nodes(self, label: str, columns: Iterable[str] | None = None) -> pl.DataFrame:
        targets = {name: property.refers for name, property in NODES[label].properties.items() if property.refers}
        return self._renumbered(super().nodes(label, columns), targets | {"id": label})

    def edges(self, label: str) -> pl.DataFrame:
        return self._renumbered(super().edges(label), {"from": EDGES[label].source, "to": EDGES[label].target})

    def _renumbered(self, frame: pl.DataFrame, targets: Mapping[str, str]) -> pl.DataFrame:
        numbered = (Numbering(self._extents, targets[rows.name]).ids(rows) for rows in frame if rows.name in targets)
        return frame.with_columns(numbered)
