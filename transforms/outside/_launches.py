"""Putting ops into new launches, and taking results from launches and clusters."""

import numpy as np
import polars as pl

from graphstore import steps
from graphstore.ir.arrays import ints
from graphstore.passes import Context
from graphstore.steps.editor import Ids

EMPTY_LAUNCH = '"tf_device.launch"() <{device = $device}> ({ tf_device.return }) : () -> ()'


def returned(ir: Context, ops: Ids) -> pl.DataFrame:
    """Each `result` of an `op`, with its `index`, the `value` that is returned for it, and if that is made `within`."""
    tables, results = ir.tables, ir.results(ops)
    holders = ints(results, "op")
    values = tables.operand(tables.terminator(holders), ints(results, "index"))
    within = tables.layout.contains(holders, tables.value_owner[values])
    return results.select("op", "index", result="value").with_columns(value=values, within=np.asarray(within))


def drop_results(ir: Context, results: pl.DataFrame) -> None:
    """Erases these rows of `returned`. The users of each `result` get its `value`."""
    steps.replace_uses(ir, results.select(value="result", by="value"))
    steps.erase_operands(ir, results.select("index", op=ir.terminators(results["op"])))
    steps.erase_values(ir, results["result"])
