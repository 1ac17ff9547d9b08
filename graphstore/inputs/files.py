"""Which files some paths mean."""

import dataclasses
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from graphstore.engine.storefile import is_kuzu_file
from graphstore.errors import Error
from graphstore.sources import COMPRESSIONS, Source

_SUFFIXES = tuple(kind + packing for kind in (".mlir", ".mlirbc") for packing in ("", *COMPRESSIONS))


def files_in(paths: Iterable[Path]) -> list[Path]:
    """Each path itself or, for a folder, the MLIR files at any depth in it. Hidden ones are other tools' own."""
    files = []
    for path in paths:
        found = sorted(file for file in path.rglob("*") if _is_program(file, path)) if path.is_dir() else [path]
        if not found:
            raise Error(f"the folder {path} holds no .mlir or .mlirbc file")
        files += found
    return files


def _is_program(file: Path, folder: Path) -> bool:
    hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
    return file.name.lower().endswith(_SUFFIXES) and not hidden and not file.is_dir()


def source_of(file: Path) -> Source:
    if is_kuzu_file(file):
        raise Error(f"{file} is a store, where an MLIR file is expected")
    return Source.read(file)


def sources_in(paths: Iterable[str | os.PathLike[str]], name: str | None = None) -> Iterator[Source]:
    """Each is read only when its turn comes."""
    sources = map(source_of, files_in(map(Path, paths)))
    return (dataclasses.replace(source, program=name or source.program) for source in sources)
