"""The Python API.

A query on a store file needs little of the package, so methods import the rest when they run.
"""

import dataclasses
import fnmatch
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

    from graphstore.ir.tables import Tables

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
        if isinstance(self._backend, InMemory):
            return self._backend.tables().programs["name"].to_list()
        return [name for (name,) in self.execute("MATCH (p:Program) RETURN p.name ORDER BY p.id").rows()]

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
            return InMemory(self._backend.tables(), through_islands=True).query
        return self._backend.query

    def transform(
        self, *pipelines: PathLike, program: str | None = None, parameters: Parameters = None, dry_run: bool = False
    ) -> list[PassReport]:
        """Runs a pipeline on every program, or those whose names match a glob, and reports what each pass changed.

        The path of a rule or of a Python pass may stand where a pass's name does. `parameters` are for rules.
        """
        from graphstore.ir.combine import replace_programs, select
        from graphstore.passes.pipeline import parse_pipeline
        from graphstore.passes.runner import run_pipeline

        stages = parse_pipeline(*map(str, pipelines), parameters=parameters)
        with self._backend.writing():
            tables = self._backend.tables()
            chosen = tables if program is None else select(tables, _matching(tables, program))
            transformed, reports = run_pipeline(chosen, stages)
            if any(report.changed for report in reports) and not dry_run:
                self._backend.replace(replace_programs(tables, transformed))
        return reports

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
        from graphstore.ir.combine import replace_programs

        added = _read_tables(paths, name, via, split)
        names: list[str] = added.programs["name"].to_list()
        with self._backend.writing():
            if not replace and (taken := sorted(set(names) & set(self.programs))):
                raise Error(f"the store already has a program '{taken[0]}'; replace it, or give this one another name")
            self._backend.replace(replace_programs(self._backend.tables(), added))
        return names

    def remove(self, *programs: str) -> list[str]:
        """Takes out the programs with these names, or that match these globs, and returns their names."""
        from graphstore.ir.combine import select

        with self._backend.writing():
            tables = self._backend.tables()
            removed = {place for glob in programs for place in _matching(tables, glob)}
            self._backend.replace(
                select(tables, [place for place in range(len(tables.programs)) if place not in removed])
            )
        return tables.programs["name"].gather(sorted(removed)).to_list()

    def verify(self) -> None:
        """Raises if a program is malformed. Whatever reads or changes a program has done this already."""
        from graphstore.verify import verify

        verify(self._backend.tables())

    def copy(self) -> "Store":
        """The same programs, as a store in memory. It costs nothing beyond reading them."""
        return Store(InMemory(self._backend.tables()))

    def to_mlir(self, program: str | None = None, *, generic: bool = False) -> str:
        """A program's text. Its name can be left out if the store has only one."""
        return "".join(str(chunk, "utf-8") for chunk in self.mlir_chunks(program, generic=generic))

    def mlir_chunks(self, program: str | None = None, *, generic: bool = False) -> Iterator[bytes | memoryview]:
        """The same text in UTF-8, a few megabytes at a time."""
        from graphstore.ir.combine import select
        from graphstore.syntax.printer import print_program

        tables = self._backend.tables()
        names = tables.programs["name"].to_list()
        if program not in names and (program is not None or len(names) != 1):
            problem = "name a program" if program is None else f"there is no program '{program}'"
            raise Error(f"{problem}; the store has {_listed(names)}")
        return print_program(select(tables, [names.index(program or names[0])]), generic=generic)

    def save(self, path: PathLike) -> None:
        """Writes the programs as a store file. It replaces a store that is there, and refuses any other file."""
        target = OnDisk(Path(path), create=True)
        with target.writing():
            target.replace(self._backend.tables())


def read(*paths: PathLike, name: str | None = None, via: str | None = None, split: bool = False) -> Store:
    """MLIR files, or all those in folders, as a store in memory. `-` is standard input.

    `via` is a command like `mlir-opt` to read them with. With `split`, each chunk between `// -----` lines,
    or each dump of a `--mlir-print-ir-after-all` log, is a program.
    """
    return Store(InMemory(_read_tables(paths, name, via, split)))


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


def _read_tables(paths: tuple[PathLike, ...], name: str | None, via: str | None, split: bool) -> "Tables":
    from graphstore.inputs.files import files_in, source_of
    from graphstore.inputs.loading import load_sources

    sources = map(source_of, files_in(map(Path, paths)))
    named = (dataclasses.replace(source, program=name or source.program) for source in sources)
    return load_sources(named, via=via, split=split)


def _matching(tables: "Tables", glob: str) -> list[int]:
    names = tables.programs["name"].to_list()
    if glob in names:
        return [names.index(glob)]
    found = [place for place, name in enumerate(names) if fnmatch.fnmatchcase(name, glob)]
    if not found:
        raise Error(f"no program matches '{glob}'; the store has {_listed(names)}")
    return found


def _listed(names: list[str], most: int = 8) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more or "none"
