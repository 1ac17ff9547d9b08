"""Reads many small files as one text, since a reading costs more than a small file's parse."""

import dataclasses
import re
from collections.abc import Sequence

import numpy as np

from graphstore.errors import Error
from graphstore.ir.arrays import NONE, ints, lookup, offsets, one_of
from graphstore.ir.combine import compact
from graphstore.ir.tables import Tables, rows
from graphstore.sources import Source
from graphstore.steps.editor import with_cells
from graphstore.syntax.reader import read

_SMALL = 1 << 18
# Aliases and resources belong to a whole file, and bytecode and old line ends need converting.
_FILE_LEVEL = re.compile(rb"^[#!]|\{-#|\0|\r(?!\n)", re.MULTILINE)


def can_share(source: Source) -> bool:
    return len(source.data) < _SMALL and not _FILE_LEVEL.search(source.data)


def read_together(sources: Sequence[Source]) -> Tables | None:
    """What reading each would give. None if any needs to be read alone, be it only to report its error."""
    texts = [b"module {\n" + source.data + b"\n}\n" for source in sources]
    try:
        tables = read(Source("together", "<together>", b"".join(texts)))
    except Error:
        return None
    first_lines = offsets(np.array([text.count(b"\n") for text in texts]))[:-1] + 1
    wrappers = tables.block_ops[0]
    if not np.array_equal(ints(tables.ops, "line")[wrappers], first_lines):
        return None
    bodies = tables.entry_block(wrappers)
    if tables.blocks["label"].gather(bodies).is_not_null().any():
        return None
    if (tables.region_blocks.counts[tables.op_regions.nth(wrappers, 0)] > 1).any():
        return None

    only = np.where(tables.block_ops.counts[bodies] == 1, tables.block_ops.nth(bodies, 0), NONE)
    roots = np.where(lookup(one_of(tables.ops["name"], "builtin.module"), only, False), only, wrappers)
    programs = rows(
        "programs",
        name=[source.program for source in sources],
        source=[source.file for source in sources],
        checksum=[source.checksum for source in sources],
        root=roots,
    )
    in_memory = {source.program: source.data for source in sources if not source.on_disk}
    ops = with_cells(tables.ops, tables.block_ops.of(np.append(0, bodies[roots != wrappers])), block=NONE)
    apart = compact(dataclasses.replace(tables, programs=programs, ops=ops, texts=in_memory))
    lines = np.maximum(ints(apart.ops, "line") - first_lines[apart.layout.program], 1)
    return apart.replace(
        ops=apart.ops.with_columns(line=lines, position=apart.ops["position"] * (apart.ops["block"] != NONE))
    )
