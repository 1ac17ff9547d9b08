"""The Python API.

A query on a store file needs little of the package, so methods import the rest when they run.
"""

import fnmatch
import operator
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from graphstore import queries
from graphstore.analytics.api import Analytics
from graphstore.backends import InMemory, OnDisk
from graphstore.cypher.explain import prefixes
from graphstore.cypher.tokens import Cypher
from graphstore.display.api import Presenting
from graphstore.engine.database import Result
from graphstore.engine.needs import needs_of
from graphstore.engine.storefile import is_kuzu_file
from graphstore.errors import Error
from graphstore.reports import PassReport
from graphstore.rules.rule import defaults, is_rule
from graphstore.sources import Source

if TYPE_CHECKING:
    import polars as pl


PathLike = str | os.PathLike[str]
Parameters = Mapping[str, Any] | None


class Store(Analytics, Presenting):
    """A set of MLIR programs and their graph. Made by `read`, `parse` and `open`.

    A method that raises `Error` has changed nothing.
    """

    def __init__(self, backend: InMemory | OnDisk) -> None:
        self._backend = backend

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<graphstore.Store {self.path or 'in memory'}: {', '.join(self.programs) or 'empty'}>"

    def close(self) -> None:
        """Frees what Kùzu holds. The store can still be used, and then loads it again."""
        self._backend.close()

    @property
    def path(self) -> Path | None:
        return self._backend.path

    @property
    def programs(self) -> list[str]:
        """Their names, in the order that they were loaded."""
        return self._backend.programs()

    def query(self, query: PathLike, parameters: Parameters = None, *, timeout: float | None = None) -> "pl.DataFrame":
        """Runs Cypher text, a named query, or a `.cypher` file, for at most `timeout` seconds.

        `parameters` gives each `$name` its value.
        """
        return self.execute(query, parameters, timeout=timeout).frame()

    def execute(self, query: PathLike, parameters: Parameters = None, *, timeout: float | None = None) -> Result:
        """Like `query`, without importing Polars: has `columns` and `rows()`, until the store is next used."""
        cypher = queries.resolved(query)
        return self._runner(cypher)(cypher, defaults(cypher) | dict(parameters or {}), timeout)

    def explain(
        self, query: PathLike, parameters: Parameters = None, *, timeout: float | None = None
    ) -> "pl.DataFrame":
        """How many `rows` there are after each `part` of a query: each hop, each condition and each clause."""
        import polars as pl

        cypher = queries.resolved(query)
        run, given = self._runner(cypher), defaults(cypher) | dict(parameters or {})
        run(cypher, given, timeout)
        counts = [
            (line, part, next(run(counting, {name: given[name] for name in counting.parameters}, timeout).rows())[0])
            for line, part, counting in prefixes(cypher)
        ]
        return pl.DataFrame(counts, {"line": pl.Int64, "part": pl.String, "rows": pl.Int64}, orient="row")

    def _runner(self, query: Cypher) -> Callable[[Cypher, Mapping[str, Any], float | None], Result]:
        """A rule finds what it would find as a pass, where its USES edges see through islands."""
        if is_rule(query) and "USES" in needs_of(query).tables:
            return InMemory(self._backend.tables(), self._backend.extents(), through_islands=True).query
        return self._backend.query

    def transform(
        self, *pipelines: PathLike, program: str | None = None, parameters: Parameters = None, dry_run: bool = False
    ) -> list[PassReport]:
        """Runs a pipeline on every program, or those whose names match a glob, and reports what each pass changed.

        The path of a rule or of a Python pass may stand where a pass's name does. `parameters` are for rules.
        """
        from graphstore.pipelines.parsing import parse_pipeline
        from graphstore.pipelines.runner import run_pipeline

        stages, backend = parse_pipeline(*map(str, pipelines), parameters=parameters), self._backend
        totals: list[PassReport] = []
        with backend.editing() as draft:
            chosen = None if program is None else _matching(self.programs, program)
            apart = all(stage.transform.is_confined for stage in stages)
            for tables in backend.batches(chosen) if apart else [backend.tables(chosen)]:
                transformed, reports = run_pipeline(tables, stages)
                totals = list(map(operator.add, totals, reports)) if totals else reports
                if any(report.changed for report in reports) and not dry_run:
                    draft.put(transformed)
        return totals

    def load(
        self,
        *paths: PathLike,
        name: str | None = None,
        replace: bool = False,
        via: str | None = None,
        split: bool = False,
    ) -> list[str]:
        """Adds MLIR files, or all those in folders, and returns the programs' names.

        A name that is in the store already is refused, unless `replace` is given. The rest is as for `read`.
        """
        from graphstore.inputs.files import sources_in
        from graphstore.inputs.loading import load_batches

        names: list[str] = []
        with self._backend.editing() as draft:
            for added in load_batches(sources_in(paths, name), via=via, split=split):
                names += added.programs["name"].to_list()
                if not replace and (taken := sorted(set(names) & set(self.programs))):
                    advice = "replace it, or give this one another name"
                    raise Error(f"the store already has a program '{taken[0]}'; {advice}")
                draft.put(added)
        return names

    def remove(self, *programs: str) -> list[str]:
        """Takes out the programs with these names, or that match these globs, and returns their names."""
        with self._backend.editing() as draft:
            names = self.programs
            matched = {name for glob in programs for name in _matching(names, glob)}
            draft.remove(removed := [name for name in names if name in matched])
        return removed

    def verify(self) -> None:
        """Raises if a program is malformed. Whatever reads or changes a program has done this already."""
        from graphstore.verify import verify

        for tables in self._backend.batches():
            verify(tables)

    def copy(self) -> "Store":
        """The same programs, as a store in memory. It costs nothing beyond reading them."""
        return Store(InMemory(self._backend.tables()))

    def to_mlir(self, program: str | None = None, *, generic: bool = False) -> str:
        """A program's text. Its name can be left out if the store has only one."""
        return "".join(str(chunk, "utf-8") for chunk in self.mlir_chunks(program, generic=generic))

    def mlir_chunks(self, program: str | None = None, *, generic: bool = False) -> Iterator[bytes | memoryview]:
        """The same text in UTF-8, a few megabytes at a time."""
        from graphstore.syntax.printer import print_program

        names = self.programs
        if program not in names and (program is not None or len(names) != 1):
            problem = "name a program" if program is None else f"there is no program '{program}'"
            raise Error(f"{problem}; the store has {_listed(names)}")
        return print_program(self._backend.tables([program or names[0]]), generic=generic)

    def save(self, path: PathLike) -> None:
        """Writes the programs as a store file. It replaces a store that is there, and refuses any other file."""
        target = OnDisk(Path(path), create=True)
        with target.editing() as draft:
            draft.remove(target.programs())
            for tables in self._backend.batches():
                draft.put(tables)


