"""Files and text to verified tables."""

from collections.abc import Iterable
from pathlib import Path

from graphstore.engine.storefile import is_kuzu_file
from graphstore.errors import Error
from graphstore.ir.combine import concatenate
from graphstore.ir.tables import Tables
from graphstore.progress import stage
from graphstore.sources import Source
from graphstore.syntax.reader import read
from graphstore.verify import verify


def sources_in(paths: Iterable[Path]) -> Iterable[Source]:
    for path in paths:
        files = sorted(path.rglob("*.mlir")) if path.is_dir() else [path]
        if not files:
            raise Error(f"the folder {path} holds no .mlir file")
        for file in files:
            if is_kuzu_file(file):
                raise Error(f"{file} is a store, where an MLIR file is expected")
            yield Source.read(file)


def load_sources(sources: Iterable[Source]) -> Tables:
    parts: list[Tables] = []
    files: dict[str, str] = {}
    for source in sources:
        if source.program in files:
            raise Error(f"{files[source.program]} and {source.file} would both be the program '{source.program}'")
        files[source.program] = source.file
        with stage(f"reading {source.file}"):
            parts.append(read(source))
    tables = concatenate(parts)
    with stage("verifying"):
        verify(tables)
    return tables
