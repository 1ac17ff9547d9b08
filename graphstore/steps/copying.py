"""Steps that make new ops: from ops that there are, or from MLIR text."""

import re
import string
from typing import NamedTuple

import numpy as np
import polars as pl

from graphstore.errors import Error
from graphstore.ir.arrays import (
    NONE,
    Groups,
    Ints,
    arange,
    codes,
    find,
    firsts,
    full,
    intern,
    ints,
    pair,
    spans,
    where,
)
from graphstore.ir.tables import TEXT, Tables, references
from graphstore.sources import Source
from graphstore.steps.editor import Editor, appended, with_cells
from graphstore.steps.placement import place
from graphstore.syntax.holes import STRING
from graphstore.syntax.reader import read

PLACE_COLUMNS = ("anchor", "block", "side", "rank")
_BESIDE_REGION = re.compile(rf"({STRING})|(?<=\(\{{) | (?=\}}\))")


class Clones(NamedTuple):
    """Each frame has the `copy`, the `original` id and the `clone`'s id, nested ones included."""

    ops: pl.DataFrame
    values: pl.DataFrame


def clone(editor: Editor, clones: pl.DataFrame, substitutions: pl.DataFrame | None = None) -> Clones:
    """Puts a copy of each `op` at its place.

    Ops with the same number in `copy` (by default all) use each other's cloned results. Their other operands
    stay, unless `substitutions` has the `copy` and the `value`, and what to replace it `by`.
    """
    if "copy" not in clones.columns:
        clones = clones.with_columns(copy=0)
    return _copy(editor, editor.tables, clones, substitutions, "ops cloned")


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
    variant, scratch = _parsed(tables, template, places, inputs)
    holders = scratch.block_ops[0]
    bodies = scratch.entry_block(holders)[variant]
    copies = arange(len(places))
    requests = places.select(name for name in PLACE_COLUMNS if name in places.columns)[
        np.repeat(copies, scratch.block_ops.counts[bodies])
    ].with_columns(op=scratch.block_ops.of(bodies), copy=np.repeat(copies, scratch.block_ops.counts[bodies]))
    given = [
        pl.DataFrame(
            {
                "copy": copies,
                "value": scratch.block_arguments.nth(bodies, index),
                "by": places[name].cast(pl.Int32),
            }
        )
        for index, name in enumerate(inputs)
    ]
    made = _copy(editor, scratch, requests, pl.concat(given) if given else None, "ops inserted")
    _adopt(editor, made, _origins(tables, places))

    last = ints(made.ops, "original") == scratch.block_ops.last(bodies)[ints(made.ops, "copy")]
    named = made.values.with_columns(name=scratch.values["name"].gather(made.values["original"]).cast(pl.String))
    named = named.filter(ints(scratch.values, "member")[ints(named, "original")] == 0)
    names = dict.fromkeys(re.findall(r"%([A-Za-z_]\w*)", template))
    columns = {name: named.filter(pl.col("name") == f"%{name}")["clone"] for name in names if name not in inputs}
    return pl.DataFrame({"op": made.ops["clone"].filter(last), **columns})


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


def _adopt(editor: Editor, made: Clones, origins: Ints) -> None:
    """Gives a template's ops the place in the source of their origin, and frees its values of their names."""
    tables = editor.tables
    origin = tables.ops[origins[ints(made.ops, "copy")]]
    ops = with_cells(tables.ops, ints(made.ops, "clone"), **origin.select("location", "line", "column").to_dict())
    values = ints(made.values, "clone")
    nameless = pl.Series(dtype=TEXT).extend_constant(None, len(values))
    editor.update("ops inserted", 0, ops=ops, values=with_cells(tables.values, values, name=nameless, member=0))


class _Copied:
    """The rows of one table that are copied, each for one copy, and the ids that they get."""

    def __init__(self, copies: Ints, originals: Ints, first_id: int) -> None:
        self.copies, self.originals = copies, originals
        self.ids = arange(len(originals)) + first_id
        keys = pair(copies, originals)
        self._order = np.argsort(keys, kind="stable")
        self._keys = keys[self._order]

    def parts(self, groups: Groups) -> tuple[Ints, Ints]:
        return np.repeat(self.copies, groups.counts[self.originals]), groups.of(self.originals)

    def translate(self, copies: Ints, originals: Ints) -> Ints:
        """The ids of those that were copied, and the others' own."""
        places = find(self._keys, pair(copies, originals))
        translated, found = originals.astype(np.int32), where((places != NONE) & (originals != NONE))
        translated[found] = self.ids[self._order[places[found]]]
        return translated

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame({"copy": self.copies, "original": self.originals, "clone": self.ids})


def _copy(
    editor: Editor, source: Tables, requests: pl.DataFrame, substitutions: pl.DataFrame | None, change: str
) -> Clones:
    tables, layout = editor.tables, source.layout
    roots, copies = ints(requests, "op"), ints(requests, "copy")
    sizes = layout.last[roots] - layout.pre[roots] + 1
    ops = _Copied(np.repeat(copies, sizes), layout.order[spans(layout.pre[roots], sizes)], len(tables.ops))
    regions = _Copied(*ops.parts(source.op_regions), len(tables.regions))
    blocks = _Copied(*regions.parts(source.region_blocks), len(tables.blocks))
    results, arguments = ops.parts(source.op_results), blocks.parts(source.block_arguments)
    values = _Copied(np.append(results[0], arguments[0]), np.append(results[1], arguments[1]), len(tables.values))
    nodes = {"ops": ops, "regions": regions, "blocks": blocks, "values": values}
    edges = {"uses": source.op_uses, "successors": source.op_successors, "attributes": source.op_attributes}
    parts = {name: (node.copies, node.originals) for name, node in nodes.items()}
    parts |= {name: ops.parts(groups) for name, groups in edges.items()}

    frames = {}
    for name, (row_copies, originals) in parts.items():
        frame = source.frame(name)[originals]
        frames[name] = frame.with_columns(
            pl.Series(column, nodes[target].translate(row_copies, ints(frame, column)))
            for column, target in references(name).items()
        )
    if substitutions is not None:
        original_uses = source.uses[parts["uses"][1]].with_columns(copy=parts["uses"][0]).cast(pl.Int64)
        by = original_uses.join(substitutions.cast(pl.Int64), on=["copy", "value"], how="left", maintain_order="left")[
            "by"
        ]
        frames["uses"] = frames["uses"].with_columns(value=by.fill_null(frames["uses"]["value"]).cast(pl.Int32))
    new_roots = ops.translate(copies, roots)
    frames["ops"] = with_cells(frames["ops"], new_roots - len(tables.ops), block=NONE)
    if len(roots):
        whole = {name: appended(tables.frame(name), frame) for name, frame in frames.items()}
        editor.update(change, len(ops.ids) - len(roots), **whole)
        place(editor, requests.with_columns(op=new_roots), change)
    return Clones(ops.frame(), values.frame())
