"""A store on disk: one Kùzu file, which is only ever replaced whole."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from graphstore.engine import extents
from graphstore.engine.database import OUT_OF_MEMORY, Database, KuzuError
from graphstore.engine.extents import Extent
from graphstore.engine.schema import FORMAT, FORMAT_TABLE
from graphstore.errors import Error
from graphstore.progress import stage

if TYPE_CHECKING:
    from graphstore.ir.tables import Tables

_MAGIC = b"KUZU"
_LOCK_SECONDS = 600


def is_kuzu_file(path: Path) -> bool:
    if not os.path.isfile(path):  # noqa: PTH113 - unlike Path's, it never raises
        return False
    try:
        with path.open("rb") as file:
            return file.read(len(_MAGIC)) == _MAGIC
    except OSError as error:
        raise Error(f"can't read {path}: {error.strerror}") from None


class Catalogue(NamedTuple):
    extents: Mapping[str, Extent]
    """By program, in their order."""
    next_ids: Mapping[str, int]
    """By label: an id above all that have been used."""
    bytes_per_op: float
    """When the file was last written anew."""


class StoreFile:
    """One version of a store, open for reading. Refuses a file that isn't a store that this release reads."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._whole: Tables | None = None
        if not is_kuzu_file(path):
            if not os.path.exists(path):  # noqa: PTH110 - as above
                raise Error(f"there is no store at {path}; `graphstore load` makes one")
            raise Error(f"{path} is not a graphstore store")
        try:
            self.database = Database(path.resolve(), read_only=True)
        except KuzuError as error:
            raise Error(f"can't open the store {path}: {error.message}") from None
        try:
            self._format = self._checked_format()
        except Error:
            self.close()
            raise

    def _checked_format(self) -> int:
        try:
            [format] = self._column(f"MATCH (g:{FORMAT_TABLE}) RETURN g.format")
        except (Error, ValueError):
            raise Error(f"{self.path} is a Kùzu database, but not a graphstore store") from None
        if format not in range(1, FORMAT + 1):
            raise Error(f"{self.path} is a store of format {format}, and this release reads those up to {FORMAT}")
        return int(format)

    def _column(self, query: str) -> list[Any]:
        with self._reporting_damage():
            return [cell for (cell,) in self.database.execute(query).rows()]

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except KuzuError as error:
            if error.message == OUT_OF_MEMORY:
                raise
            raise Error(f"the store {self.path} is damaged: {error.message}") from None

    @cached_property
    def programs(self) -> list[str]:
        return self._column("MATCH (p:Program) RETURN p.name ORDER BY p.id")

    @cached_property
    def catalogue(self) -> Catalogue | None:
        """Format 1 has none. It is read whole, and its first change writes it anew."""
        if self._format == 1:
            return None
        [text] = self._column(f"MATCH (g:{FORMAT_TABLE}) RETURN g.catalogue")
        return Catalogue(**json.loads(text))

    def batches(self, names: Sequence[str]) -> Iterable["Tables"]:
        known = self.catalogue and self.catalogue.extents
        return map(self.tables, extents.batches({name: known[name] for name in names}) if known else [names])

    def tables(self, names: Sequence[str]) -> "Tables":
        from graphstore.engine.reading import read_tables
        from graphstore.ir.combine import select_named

        if gone := set(names).difference(self.programs):
            raise Error(f"another process has just removed '{gone.pop()}' from {self.path}")
        with self._reporting_damage():
            if self.catalogue and not self._whole and list(names) != self.programs:
                return read_tables(self.database, extents.covering(self.catalogue.extents[n] for n in names), names)
            self._whole = self._whole or read_tables(self.database, extents.ALL, self.programs)
        return select_named(self._whole, names)

    def close(self) -> None:
        self._whole = None
        self.database.close()


@contextmanager
def writer_lock(path: Path) -> Iterator[None]:
    """Held from reading a store to replacing it, so that no writer undoes another's work. Readers take none."""
    import filelock

    target = path.resolve()
    if not target.parent.is_dir():
        raise Error(f"can't write {path}: there is no folder {path.parent}")
    lock = filelock.FileLock(target.with_name(f".{target.name}.lock"), timeout=_LOCK_SECONDS)
    try:
        with stage("waiting for another writer"):
            lock.acquire()
    except filelock.Timeout:
        raise Error(f"another process has been writing {path} for over {_LOCK_SECONDS // 60} minutes") from None
    except OSError as error:
        raise Error(f"can't write {path}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()
