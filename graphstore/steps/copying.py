"""Steps that make new ops: from ops that there are, or from MLIR text."""

import re
import string

import numpy as np
import polars as pl

from graphstore.errors import Error
from graphstore.ir.arrays import Ints, arange, codes, firsts, full, intern, ints, one_of
from graphstore.ir.tables import TEXT, Tables
from graphstore.sources import Source
from graphstore.steps.duplicates import Clones, Duplicates, duplicates
from graphstore.steps.editor import Editor, appended
from graphstore.steps.placement import place
from graphstore.syntax.holes import STRING
from graphstore.syntax.reader import read

PLACE_COLUMNS = ("anchor", "block", "side", "rank")
_BESIDE_REGION = re.compile(rf"({STRING})|(?<=\(\{{) | (?=\}}\))")


def clone(
    editor: Editor, clones: pl.DataFrame, substitutions: pl.DataFrame | None = None, *, source: Tables | None = None
) -> Clones:
    """Puts a copy of each `op` at its place.

    Ops with the same number in `copy` (by default all) use each other's cloned results. Their other operands
    stay, unless `substitutions` has the `copy` and the `value`, and what to replace it `by`. The ops may be
    those of other tables, the `source`, if they use nothing else from there.
    """
    if "copy" not in clones.columns:
        clones = clones.with_columns(copy=0)
    made = duplicates(source or editor.tables, editor.tables, clones, substitutions)
    _add(editor, made, clones, "ops cloned")
    return made.clones


def insert(editor: Editor, template: str, places: pl.DataFrame) -> pl.DataFrame:
    """Puts the ops of an MLIR template at each place.

    In the template, `%column` is the value with the id in that column, and `$column` is its type. For a
    string column, `$column` is its text, which must be MLIR: make strings with `canonical.quote`. The new
    ops take their location from the op in `origin`, or else from the anchor or the block's op.

    Returns, for each row, the template's last top-level `op`, and a column for each value that it names.
    """
    tables = editor.tables
    inputs = [
        name
        for name in places.columns
        if re.search(rf"%{re.escape(name)}\b", template) and not _defines(template, name)
    ]
    names = [name for name in dict.fromkeys(re.findall(r"%([A-Za-z_]\w*)", template)) if name not in inputs]
    if not len(places):
        return pl.DataFrame(schema=dict.fromkeys(["op", *names], pl.Int32))
    variant, scratch = _parsed(tables, template, places, inputs)
    bodies, copies = scratch.entry_block(scratch.block_ops[0])[variant], arange(len(places))
    counts = scratch.block_ops.counts[bodies]
    rows = np.repeat(copies, counts)
    roots = places.select(name for name in PLACE_COLUMNS if name in places.columns)[rows]
    roots = roots.with_columns(op=scratch.block_ops.of(bodies), copy=rows)
    given = [
        places.select(copy=copies, value=scratch.block_arguments.nth(bodies, index), by=pl.col(name).cast(pl.Int32))
        for index, name in enumerate(inputs)
    ]
    made = duplicates(scratch, tables, roots, pl.concat(given) if given else None)

    values = made.frames["values"]
    is_first = ints(values, "member") == 0
    named = {name: made.clones.values["clone"].filter(one_of(values["name"], f"%{name}") & is_first) for name in names}
    origins = tables.ops.select("location", "line", "column")[_origins(tables, places)[ints(made.clones.ops, "copy")]]
    made.frames["ops"] = made.frames["ops"].with_columns(origins)
    made.frames["values"] = values.with_columns(name=pl.lit(None, TEXT), member=pl.lit(0, pl.Int32))
    _add(editor, made, roots, "ops inserted")
    return pl.DataFrame({"op": made.roots[np.cumsum(counts)[counts > 0] - 1], **named})


def _defines(template: str, name: str) -> bool:
    return bool(re.search(rf"%{re.escape(name)}\b(?::\d+)?(?:\s*,\s*%\w+(?::\d+)?)*\s*=", template))


def _parsed(tables: Tables, template: str, places: pl.DataFrame, inputs: list[str]) -> tuple[Ints, Tables]:
    """Each row's way of filling the template, and a program with one op around each such text."""
    # A line that opens or closes just one region is parsed once for all fillings.
    text = string.Template(_BESIDE_REGION.sub(lambda found: found[1] or "\n", template))
    fillings = {
        name: tables.values["type"].gather(places[name]) if places[name].dtype.is_integer() else places[name].cast(TEXT)
        for name in dict.fromkeys([*inputs, *text.get_identifiers()])
    }
    variant = intern(full(len(places), 0), *map(codes, fillings.values()))
    holders = []
    for filling in pl.DataFrame(fillings | {"the variant": variant})[firsts(variant)].iter_rows(named=True):
        arguments = ", ".join(f"%{name}: {filling[name]}" for name in inputs)
        holders.append(f'"template.holder"() ({{\n^entry({arguments}):\n{text.substitute(filling)}\n}}) : () -> ()\n')
    try:
        return variant, read(Source("template", "<template>", "".join(holders).encode()))
    except Error as error:
        line = error.place.text.strip() if error.place and error.place.text else template
        raise Error(f"in the template's line `{line[:200]}`: {error.message}") from None


def _origins(tables: Tables, places: pl.DataFrame) -> Ints:
    column = next((name for name in ("origin", "anchor") if name in places.columns), None)
    return ints(places, column) if column else tables.block_owner[ints(places, "block")]


def _add(editor: Editor, made: Duplicates, places: pl.DataFrame, change: str) -> None:
    if len(places):
        grown = {name: appended(editor.tables.frame(name), rows) for name, rows in made.frames.items() if len(rows)}
        editor.update(change, len(made.clones.ops) - len(places), **grown)
        place(editor, places.with_columns(op=made.roots), change)