def read(*paths: PathLike, name: str | None = None, via: str | None = None, split: bool = False) -> Store:
    """MLIR files, or all those in folders, as a store in memory. `-` is standard input.

    `via` is a command like `mlir-opt` to read them with. With `split`, each chunk between `// -----` lines,
    or each dump of a `--mlir-print-ir-after-all` log, is a program.
    """
    from graphstore.inputs.files import sources_in
    from graphstore.inputs.loading import load_sources

    return Store(InMemory(load_sources(sources_in(paths, name), via=via, split=split)))


def parse(text: str, name: str = "main") -> Store:
    """MLIR text as a store in memory."""
    from graphstore.inputs.loading import load_sources

    return Store(InMemory(load_sources([Source.of_text(name, text)])))


def open(path: PathLike, *, create: bool = False) -> Store:
    """A store file, which `transform` and `load` then rewrite. With `create`, the first `load` may make it."""
    return Store(OnDisk(Path(path), create=create))


def open_source(path: Path, *, via: str | None = None, split: bool = False) -> Store:
    """Whichever of a store and an MLIR file the path is."""
    return open(path) if is_kuzu_file(path) else read(path, via=via, split=split)


def _matching(names: list[str], glob: str) -> list[str]:
    found = [glob] if glob in names else [name for name in names if fnmatch.fnmatchcase(name, glob)]
    if not found:
        raise Error(f"no program matches '{glob}'; the store has {_listed(names)}")
    return found


def _listed(names: list[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more or "none"
