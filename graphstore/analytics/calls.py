"""The call graph: which functions each op runs, and where a run starts."""

import fnmatch
from functools import cached_property

import numpy as np
import polars as pl

from graphstore.analytics import roles
from graphstore.analytics.fetching import REFERENCES
from graphstore.analytics.reading import Reader
from graphstore.errors import Error
from graphstore.ir.arrays import NONE, Groups, Ints, Mask, arange, ints, inverse, mask_of, where
from graphstore.kernels.components import strong_components
from graphstore.kernels.ordering import stable_topological_order


class Calls:
    """Each reference from a `site` in a function to a `callee` with a body; by site, with a loop's condition first."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        ops = self._ops = reader.ops
        found = reader.fetch(REFERENCES)
        site, callee = ints(found, "op"), ints(found, "function")
        runs_it = ops.is_function[ops.unit[site]] | ops.named(*roles.CALLS)[site]
        found = found.filter(runs_it & ~ops.is_function[site] & ops.is_function[callee] & (ops.last[callee] > callee))
        if ops.has("tf.While"):
            bodies = reader.attributes(["tf.While"], "body").select("op", "text")
            found = found.with_columns(reader.function_of(ints(found, "function"))).join(bodies, on="op", how="left")
            found = found.sort(pl.col("func") == pl.col("text"))
        found = found.sort("op", maintain_order=True)
        self.site, self.callee = ints(found, "op"), ints(found, "function")
        self.units = where(ops.unit == arange(len(ops)))

    @cached_property
    def _edges(self) -> tuple[int, Ints, Ints]:
        number = inverse(self.units, len(self._ops))
        return len(self.units), number[self._ops.unit[self.site]], number[self.callee]

    @cached_property
    def is_recursive(self) -> Mask:
        count, callers, callees = self._edges
        rank = inverse(stable_topological_order(count, callees, callers), count)
        if (rank[callers] < rank[callees]).all():
            return np.zeros(len(callers), dtype=bool)
        component = strong_components(count, callers, callees)
        on_a_cycle: Mask = component[callers] == component[callees]
        return on_a_cycle

    @cached_property
    def rank(self) -> Ints:
        """By unit's op: its place in an order with callers first, apart from recursion."""
        count, callers, callees = self._edges
        order = stable_topological_order(count, callees[~self.is_recursive], callers[~self.is_recursive])
        return inverse(self.units[order], len(self._ops))

    @cached_property
    def is_understood(self) -> Mask:
        """Whether it is known how the site runs the callee."""
        ops, site = self._ops, self.site
        callees = np.bincount(site, ~self.is_recursive, len(ops))[site]
        expected = np.select([ops.named(*roles.CALLS)[site], ops.named(*roles.WHILES)[site]], [1, 2], NONE)
        fits: Mask = (callees == expected) | ops.named(*roles.CHOICES)[site]
        return fits & ~self.is_recursive

    @cached_property
    def by_site(self) -> Groups:
        """By op: the functions that it is understood to run."""
        groups = Groups.by_row(self.site[self.is_understood], len(self._ops))
        return Groups(groups.starts, self.callee[self.is_understood])

    @cached_property
    def entries(self) -> Ints:
        """Each program's module, and its uncalled functions: the public ones, if any are."""
        ops = self._ops
        uncalled = self.units[~mask_of(self.callee[~self.is_recursive], len(ops))[self.units]]
        visibility = self._reader.attributes((name for name in ops.names if name.endswith(".func")), "sym_visibility")
        hidden = mask_of(ints(visibility.filter(pl.col("text") != "public"), "op"), len(ops))[uncalled]
        program = np.cumsum(ops.parent[uncalled] == NONE)
        has_public: Mask = np.bincount(program, ~hidden & ops.is_function[uncalled]) > 0
        return uncalled[where(~hidden | ~has_public[program])]

    def chosen(self, program: str | None, function: str | None) -> Ints:
        """The entries, or else the functions of that name, in the programs whose names match a glob."""
        units = self.entries
        if function is not None:
            units = self.units[self._reader.function_of(self.units).eq_missing(function.removeprefix("@")).to_numpy()]
        if program is not None:
            names = [name for name in self._reader.programs if name == program or fnmatch.fnmatchcase(name, program)]
            if not names:
                raise Error(f"no program matches '{program}'")
            units = units[self._reader.program_of(units).is_in(names).to_numpy()]
        if function is not None and not len(units):
            raise Error(f"there is no function '{function}'")
        return units
