"""The methods of `Store` that analyse its programs. Like its own, they import what they need when they run."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from graphstore.analytics.counts import counts_query
from graphstore.analytics.fetching import FEEDS, FOR_COSTS, FOR_DATAFLOW, FOR_DIFF, OPS, VALUE_NAMES, Fetcher
from graphstore.backends import InMemory, OnDisk
from graphstore.errors import Error

if TYPE_CHECKING:
    import polars as pl

    from graphstore.analytics.reading import Reader

PathLike = str | os.PathLike[str]
Parameters = Mapping[str, Any] | None

PATH_MEASURES = ("ops", "flops")
LONGEST_PATTERN = 8


class Analytics(ABC):
    _backend: InMemory | OnDisk

    @abstractmethod
    def __init__(self, backend: InMemory | OnDisk) -> None: ...

    @abstractmethod
    def query(self, query: PathLike, parameters: Parameters = None) -> "pl.DataFrame": ...

    def _fetcher(self) -> Fetcher:
        return Fetcher(self._backend)

    def stats(self, by: str = "name", *, depth: int | None = None, costs: bool = False) -> "pl.DataFrame":
        """The `count` of ops for each `name`: an op's name, or its dialect, program, func, dtype, device or scope.

        Scopes are cut to `depth` levels. `costs` adds result `bytes` and `flops`, and how much of each is unknown.
        """
        if not costs:
            return self.query(counts_query(by, depth))
        reader = _reader(self._fetcher(), *FOR_COSTS)
        from graphstore.analytics import stats

        return stats.costs(reader, by, depth)

    def slice(
        self, query: PathLike, parameters: Parameters = None, *, forward: bool = False, control: bool = True
    ) -> "pl.DataFrame":
        """The ops that a query returns and all that they depend on, or with `forward` all that depend on them.

        Without `control`, only data counts, and control tokens don't.
        """
        from graphstore.analytics.slicing import slice_rows
        from graphstore.selection import selected_ops

        fetcher, seeds = self._fetcher(), selected_ops(self.query, query, parameters).to_numpy()
        return slice_rows(_reader(fetcher, *FOR_DATAFLOW), seeds, forward=forward, control=control)

    def extract(
        self, query: PathLike, parameters: Parameters = None, *, forward: bool = False, control: bool = True
    ) -> Self:
        """A slice as a store in memory, where it is a function `@slice` beside the symbols that it needs."""
        from graphstore.analytics.extraction import extracted
        from graphstore.analytics.slicing import seed_ops
        from graphstore.engine.numbering import Numbering
        from graphstore.selection import selected_ops

        ids, tables = selected_ops(self.query, query, parameters).to_numpy(), self._backend.tables()
        seeds = seed_ops(ids, Numbering(self._backend.extents(), "Op"), len(tables.ops))
        return type(self)(InMemory(extracted(tables, seeds, forward=forward, control=control)))

    def critical_path(
        self, by: str = "ops", *, levels: bool = False, program: str | None = None, function: str | None = None
    ) -> "pl.DataFrame":
        """For each entry function, the chain of dependent ops with the most `ops` or the most `flops`.

        With `levels`, the `width` of each `level` instead: how many ops end a longest chain of that many.
        """
        if by not in PATH_MEASURES:
            raise Error(f"can't measure a path by '{by}'; choose from {', '.join(PATH_MEASURES)}")
        if levels and by != "ops":
            raise Error("levels are counted in ops")
        reader = _reader(self._fetcher(), *FOR_DATAFLOW)
        from graphstore.analytics import paths
        from graphstore.analytics.execution import Execution

        run = Execution(reader, program, function)
        return paths.widths(run) if levels else paths.critical_path(run, by)

    def memory(
        self,
        *,
        curve: bool = False,
        keep_arguments: bool = False,
        program: str | None = None,
        function: str | None = None,
    ) -> "pl.DataFrame":
        """For each entry function, the values that are live at its peak, or with `curve` the live bytes at each op.

        A value is freed after its last use. With `keep_arguments`, the function's own arguments never are.
        """
        reader = _reader(self._fetcher(), *FOR_DATAFLOW, *[VALUE_NAMES] * (not curve))
        from graphstore.analytics import memory
        from graphstore.analytics.execution import Execution

        run = Execution(reader, program, function)
        return (memory.curve if curve else memory.at_peak)(run, keep_arguments)

    def diff(self, new: "Analytics", *, by: str | None = None, costs: bool = False) -> "pl.DataFrame":
        """The ops that another store has `added`, `removed` and `changed`; none if the two have the same structure.

        With `by`, the two stores' `stats` side by side instead.
        """
        from graphstore.analytics.diff import differences, side_by_side

        if by is not None or costs:
            return side_by_side(*(store.stats(by or "name", costs=costs) for store in (self, new)))
        return differences(*(_reader(store._fetcher(), *FOR_DIFF) for store in (self, new)))

    def patterns(self, length: int = 2, *, top: int = 20) -> "pl.DataFrame":
        """The `top` most frequent chains of `length` ops that each feed the next, with the `cypher` that finds them."""
        if not 2 <= length <= LONGEST_PATTERN or top < 1:
            raise Error(f"a pattern has 2 to {LONGEST_PATTERN} ops, and `top` is at least 1")
        reader = _reader(self._fetcher(), OPS, FEEDS)
        from graphstore.analytics.patterns import frequent_chains

        return frequent_chains(reader, length, top)


def _reader(fetcher: Fetcher, *queries: str) -> "Reader":
    fetcher.start(*queries)
    from graphstore.analytics.reading import Reader

    return Reader(fetcher)
