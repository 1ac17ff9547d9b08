"""The next version of a store file, written beside it and then renamed into its place.

A small change is made in a copy of the file. For a large one, the kept programs are written anew.
"""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import polars as pl

from graphstore.engine import extents
from graphstore.engine.database import Database, KuzuError
from graphstore.engine.deleting import delete_programs
from graphstore.engine.extents import LABELS, Extent
from graphstore.engine.graph import load
from graphstore.engine.needs import EVERYTHING
from graphstore.engine.schema import EDGES, FORMAT, FORMAT_TABLE, NODES
from graphstore.engine.stored_views import StoredViews
from graphstore.engine.storefile import Catalogue, StoreFile
from graphstore.errors import Error
from graphstore.files import replacing
from graphstore.ir.combine import concatenate, grouped, select_named
from graphstore.ir.tables import Tables
from graphstore.progress import stage
from graphstore.threads import in_background

LEAST_PATCHED_OPS = 100_000
"""A store that keeps fewer is written anew, which leaves no gaps."""
_MOST_GROWTH = 2
"""A file never shrinks, so one with this many times the bytes for each op that it was made with is written anew."""
_OPS_PER_CREATED_EDGE = 50
"""Creating one edge takes about as long as a bulk copy of edges spends on so many of the store's ops."""

# What Kùzu keeps beside a database while it writes.
_SIDE_FILES = (".wal", ".shadow", ".tmp", ".lock")


@contextmanager
def drafting(path: Path, old: StoreFile | None) -> Iterator["Draft"]:
    """Replaces the file if the draft was edited and nothing was raised. The caller holds the writer's lock."""
    target = path.resolve()
    file = target.with_name(f".{target.name}.writing")
    _remove(file, "", *_SIDE_FILES)
    try:
        yield (draft := Draft(path, file, old))
        if draft.edited:
            with _blaming(path), replacing(path, file):
                draft.finish()
                # Another client's log would be replayed onto the new file.
                _remove(target, ".wal", ".shadow")
    finally:
        _remove(file, "", *_SIDE_FILES)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (KuzuError, OSError) as error:
        reason = error.message if isinstance(error, KuzuError) else error.strerror
        raise Error(f"can't write {path}: {reason}") from None


