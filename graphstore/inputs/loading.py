"""Sources to verified tables."""

import dataclasses
import re
from collections.abc import Iterable, Iterator

import polars as pl

from graphstore.engine import extents
from graphstore.errors import Error
from graphstore.inputs.chunks import Chunk, chunks, declare_missing_callees
from graphstore.inputs.converted import read_converted
from graphstore.inputs.foreign import foreign_kind, holds_bytecode
from graphstore.inputs.together import can_share, read_together
from graphstore.ir.combine import concatenate
from graphstore.ir.tables import Tables
from graphstore.progress import stage
from graphstore.sources import Source
from graphstore.syntax.reader import read
from graphstore.syntax.scanner import UnknownSyntax
from graphstore.verify import verify

_MOST_TOGETHER = 500
_LONE_RETURN = re.compile(rb"\r(?!\n)")


def load_sources(sources: Iterable[Source], *, via: str | None = None, split: bool = False) -> Tables:
    return concatenate(list(load_batches(sources, via=via, split=split)))


def load_batches(sources: Iterable[Source], *, via: str | None = None, split: bool = False) -> Iterator[Tables]:
    """A few programs at a time, so that they need not all be in memory at once."""
    parts: list[Tables] = []
    ops = 0
    for part in _parts(sources, via, split):
        parts.append(part)
        if (ops := ops + len(part.ops)) >= extents.BATCH_OPS:
            yield _verified(parts)
            ops = 0
    if parts:
        yield _verified(parts)


def _verified(parts: list[Tables]) -> Tables:
    """It empties the list, to free the parts."""
    tables = concatenate(parts)
    parts.clear()
    with stage("verifying"):
        verify(tables)
    return tables


def _parts(sources: Iterable[Source], via: str | None, split: bool) -> Iterator[Tables]:
    shareable: list[Source] = []
    for chunk, whole in _named_apart(sources, split):
        shares = via is None and not split and can_share(whole)
        if not shares or len(shareable) == _MOST_TOGETHER:
            yield from _read_group(shareable)
            shareable = []
        if shares:
            shareable.append(whole)
        else:
            yield _read_chunk(chunk, whole, via)
    yield from _read_group(shareable)


def _named_apart(sources: Iterable[Source], split: bool) -> Iterator[tuple[Chunk, Source]]:
    files: dict[str, str] = {}
    for source in sources:
        found = list(chunks(source)) if split else [Chunk(source)]
        if not found:
            raise Error(f"{source.file} holds no program")
        for chunk in found:
            name = chunk.source.program
            if name in files:
                raise Error(f"{files[name]} and {source.file} would both be the program '{name}'")
            files[name] = source.file
            yield chunk, source


def _read_group(sources: list[Source]) -> list[Tables]:
    if len(sources) <= 1:
        return [_read_chunk(Chunk(source), source, None) for source in sources]
    with stage(f"reading {sources[0].file} and {len(sources) - 1:,} more"):
        tables = read_together(sources)
    half = len(sources) // 2
    return [tables] if tables else _read_group(sources[:half]) + _read_group(sources[half:])


def _read_chunk(chunk: Chunk, whole: Source, via: str | None) -> Tables:
    """With lines counted in the whole file."""
    try:
        with stage(f"reading {whole.file}"):
            tables = _read_any(chunk.source, via)
    except Error as error:
        place = error.place and dataclasses.replace(error.place, line=error.place.line + chunk.lines_before)
        raise Error(error.message, place) from None
    if chunk.source is not whole or tables.programs.item(0, "source") != whole.file:
        line = pl.col("line")
        tables = dataclasses.replace(
            tables,
            programs=tables.programs.with_columns(source=pl.lit(whole.file), checksum=pl.lit(whole.checksum, pl.Int64)),
            ops=tables.ops.with_columns(line=pl.when(line > 0).then(line + chunk.lines_before).otherwise(line)),
            texts={} if whole.on_disk else {chunk.source.program: whole.data},
        )
    return declare_missing_callees(tables) if chunk.is_dump else tables


def _read_any(source: Source, via: str | None) -> Tables:
    if via is not None or holds_bytecode(source.data):
        return read_converted(source, via)
    if b"\r" in source.data and _LONE_RETURN.search(source.data):
        source = dataclasses.replace(source, data=_LONE_RETURN.sub(b"\n", source.data))
    try:
        return read(source)
    except Error as error:
        if kind := foreign_kind(source.data):
            raise Error(f"{source.file} is {kind}") from None
        # Without a dialect's name, it is more likely a slip of the keyboard than an op.
        if isinstance(error, UnknownSyntax) and "." in error.op:
            return read_converted(source, None, error)
        raise
