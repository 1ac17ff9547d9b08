"""Files of several programs: split at `// -----`, or at the headers of `--mlir-print-ir-after-all`."""

import dataclasses
import re
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from graphstore import steps
from graphstore.derived.symbols import references
from graphstore.ir.arrays import NONE, ints
from graphstore.ir.tables import Tables
from graphstore.sources import Source
from graphstore.syntax import canonical

SEPARATOR = b"\n// -----\n"
_SEPARATOR = re.compile(rb"^[ \t]*// -----(?:// IR Dump (.*)|[ \t\r]*)$", re.MULTILINE)
_PASS_FLAG = re.compile(rb"\(([\w-]+)[){]")
_ONLY_COMMENTS = re.compile(rb"(?:\s+|//[^\n]*)*+")


class Chunk(NamedTuple):
    source: Source
    lines_before: int = 0
    is_dump: bool = False


def chunks(whole: Source) -> Iterator[Chunk]:
    """Named after the file, with a number and, in a log, the pass. Whatever precedes a log's first dump is left out."""
    separators = list(_SEPARATOR.finditer(whole.data))
    is_log = any(separator[1] for separator in separators)
    starts = [0, *(separator.start() for separator in separators), len(whole.data)]
    number = lines_before = 0
    for start, end, separator in zip(starts, starts[1:], [None, *separators], strict=False):
        data = whole.data[start:end]
        if (separator or not is_log) and not _ONLY_COMMENTS.fullmatch(data):
            number += 1
            flag = separator and separator[1] and _PASS_FLAG.search(separator[1])
            name = f"{whole.program}-{number:0{len(str(len(starts) - 1))}}" + (f"-{flag[1].decode()}" if flag else "")
            yield Chunk(dataclasses.replace(whole, program=name, data=data), lines_before, is_log)
        lines_before += data.count(b"\n")


def declare_missing_callees(tables: Tables) -> Tables:
    """A dump of one function lacks those that it calls."""
    missing = references(tables).filter(pl.col("target") == NONE, pl.col("attribute") == "callee")
    missing = missing.filter(tables.named("func.call")[ints(missing, "op")]).unique("path", maintain_order=True)
    if not len(missing):
        return tables
    editor = steps.Editor(tables)
    types = [
        canonical.function_type(editor.operands(op)["type"].to_list(), editor.results(op)["type"].to_list())
        for op in ints(missing, "op").reshape(-1, 1)
    ]
    places = missing.select(
        "path", type=pl.Series(types), origin="op", block=tables.entry_block(tables.layout.roots)[0]
    )
    steps.insert(editor, "func.func private $path$type", places)
    return editor.finish()