class Draft:
    def __init__(self, path: Path, file: Path, old: StoreFile | None) -> None:
        self.edited = False
        self._path = path
        self._file = file
        self._old = old
        self._places = {name: place for place, name in enumerate(old.programs if old else ())}
        """Of all its programs, in order. Removing one leaves a gap."""
        self._kept = set(self._places)
        self._waiting: list[Tables] = []
        self._edges: dict[str, list[pl.DataFrame]] = {label: [] for label in EDGES}
        self._written: dict[str, Extent] = {}
        self._program_ids: dict[str, int] = {}
        self._next_ids = dict.fromkeys(LABELS, 0)
        self._is_copy = False

    def put(self, tables: Tables) -> None:
        """Each program takes the place of the one of its name, or else goes last. None may be put twice."""
        self.edited = True
        for name in tables.programs["name"]:
            self._places.setdefault(name, next(reversed(self._places.values()), -1) + 1)
            self._kept.discard(name)
        self._waiting.append(tables)
        if self._has_batch():
            with _blaming(self._path):
                self._copy_old_if_quicker(more_to_come=True)
                self._write_waiting()

    def remove(self, names: Iterable[str]) -> None:
        """Before any `put`."""
        self.edited = True
        for name in names:
            del self._places[name]
            self._kept.remove(name)

    def finish(self) -> None:
        self._copy_old_if_quicker(more_to_come=False)
        unwritten = [name for name in self._places if name in self._kept and name not in self._written]
        if self._old and unwritten:
            for batch in self._old.batches(unwritten):
                self._waiting.append(batch)
                if self._has_batch():
                    self._write_waiting()
        self._write_waiting()
        self._write_edges()
        self._write_catalogue()
        if self._old:
            self._old.close()
        with self._file.open("r+b") as written:
            os.fsync(written.fileno())

    def _has_batch(self) -> bool:
        return sum(len(part.ops) for part in self._waiting) >= extents.BATCH_OPS

    def _copy_old_if_quicker(self, *, more_to_come: bool) -> None:
        if not self._old or not (catalogue := self._old.catalogue) or self._file.exists():
            return
        whole = extents.size(catalogue.extents.values())
        kept = extents.size(catalogue.extents[name] for name in self._kept)
        deleting = sum(_deleting_cost(extent) for name, extent in catalogue.extents.items() if name not in self._kept)
        # A whole batch of replacements is likely to be followed by others.
        is_cheaper = deleting <= (0 if more_to_come else kept)
        is_bloated = self._old.path.stat().st_size > _MOST_GROWTH * catalogue.bytes_per_op * whole
        if kept < LEAST_PATCHED_OPS or is_bloated or not is_cheaper:
            return
        with stage(f"copying {self._old.path.name}"):
            shutil.copyfile(self._old.path, self._file)
        self._written, self._is_copy = dict(catalogue.extents), True
        self._next_ids = dict(catalogue.next_ids)
        self._program_ids = {n: e["Program"][0] for n, e in catalogue.extents.items() if n in self._places}

    def _write_waiting(self) -> None:
        tables, self._waiting = concatenate(self._waiting), []
        names = sorted(tables.programs["name"], key=self._places.__getitem__)
        tables = grouped(select_named(tables, names))
        for name in self._places:
            if name not in self._program_ids:
                self._program_ids[name] = self._next_ids["Program"]
                self._next_ids["Program"] += 1

        exists, views = self._file.exists(), StoredViews(tables)
        views.within(placed := views.extents_from([self._program_ids[name] for name in names], self._next_ids))
        edges = in_background(lambda: {label: views.edges(label).cast({pl.Int64: pl.Int32}) for label in EDGES})
        with self._opened(len(tables.ops) + len(tables.attributes)) as database:
            put = set(names)
            if gone := [name for name in self._written if name in put or name not in self._places]:
                with stage("deleting"):
                    delete_programs(database, [self._written.pop(name) for name in gone])
            load(database, views, replace(EVERYTHING, tables=frozenset(NODES)), appending=exists)
            for label, rows in edges.result().items():
                if not exists:
                    database.create_table(label, rows.columns)
                self._edges[label].append(rows)
        self._written |= zip(names, placed, strict=True)
        self._next_ids = {
            label: max(end, self._next_ids[label]) for label, (_, end) in extents.covering(placed).items()
        }

    @contextmanager
    def _opened(self, rows: int = 0) -> Iterator[Database]:
        with closing(Database(self._file, most_memory=(3 << 30) + 64 * rows)) as database:
            yield database
            database.execute("CHECKPOINT")

    def _write_edges(self) -> None:
        """Last, and in one go: a copy of edges takes time and memory for all nodes, which only closing frees."""
        ops, counts = self._next_ids["Op"], {label: sum(map(len, parts)) for label, parts in self._edges.items()}
        labels = [label for label in EDGES if counts[label]]
        for together in [[label] for label in labels] if ops > extents.BATCH_OPS else [labels]:
            with self._opened(sum(counts[label] for label in together)) as database:
                for label in together:
                    are_few = self._is_copy and counts[label] * _OPS_PER_CREATED_EDGE < ops
                    with stage(f"loading {label}"):
                        rows = pl.concat(self._edges.pop(label)).cast({pl.Int32: pl.Int64})
                        (database.create_edges if are_few else database.append)(label, rows)

    def _write_catalogue(self) -> None:
        bytes_per_op = self._file.stat().st_size / max(self._next_ids["Op"], 1)
        if self._is_copy and self._old and self._old.catalogue:
            bytes_per_op = self._old.catalogue.bytes_per_op
        catalogue = Catalogue({name: self._written[name] for name in self._places}, self._next_ids, bytes_per_op)
        with self._opened() as database:
            database.execute(f"DROP TABLE IF EXISTS {FORMAT_TABLE}")
            database.execute(f"CREATE NODE TABLE {FORMAT_TABLE} (format INT64 PRIMARY KEY, catalogue STRING)")
            row = {"format": FORMAT, "catalogue": json.dumps(catalogue._asdict())}
            database.execute(f"CREATE (:{FORMAT_TABLE} {{format: $format, catalogue: $catalogue}})", row)


def _deleting_cost(program: Extent) -> int:
    """In ops that could be read and written anew in that time. Deleting an edge scans its attribute's others."""
    ops = extents.size([program])
    return ops * (4 + ops // 20_000)


def _remove(path: Path, *suffixes: str) -> None:
    for suffix in suffixes:
        path.with_name(path.name + suffix).unlink(missing_ok=True)
