"""Writing a file so that a failure leaves the old one."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from graphstore.errors import Error


@contextmanager
def replacing(path: Path, draft: Path | None = None) -> Iterator[Path]:
    """Gives a path to write to, which takes the place of `path` if all goes well."""
    try:
        if path.exists() and not path.is_file():
            # A device or a pipe can't be replaced, and holds nothing to lose.
            yield path
            return
        target = path.resolve()
        draft = draft or target.with_name(f".{target.name}.{os.getpid()}.writing")
        try:
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(f"can't write {path}: {error.strerror or error}") from None


def write_chunks(path: Path, chunks: Iterable[bytes | memoryview]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        file.writelines(chunks)
