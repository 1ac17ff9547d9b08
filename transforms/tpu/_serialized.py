"""Functions printed as a module of their own, as TPU ops hold them in a string attribute.

The text is fingerprinted and compared, so it is MLIR's to the byte: its numbering, and no locations or aliases.
"""

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.derived.symbols import references
from graphstore.ir.arrays import NONE, Ints, arange, codes, ints, inverse, mask_of, where
from graphstore.ir.combine import select
from graphstore.ir.tables import TEXT, Tables, rows
from graphstore.syntax.printer import print_programs
from graphstore.transforms.tpu._numbering import numbered
from graphstore.transforms.tpu._spelling import respelled

_CHECK_THEIR_SYMBOLS = (
    *("func.call", "func.constant", "tf.BatchFunction", "tf.Case", "tf.If", "tf.LegacyCall", "tf.PartitionedCall"),
    *("tf.StatefulPartitionedCall", "tf.TPUPartitionedCall", "tf.While", "tf.XlaCallModule", "tf_device.cluster_func"),
)


def serialized_modules(tables: Tables, functions: pl.DataFrame, modules: pl.DataFrame | None = None) -> list[bytes]:
    """The text of each module, with a copy of each function (`op`) in its `module`, in the order of the rows.

    Modules are numbered from 0. Any other column of `functions`, and each column of `modules`, is an attribute to
    set, as MLIR text; a null removes it. The tables needn't be compact or valid outside these functions, and don't
    change. `steps.quote` makes an attribute of a text.
    """
    if not len(functions):
        return []
    programs = respelled(_without_locations(_as_programs(tables, functions, modules)))
    # MLIR prints a module that doesn't verify in generic form, and a call to a function left behind makes it so.
    checked = programs.named(*_CHECK_THEIR_SYMBOLS)[ints(programs.attributes, "op")]
    dangling = references(programs, programs.attributes.filter(checked & programs.attributes["property"].to_numpy()))
    broken = programs.layout.program[ints(dangling.filter(pl.col("target") == NONE), "op")]
    texts: dict[int, bytes] = {}
    for generic in (False, True):
        if chosen := where(mask_of(broken, len(programs.programs)) == generic).tolist():
            named = numbered(select(programs, chosen), generic=generic)
            texts |= zip(chosen, print_programs(named, generic=generic), strict=True)
    return [texts[module] for module in range(len(texts))]


def _as_programs(tables: Tables, functions: pl.DataFrame, modules: pl.DataFrame | None) -> Tables:
    module = ints(functions, "module")
    roots = arange(module.max() + 1)
    editor = steps.Editor(_empty_modules(roots))
    places = functions.select("op", block=module, copy=arange(len(module)))
    steps.clone(editor, places, source=tables)
    copies = editor.tables.block_ops.rows[inverse(np.argsort(module, kind="stable"), len(module))]
    _set_columns(editor, functions.drop("module").with_columns(op=copies))
    if modules is not None:
        _set_columns(editor, modules.with_columns(op=roots))
    return editor.finish()


def _empty_modules(ids: Ints) -> Tables:
    """A program for each id, which is also that of its module and of the module's region and block."""
    return Tables.empty().replace(
        programs=rows("programs", name="module", source="<module>", checksum=0, root=ids),
        ops=rows("ops", name="builtin.module", block=NONE, position=0, location=None, line=ids, column=0),
        regions=rows("regions", op=ids, index=0),
        blocks=rows("blocks", region=ids, index=0, label=None),
    )


def _set_columns(editor: steps.Editor, ops: pl.DataFrame) -> None:
    if ops.width > 1:
        attributes = ops.with_columns(pl.exclude("op").cast(pl.String)).unpivot(index="op", variable_name="name")
        steps.set_attributes(editor, attributes.drop_nulls("value"))
        steps.remove_attributes(editor, attributes.filter(pl.col("value").is_null()))


def _without_locations(tables: Tables) -> Tables:
    """An island prints as one line only if its ops are from one place, so lines stand in for the locations."""
    location, nowhere = codes(tables.ops["location"]), pl.lit(None, TEXT)
    line = pl.Series(np.where(location == NONE, ints(tables.ops, "line"), -1 - location), dtype=pl.Int32)
    return tables.replace(
        ops=tables.ops.with_columns(location=nowhere, line=line), values=tables.values.with_columns(location=nowhere)
    )
