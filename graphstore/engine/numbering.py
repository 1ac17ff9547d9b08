"""Between the ids of a store file, which may have gaps, and the row numbers of its programs' tables."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from graphstore.engine.extents import Extent, numbered_as
from graphstore.ir.arrays import NONE, Ints, offsets


class Numbering:
    """For one label. Without extents, ids are row numbers."""

    def __init__(self, extents: Sequence[Extent], label: str) -> None:
        bounds = np.array([extent[numbered_as(label)] for extent in extents], np.int32).reshape(-1, 2)
        self._firsts, self._ends = bounds[bounds[:, 0] < bounds[:, 1]].T
        self._starts = offsets(self._ends - self._firsts)[:-1]
        self._differs = bool((self._starts != self._firsts).any())

    def ids(self, rows: pl.Series) -> pl.Series:
        """A null stays one."""
        if not self._differs:
            return rows
        programs = np.searchsorted(self._starts, rows.fill_null(0).to_numpy(), "right") - 1
        return rows + pl.Series((self._firsts - self._starts)[programs])

    def rows(self, ids: Ints) -> Ints:
        """NONE for an id that no program has."""
        if not self._differs:
            return ids
        order = np.argsort(self._firsts)
        programs = order[np.searchsorted(self._firsts[order], ids, "right") - 1]
        is_known = (self._firsts[programs] <= ids) & (ids < self._ends[programs])
        return np.where(is_known, ids + (self._starts - self._firsts)[programs], NONE)
