"""A store on disk: one Kùzu file, which is only ever replaced whole."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphstore.engine.database import Database, KuzuError
from graphstore.engine.schema import FORMAT, FORMAT_TABLE
from graphstore.errors import Error
from graphstore.progress import stage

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


def open_database(path: Path) -> Database:
    """For reading. Refuses a file that isn't a store of this release's format."""
    if not is_kuzu_file(path):
        if not os.path.exists(path):  # noqa: PTH110 - as above
            raise Error(f"there is no store at {path}; `graphstore load` makes one")
        raise Error(f"{path} is not a graphstore store")
    try:
        database = Database(path.resolve(), read_only=True)
    except KuzuError as error:
        raise Error(f"can't open the store {path}: {error.message}") from None
    try:
        formats = [row[0] for row in database.execute(f"MATCH (g:{FORMAT_TABLE}) RETURN g.format").rows()]
    except KuzuError:
        formats = []
    if formats == [FORMAT]:
        return database
    database.close()
    if len(formats) != 1:
        raise Error(f"{path} is a Kùzu database, but not a graphstore store")
    raise Error(f"{path} is a store of format {formats[0]}, and this release of graphstore reads format {FORMAT}")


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
