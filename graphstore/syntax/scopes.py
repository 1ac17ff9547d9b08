"""Which definition a name means: the one in the innermost region, around the use, that has the name."""

import numpy as np

from graphstore.ir.arrays import NONE, Ints, Mask, arange, find, full, ints, lookup, pair, run_starts, where
from graphstore.ir.tables import Tables


class Scopes:
    """Definitions are numbered as they are given, each with a name and the value that it starts at."""

    def __init__(self, tables: Tables, values: Ints, names: Ints) -> None:
        self._tables = tables
        self._values = values
        self._names = names
        self._regions = ints(tables.blocks, "region")[tables.value_block[values]]
        keys = pair(self._regions, names)
        self._order = np.argsort(keys, kind="stable")
        self._keys = keys[self._order]

        # Most regions of some dialects define no name, so a search skips those.
        op_region = lookup(ints(tables.blocks, "region"), ints(tables.ops, "block"))
        self._outer = np.append(op_region[ints(tables.regions, "op")], NONE)
        self._defining = np.append(np.bincount(self._regions, minlength=len(tables.regions)) > 0, True)
        while len(idle := where(~self._defining[self._outer])):
            self._outer[idle] = self._outer[self._outer[idle]]
        self._op_region = op_region

    def resolve(self, users: Ints, names: Ints) -> Ints:
        """The definition that each op means by the name, or NONE."""
        regions = self._op_region[users]
        return self._search(np.where(self._defining[regions], regions, self._outer[regions]), names)

    def _search(self, regions: Ints, names: Ints) -> Ints:
        found, pending = full(len(names)), arange(len(names))
        while len(pending):
            places = find(self._keys, pair(regions, names[pending]))
            found[pending] = lookup(self._order, places)
            regions = self._outer[regions]
            outward = (places == NONE) & (regions != NONE)
            pending, regions = pending[outward], regions[outward]
        return found

    def repeats(self) -> Ints:
        """The definitions of a name that an earlier one in the same region has."""
        return self._order[~run_starts(self._keys)]

    def shadowing(self) -> tuple[Ints, Ints]:
        """The definitions of a name that an enclosing region has too, and that region's definition."""
        # Only a region that holds another with definitions can have its names shadowed.
        encloses = np.zeros(len(self._outer), dtype=bool)
        encloses[self._outer[where(self._defining[:-1])]] = True
        depth = self._tables.layout.depth[ints(self._tables.regions, "op")][self._regions]
        shallowest = full(int(self._names.max(initial=0)) + 1, np.iinfo(np.int32).max)
        outer = where(encloses[self._regions])
        np.minimum.at(shallowest, self._names[outer], depth[outer])
        suspects = where(depth > shallowest[self._names])
        shadowed = self._search(self._outer[self._regions[suspects]], self._names[suspects])
        return suspects[shadowed != NONE], shadowed[shadowed != NONE]

    def comes_later(self, outer: Ints, inner: Ints) -> Mask:
        """Whether the text defines each outer name only after the region of the inner one has ended."""
        tables, layout = self._tables, self._tables.layout
        values = self._values[outer]
        ops = ints(tables.values, "op")[values]
        # An op's results are named once its own regions are read.
        defined_at = np.where(ops == NONE, layout.block_pre[tables.value_block[values]] - 1, layout.last[ops])
        return defined_at >= layout.pre[tables.value_owner[self._values[inner]]]
