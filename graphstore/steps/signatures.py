"""Keeps a function's type in step with its body."""

import numpy as np
import polars as pl

from graphstore.ir.arrays import Groups, Ints, codes, firsts, intern, ints, offsets
from graphstore.ir.tables import Tables
from graphstore.steps.attributes import set_attributes
from graphstore.steps.editor import Editor, Ids
from graphstore.syntax import canonical


def extend_signatures(editor: Editor, functions: Ids) -> None:
    """Sets the types of functions of one block that have gained arguments or returned values, after the others."""
    tables, functions = editor.tables, np.asarray(functions)
    attributes = [pl.DataFrame({"op": functions, "name": "function_type", "value": function_types(tables, functions)})]
    counts = {
        "arg_attrs": tables.block_arguments.counts[tables.entry_block(functions)],
        "res_attrs": tables.op_uses.counts[tables.terminator(functions)],
    }
    for name, wanted in counts.items():
        lists = pl.DataFrame({"op": functions, "count": wanted}).join(tables.attribute(name), on="op")
        padded = [
            canonical.array((canonical.elements(text) + ["{}"] * count)[:count]) for _, count, text in lists.rows()
        ]
        attributes.append(lists.select("op", name=pl.lit(name), value=pl.Series(padded, dtype=pl.String)))
    set_attributes(editor, pl.concat(attributes))


def function_types(tables: Tables, functions: Ints) -> pl.Series:
    types, bodies, returns = tables.values["type"], tables.entry_block(functions), tables.terminator(functions)
    inputs = Groups(offsets(tables.block_arguments.counts[bodies]), tables.block_arguments.of(bodies))
    results = Groups(offsets(tables.op_uses.counts[returns]), ints(tables.uses, "value")[tables.op_uses.of(returns)])
    kinds = intern(*(lists.intern([codes(types)]) for lists in (inputs, results)))
    spelled = [
        canonical.function_type(types.gather(inputs[row]).to_list(), types.gather(results[row]).to_list())
        for row in firsts(kinds)
    ]
    return pl.Series(spelled, dtype=pl.String).gather(kinds)
